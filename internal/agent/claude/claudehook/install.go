package claudehook

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/claude"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/agent/jsonhook"
)

type installer struct{}

// managedFolder holds the machine's settings, which go before a user's and a project's.
func managedFolder() string {
	if runtime.GOOS == "darwin" {
		return "/Library/Application Support/ClaudeCode"
	}
	return "/etc/claude-code"
}

func hooksOf(setup hook.Setup) jsonhook.Hooks {
	file := filepath.Join(setup.AgentHome, claude.Agent.Layout.HooksFile)
	if setup.Managed {
		file = filepath.Join(managedFolder(), "managed-settings.d", "skillhold.json")
	}
	return jsonhook.Hooks{
		Setup: setup, File: file, Handler: handler, DeniesAtTimeout: true,
		Events: []string{
			jsonhook.SessionStart, jsonhook.PromptSubmit, jsonhook.PromptExpand, jsonhook.PreToolUse, jsonhook.PostToolUse, jsonhook.ToolFailure,
			jsonhook.SubagentStart, jsonhook.SubagentStop, jsonhook.Stop, jsonhook.SessionEnd, jsonhook.ConfigChange,
		},
		Openings: beforeHook(setup),
		Env:      map[string]string{prefixVariable: setup.Script(prefixScript)},
	}
}

// beforeHook spares a conversation that is not held the start of guard after each call.
func beforeHook(setup hook.Setup) map[string]string {
	if setup.Managed {
		return nil
	}
	skip := isIdle(setup) + " && exec cat >/dev/null; "
	return map[string]string{jsonhook.PostToolUse: skip, jsonhook.ToolFailure: skip}
}

// handler has Args, so that the hook does not depend on the prefix. The command is not the
// shell itself, to which a version that ignores Args would feed the event as a script.
func handler(script string, canDeny bool) jsonhook.Handler {
	h := jsonhook.Handler{Type: "command", Command: "/usr/bin/env", Args: []string{"/bin/sh", "-c", script}}
	if canDeny {
		h.OnFailure = "block"
	}
	return h
}

func (installer) Attach(setup hook.Setup) ([]hook.Edit, hook.Saved, error) {
	prefix := setup.Script(prefixScript)
	if strings.Contains(prefix, " -") {
		return nil, hook.Saved{}, fmt.Errorf(`%s has " -" in it, where Claude Code would cut it: move it`, prefix)
	}
	settings, before, err := hooksOf(setup).Attach()
	if err != nil {
		return nil, hook.Saved{}, err
	}
	saved := hook.Saved{Before: before}
	if !setup.Managed {
		saved.Prefix = cmp.Or(jsonhook.Variable(before, prefixVariable), os.Getenv(prefixVariable))
	}
	if !setup.Managed && setup.Spares != nil {
		settings, saved.SwitchedOff = switchOffIn(settings, setup)
	}
	if saved.Prefix == prefix { // inside the agent, guard's has taken the place of the user's own
		saved.Prefix = setup.Prefix
	}
	setup.Prefix = saved.Prefix
	return []hook.Edit{{File: prefix, Data: prefixText(setup), Mode: 0o700}, settings}, saved, nil
}

func (installer) Detach(setup hook.Setup) ([]hook.Edit, error) { return hooksOf(setup).Detach() }

func (installer) Inspect(setup hook.Setup) hook.Findings {
	found := hook.Findings{Damage: hooksOf(setup).Damage(), Off: switchedOff(setup), Unheld: unheld(setup.Site), OwnHooks: commandHooks(userFile(setup.Site))}
	_, err := exec.LookPath(setup.Script(prefixScript))
	if err != nil {
		found.Damage = append(found.Damage, setup.Script(prefixScript)+" is missing, or cannot be run")
	}
	return found
}

func managedFiles() []string {
	parts, _ := filepath.Glob(filepath.Join(managedFolder(), "managed-settings.d", "*.json")) // the pattern is sound
	return append(parts, filepath.Join(managedFolder(), "managed-settings.json"))
}

func userFile(site agent.Site) string { return filepath.Join(site.AgentHome, "settings.json") }

func projectFiles(site agent.Site) []string {
	folder := filepath.Join(site.Project, claude.Agent.Layout.Home)
	return []string{filepath.Join(folder, "settings.json"), filepath.Join(folder, "settings.local.json")}
}

// switchedOff names each setting that keeps guard's hooks or its prefix from running.
func switchedOff(setup hook.Setup) []string {
	var off []string
	check := func(file string, keys ...string) { off = append(off, switchesIn(setup, file, keys...)...) }
	if setup.Managed {
		for _, file := range managedFiles() {
			check(file, "disableAllHooks")
		}
		return off
	}
	for _, file := range managedFiles() {
		check(file, "disableAllHooks", "allowManagedHooksOnly")
	}
	for _, file := range append(projectFiles(setup.Site), userFile(setup.Site)) {
		check(file, "disableAllHooks")
	}
	return off
}

func switchesIn(setup hook.Setup, file string, keys ...string) (off []string) {
	settings, doubt := agent.ReadOrDoubt(file)
	if doubt != nil {
		off = append(off, "a file that guard cannot read may switch hooks off: "+doubt.Error())
	}
	for _, key := range keys {
		if settings.Get(key).True() {
			off = append(off, fmt.Sprintf("%s has %s, so Claude Code runs none of guard's hooks", file, key))
		}
	}
	prefix := settings.Get("env").Get(prefixVariable)
	if prefix != nil && prefix.Text != setup.Script(prefixScript) && file != hooksOf(setup).File {
		off = append(off, fmt.Sprintf("%s sets %s, so commands pass guard by", file, prefixVariable))
	}
	return off
}
