package dialect

// The types of component: the files besides skills that grant or run something.
const (
	Commands    = "command"
	Agents      = "agent"
	Hooks       = "hooks"
	MCP         = "mcp"
	LSP         = "lsp"
	Monitors    = "monitors"
	Bin         = "bin"
	Plugin      = "plugin"
	Marketplace = "marketplace"
	Settings    = "settings"
)

// Place is where components of one type lie: a slash-separated path to a file, or
// to a folder of them.
type Place struct{ Path, Type string }

// Anywhere lists the places that count below any folder. One of the type Plugin
// makes that folder a plugin.
var Anywhere = []Place{
	{".claude-plugin/plugin.json", Plugin},
	{".codex-plugin/plugin.json", Plugin},
	{"gemini-extension.json", Plugin},
	{".claude-plugin/marketplace.json", Marketplace},
	{".claude/commands", Commands},
	{".claude/agents", Agents},
	{".claude/settings.json", Settings},
	{".claude/settings.local.json", Settings},
	{".codex/hooks.json", Hooks},
	{"hooks/hooks.json", Hooks},
	{".mcp.json", MCP},
	{".lsp.json", LSP},
}

// InPlugin lists the further places of a plugin's folder.
var InPlugin = []Place{
	{"commands", Commands},
	{"agents", Agents},
	{"monitors/monitors.json", Monitors},
	{"bin", Bin},
	{"settings.json", Settings},
}

// UsualPaths gives the file of each type that a plugin runs without naming it.
var UsualPaths = map[string]string{Hooks: "hooks/hooks.json", MCP: ".mcp.json", LSP: ".lsp.json", Monitors: "monitors/monitors.json"}

// PluginKeys gives the type for each key under which a plugin's manifest, or an
// entry of a marketplace, holds components or the paths to them.
var PluginKeys = map[string]string{
	"commands": Commands, "agents": Agents, "hooks": Hooks, "mcpServers": MCP, "lspServers": LSP, "monitors": Monitors, "settings": Settings,
}

// The keys of Claude Code's settings that matter, besides "permissions", "hooks"
// and "env". Any key that holds a "command" runs it too.
var (
	// SettingsThatRun hold a command.
	SettingsThatRun = []string{
		"apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "otelHeadersHelper", "proxyAuthHelper",
	}
	// SettingsThatEnable switch on servers, plugins or an agent.
	SettingsThatEnable = []string{
		"agent", "allowedHttpHookUrls", "enableAllProjectMcpServers", "enabledMcpjsonServers", "enabledPlugins",
		"extraKnownMarketplaces", "httpHookAllowedEnvVars",
	}
	// SettingsThatRestrict switch something off.
	SettingsThatRestrict = []string{"deniedMcpServers", "disableAllHooks", "disabledMcpjsonServers", "disableSkillShellExecution"}
)

// The keys that are known to grant and run nothing. Agents gain keys with every
// release, so any other that skillhold does not read may do either.
var (
	// InertSettings are of Claude Code's settings.
	InertSettings = []string{
		"alwaysThinkingEnabled", "attribution", "autoMemoryEnabled", "autoUpdatesChannel", "cleanupPeriodDays", "companyAnnouncements",
		"editorMode", "effortLevel", "fastMode", "includeCoAuthoredBy", "includeGitInstructions", "language", "model", "outputStyle",
		"prefersReducedMotion", "respectGitignore", "showThinkingSummaries", "showTurnDuration", "spinnerTipsEnabled",
		"spinnerTipsOverride", "spinnerVerbs", "terminalProgressBarEnabled", "theme", "verbose",
	}
	// InertPluginKeys are of a plugin's manifest, or of an entry of a marketplace.
	InertPluginKeys = []string{
		"author", "category", "contextFileName", "displayName", "homepage", "icon", "interface", "keywords", "license", "metadata",
		"name", "outputStyles", "repository", "strict", "tags", "themes",
	}
)

// AskingModes lists the permission modes in which Claude Code does nothing unasked
// that no rule allows. In EditingMode it also edits the project, and in any other
// it may do anything.
var AskingModes = []string{"default", "dontAsk", "manual", "plan"}

// EditingMode is the permission mode that accepts edits.
const EditingMode = "acceptEdits"

// MemoryTools come with an agent's "memory".
var MemoryTools = []string{"Read", "Write", "Edit"}
