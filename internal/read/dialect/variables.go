package dialect

// The variables that name a skill's places, as skillhold calls them.
const (
	SkillDir   = "SKILL_DIR"
	ProjectDir = "PROJECT_DIR"
	// PluginRoot is the folder of the plugin that a skill belongs to, and
	// PluginData the one in which that plugin keeps its state.
	PluginRoot = "CLAUDE_PLUGIN_ROOT"
	PluginData = "CLAUDE_PLUGIN_DATA"
)

// Placeholders are written like a user's variables in a server's or a hook's
// settings, but an agent fills them in itself. The last three are Gemini's.
var Placeholders = []string{PluginRoot, PluginData, "extensionPath", "workspacePath", "pathSeparator"}

// PluginVariables is how both of a plugin's variables start.
const PluginVariables = "CLAUDE_PLUGIN_"

// DescribedPluginData stands for PluginData, below the home folder, on a host that
// is only described. The real last name depends on where the plugin was installed from.
const DescribedPluginData = ".claude/plugins/data/plugin"

// BaseDir stands for a skill's folder in the prose of some skills. No agent fills
// it in a rule.
const BaseDir = "{baseDir}"

// Variable returns skillhold's name for a variable, which is mostly the name itself.
func Variable(name string) string {
	for _, agent := range All {
		if own, found := agent.Synonyms[name]; found {
			return own
		}
	}
	return name
}
