package dialect

import (
	"slices"

	"github.com/skillhold/skillhold/internal/base/kinds"
)

// Codex is OpenAI's agent, as of version 0.177.3.
var Codex = Agent{
	Name: "codex", Title: "Codex",
	Tools: slices.Concat([]Tool{
		checkable(Shell, kinds.Shell, "command", Command), // what a hook sees of exec_command
		checkable("exec_command", kinds.Shell, "cmd", Command),
		checkable("apply_patch", kinds.Write, "command", Patch),
		checkable("view_image", kinds.Read, "path", File),
		opaque("shell_command", kinds.Shell),
		opaque("write_stdin", kinds.Shell), // it types into a running command
		opaque("web_search", kinds.Connect),
	},
		withRole(Inert, "request_user_input", "update_plan", "list_agent_models", "tool_search"),
		// A hook sees a tool's namespace and name as one word.
		withRole(Inert, "multi_agent_v1close_agent", "multi_agent_v1wait_agent", "close_agent", "wait_agent", "list_agents"),
		withRole(Delegates, "spawn_agent"),
	),
	Layout: Layout{
		Home: ".codex", HomeVariable: "CODEX_HOME", HooksFile: "hooks.json",
		Skills:       []string{".agents/skills", ".codex/skills"},
		PluginMarker: ".codex-plugin",
	},
}
