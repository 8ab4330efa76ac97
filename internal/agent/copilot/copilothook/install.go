package copilothook

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/copilot"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/agent/jsonhook"
)

type handler struct {
	Type    string            `json:"type"`
	Script  string            `json:"bash"`
	Env     map[string]string `json:"env"`
	Timeout int               `json:"timeoutSec"`
}

type hooksFile struct {
	Version int                  `json:"version"`
	Hooks   map[string][]handler `json:"hooks"`
}

// policyFile has hooks that no setting switches off.
const policyFile = "/etc/github-copilot/policy.d/skillhold.json"

// files has the one that Copilot runs last in its folder, since it goes by name, backwards.
// So the user's own hooks there see a command as the model gave it, and what they make of it is held.
func files(setup hook.Setup) []hook.Edit {
	file := filepath.Join(setup.AgentHome, copilot.Agent.Layout.HooksFile)
	if setup.Managed {
		file = policyFile
	}
	hooks := map[string][]handler{}
	for name, kind := range events {
		h := handler{Type: "command", Script: jsonhook.Run(setup) + " || exit 1", Env: map[string]string{eventVariable: name}, Timeout: int(hook.Timeout.Seconds())}
		if kind.CanBeDenied() {
			h.Script, h.Timeout = jsonhook.OrAnswer(setup, denial(kind, jsonhook.Failure(setup, file))), int(jsonhook.Patience.Seconds())
		}
		hooks[name] = []handler{h}
	}
	added := jsonhook.Added(setup, slices.Sorted(maps.Keys(events)))
	edits := []hook.Edit{hook.Runner(setup), {File: file, Data: jsonhook.Indented(hooksFile{1, hooks}), Mode: 0o600, Added: added}}
	// Under its former name too, each command would be rewritten twice.
	if former := filepath.Join(filepath.Dir(file), "skillhold.json"); former != file && agent.Exists(former) {
		edits = append(edits, hook.Edit{File: former})
	}
	return edits
}

func settingsFiles(site agent.Site) []string {
	settings := []string{filepath.Join(site.AgentHome, "settings.json"), filepath.Join(site.AgentHome, "config.json")}
	for _, dir := range site.ProjectFolders() {
		for _, folder := range []string{".github/copilot", ".claude"} {
			settings = append(settings, filepath.Join(dir, folder, "settings.json"), filepath.Join(dir, folder, "settings.local.json"))
		}
	}
	return settings
}

// programs lists the files of a plugin that can bring hooks or servers.
var programs = []string{
	"hooks.json", "hooks", ".mcp.json", "mcp.json", "lsp.json", "plugin.json", ".github/plugin/plugin.json", ".claude-plugin/plugin.json",
	copilot.Agent.Namespace + "/hooks", copilot.Agent.Namespace + "/extensions", copilot.Agent.Namespace + "/lsp.json",
}

func findings(setup hook.Setup) hook.Findings {
	found := hook.Findings{Unheld: hook.ProgramsOf(copilot.Agent.Plugins(setup.Site), programs...)}
	if setup.Managed {
		return found
	}
	found.Warnings = agent.Unparsed(settingsFiles(setup.Site))
	for _, file := range settingsFiles(setup.Site) {
		root := agent.ReadWithComments(file)
		if root.Get("disableAllHooks").True() {
			found.Off = append(found.Off, file+" has disableAllHooks, so Copilot does not run guard's hooks")
		}
		if len(root.Get("disabledHooks").AsItems()) > 0 {
			found.Warnings = append(found.Warnings, file+" has disabledHooks, which may be guard's")
		}
	}
	return found
}
