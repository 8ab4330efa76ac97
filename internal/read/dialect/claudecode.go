package dialect

import (
	"slices"

	"github.com/skillhold/skillhold/internal/base/kinds"
)

// CommonTools lists the tools that nearly every skill names. A name that is one typo
// from one of them is more likely a mistake than another host's tool.
var CommonTools = []string{"Read", "Write", "Edit", "Glob", "Grep", Shell, "WebFetch", "WebSearch"}

// ClaudeCode is Anthropic's agent, as of version 2.1.358. Its tools include the
// earlier names that published skills still use.
var ClaudeCode = Agent{
	Name: "claude-code", Title: "Claude Code",
	Tools: slices.Concat([]Tool{
		checkable(Shell, kinds.Shell, "command", Command).withRule(),
		checkable("Read", kinds.Read, "file_path", File).withGitignoreRule(),
		checkable("Write", kinds.Write, "file_path", File).withRule(),
		checkable("Edit", kinds.Write, "file_path", File).withGitignoreRule(),
		checkable("WebFetch", kinds.Connect, "url", URL).withRule(),
		checkable("Glob", kinds.Read, "path", Folder), // its "pattern" may also be an absolute path
		checkable("Grep", kinds.Read, "path", Folder),
		checkable("LS", kinds.Read, "path", Folder),
		checkable("LSP", kinds.Read, "filePath", File),
		checkable("NotebookRead", kinds.Read, "notebook_path", File),
		checkable("MultiEdit", kinds.Write, "file_path", File),
		checkable("NotebookEdit", kinds.Write, "notebook_path", File),
		{Name: "Monitor", Reaches: []Reach{{kinds.Shell, "command", Command}, {Kind: kinds.Connect}}}, // or a WebSocket
		opaque("PowerShell", kinds.Shell),
		opaque("REPL", kinds.Shell),
		opaque("WebSearch", kinds.Connect),
		opaque("RemoteTrigger", kinds.Connect),
		// These send a local file to a service. Artifact also saves one.
		opaque("Artifact", kinds.Read, kinds.Write, kinds.Connect),
		opaque("Projects", kinds.Read, kinds.Connect),
		opaque("SendUserFile", kinds.Read),
		opaque("Workflow", kinds.Read), // from its "scriptPath"
	},
		withRole(Opaque, "CronCreate", "EnterWorktree", "ExitWorktree", "ListMcpResourcesTool", "PushNotification",
			"ReadMcpResourceDirTool", "ReadMcpResourceTool", "RefreshMcpTools", "ScheduleWakeup", "SendMessage", "SlashCommand"),
		withRole(Inert, "AskUserQuestion", "BashOutput", "CronDelete", "CronList", "EnterPlanMode", "ExitPlanMode", "KillBash",
			"KillShell", "ListAgents", "ProposeGoal", "ReadNotifications", "ReportFindings", "TaskCreate", "TaskGet", "TaskList", "TaskOutput",
			"TaskStop", "TaskUpdate", "TodoRead", "TodoWrite", "ToolSearch"),
		withRole(StartsSkill, "Skill"),
		withRole(Delegates, "Agent", "Task"),
	),
	Synonyms: map[string]string{"CLAUDE_SKILL_DIR": SkillDir, "CLAUDE_PROJECT_DIR": ProjectDir},
	Layout: Layout{
		Home: ".claude", HomeVariable: "CLAUDE_CONFIG_DIR", HooksFile: "settings.json",
		Skills: []string{".claude/skills"}, Commands: []string{".claude/commands"},
		PluginMarker: ".claude-plugin",
	},
}
