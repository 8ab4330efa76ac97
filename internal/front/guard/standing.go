package guard

import (
	"os/exec"
	"slices"

	"github.com/spf13/afero"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/review/audit"
	"github.com/skillhold/skillhold/manifest"
)

// Standing is the part of [Guard.Status] that takes no probe, and so runs nothing.
func (g *Guard) Standing(project string) audit.Guard {
	s := audit.Guard{Installed: g.IsInstalled(), HoldsHooks: g.Room.HoldsHooks}
	installed, err := g.recordOrDefaults()
	setup, trust := g.setup(installed, project), g.trust(installed)
	s.Trusts = func(file string, plugin agent.Plugin) bool {
		return trust.Covers(hook.Start{File: file, Plugin: plugin})
	}
	if !s.Installed {
		s.Fault = "guard is not installed"
		return s
	}
	// Without the edits, guard's hooks are listed like any others.
	with, _, _ := g.Room.Attach(setup)
	without, _ := g.Room.Detach(setup)
	others := commandsIn(without)
	s.OwnHooks = slices.DeleteFunc(commandsIn(with), func(command string) bool { return slices.Contains(others, command) })
	for _, edit := range with {
		if edit.IsMade() {
			s.Intact = append(s.Intact, pathname.Real(edit.File))
		}
	}

	found := g.Room.Inspect(setup)
	for _, program := range found.Unheld {
		s.Unheld = append(s.Unheld, program.Plugin.Dir)
	}
	_, programErr := exec.LookPath(installed.Program)
	switch {
	case err != nil || programErr != nil || len(found.Damage) > 0:
		s.Fault = "guard is broken"
	case len(found.Off) > 0:
		s.Fault = "guard is switched off"
	case installed.Observe:
		s.Fault = "guard only observes"
	}
	return s
}

// commandsIn returns the commands of the hooks that some files would have.
func commandsIn(edits []hook.Edit) (commands []string) {
	for _, edit := range edits {
		files := afero.NewMemMapFs()
		_ = afero.WriteFile(files, "hooks.json", edit.Data, 0o600) // memory takes everything
		m, err := manifest.ReadComponent(files, "hooks.json", manifest.HooksComponent)
		if err != nil {
			continue // it is a script
		}
		for _, setting := range m.Settings {
			if setting.Starts != "" {
				commands = append(commands, setting.Starts)
			}
		}
	}
	return commands
}
