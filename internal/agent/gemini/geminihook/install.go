package geminihook

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/gemini"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/agent/jsonhook"
)

// extension is guard's. The hooks of one run in a folder that the user does not trust, and those of the settings do not.
const extension = "skillhold"

// installer puts the user's hooks in the extension, and the machine's in the system settings.
type installer struct{}

var own = hook.OwnFiles{Files: files, Folders: folders, Findings: findings}

func (installer) Attach(setup hook.Setup) ([]hook.Edit, hook.Saved, error) {
	if !setup.Managed {
		return own.Attach(setup)
	}
	edit, before, err := managed(setup).Attach()
	return []hook.Edit{hook.Runner(setup), edit}, hook.Saved{Before: before}, err
}

func (installer) Detach(setup hook.Setup) ([]hook.Edit, error) {
	if !setup.Managed {
		return own.Detach(setup)
	}
	return managed(setup).Detach()
}

func (installer) Inspect(setup hook.Setup) hook.Findings {
	if !setup.Managed {
		return own.Inspect(setup)
	}
	found := findings(setup)
	found.Damage = managed(setup).Damage()
	if script := hook.Runner(setup); !script.IsMade() {
		found.Damage = append(found.Damage, script.File+" is missing, or was changed")
	}
	return found
}

func systemSettings() string {
	if runtime.GOOS == "darwin" {
		return "/Library/Application Support/GeminiCli/settings.json"
	}
	return "/etc/gemini-cli/settings.json"
}

func managed(setup hook.Setup) jsonhook.Hooks {
	return jsonhook.Hooks{
		Setup: setup, File: systemSettings(), Events: slices.Sorted(maps.Keys(events)),
		Groups: groups(setup, "its entries in "+systemSettings()), Switch: "hooksConfig",
	}
}

// groups takes what the user can delete to be rid of them.
func groups(setup hook.Setup, place string) map[string]jsonhook.Group {
	all := map[string]jsonhook.Group{}
	for name, kind := range events {
		h := jsonhook.Handler{Name: extension, Type: "command", Command: jsonhook.Run(setup) + " || exit 1", Timeout: int(hook.Timeout.Milliseconds())}
		if kind.CanBeDenied() {
			h.Command = jsonhook.OrAnswer(setup, output{Decision: hook.Deny, Reason: jsonhook.Failure(setup, place)})
			h.Timeout = int(jsonhook.Patience.Milliseconds())
		}
		all[name] = jsonhook.Group{Hooks: []jsonhook.Handler{h}}
	}
	return all
}

func extensionFolder(site agent.Site) string {
	return filepath.Join(site.AgentHome, "extensions", extension)
}

func folders(setup hook.Setup) []string {
	return []string{filepath.Join(extensionFolder(setup.Site), "hooks"), extensionFolder(setup.Site)}
}

func files(setup hook.Setup) []hook.Edit {
	folder := extensionFolder(setup.Site)
	hooks := map[string][]jsonhook.Group{}
	for name, group := range groups(setup, folder) {
		hooks[name] = []jsonhook.Group{group}
	}
	added := jsonhook.Added(setup, slices.Sorted(maps.Keys(events)))
	manifest := map[string]string{"name": extension, "version": "1.0.0", "description": "Holds skills to their grants. To remove it, run: skillhold guard uninstall"}
	return []hook.Edit{
		hook.Runner(setup),
		policy(setup),
		{File: filepath.Join(folder, "hooks", "hooks.json"), Data: jsonhook.Indented(map[string]map[string][]jsonhook.Group{"hooks": hooks}), Mode: 0o600, Added: added},
		{File: filepath.Join(folder, "gemini-extension.json"), Data: jsonhook.Indented(manifest), Mode: 0o600},
	}
}

func settingsFiles(site agent.Site) []string {
	system := cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), systemSettings())
	return []string{filepath.Join(site.AgentHome, "settings.json"), filepath.Join(site.Project, ".gemini", "settings.json"), system}
}

func findings(setup hook.Setup) hook.Findings {
	others := slices.DeleteFunc(gemini.Agent.Plugins(setup.Site), func(p agent.Plugin) bool { return p.Name == extension })
	found := hook.Findings{Unheld: hook.ProgramsOf(others, "hooks/hooks.json", "gemini-extension.json"), Warnings: agent.Unparsed(settingsFiles(setup.Site))}
	for _, file := range settingsFiles(setup.Site) {
		found.Warnings = append(found.Warnings, narrowing(setup, file)...)
		for _, key := range switches(file, setup.Managed && file != systemSettings()) {
			found.Off = append(found.Off, fmt.Sprintf("%s has %s, so Gemini CLI does not run guard's hooks", file, key))
		}
	}
	enablement := filepath.Join(setup.AgentHome, "extensions", "extension-enablement.json")
	for _, rule := range agent.Texts(agent.ReadDocument(enablement).Get(extension).Get("overrides")) {
		if place, disables := strings.CutPrefix(rule, "!"); disables {
			found.Warnings = append(found.Warnings, fmt.Sprintf("nothing is held in %s, until you run: gemini extensions enable %s", place, extension))
		}
	}
	return found
}

// switches names each setting in a file that keeps guard's hooks from running. The system settings overrule all but one.
func switches(file string, isOverruled bool) (keys []string) {
	root := agent.ReadWithComments(file)
	if enabled := root.Get("hooksConfig").Get("enabled"); enabled != nil && !enabled.True() && !isOverruled {
		keys = append(keys, "hooksConfig.enabled: false")
	}
	if slices.Contains(agent.Texts(root.Get("hooksConfig").Get("disabled")), extension) {
		keys = append(keys, extension+" in hooksConfig.disabled")
	}
	if len(root.Get("security").Get("allowedExtensions").AsItems()) > 0 && !isOverruled {
		keys = append(keys, "security.allowedExtensions")
	}
	return keys
}
