package guarded

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/base/stored"
	"github.com/skillhold/skillhold/internal/hold/approvals"
)

// Trust is what a user has marked as their own, in every agent. It goes by place and not
// by bytes, since its author keeps changing it.
type Trust struct {
	Version int `json:"version"`
	// Places has the name of each skill's file and plugin's folder, by [agent.PlaceOf] and by its path without links.
	Places map[string]string `json:"places"`
	// Hooks has the text of each of the user's own hooks that runs unconfined during a hold.
	Hooks []string `json:"hooks"`
}

// trustFile lies beside the approvals, where no grant reaches.
func trustFile(home string) string {
	return filepath.Join(filepath.Dir(approvals.In(home).Dir), "trusted.json")
}

// ReadTrust returns what the user with this home folder trusts.
func ReadTrust(home string) (Trust, error) {
	t := Trust{Version: FormatVersion}
	err := ReadJSON(trustFile(home), &t)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return Trust{}, err
	case t.Version != FormatVersion:
		return Trust{}, fmt.Errorf("%s is from a later skillhold", trustFile(home))
	}
	if t.Places == nil {
		t.Places = map[string]string{}
	}
	return t, nil
}

// ChangeTrust stores an edit.
func ChangeTrust(home string, edit func(*Trust)) error {
	file := trustFile(home)
	err := os.MkdirAll(filepath.Dir(file), 0o700)
	if err != nil {
		return err
	}
	done, err := stored.TakeTurn(file)
	if err != nil {
		return err
	}
	defer done()
	t, err := ReadTrust(home)
	if err != nil {
		return err
	}
	edit(&t)
	slices.Sort(t.Hooks)
	t.Hooks = slices.Compact(t.Hooks)
	return WriteJSON(file, t, 0o600)
}

// Covers reports whether a skill, or its plugin, is the user's own.
func (t Trust) Covers(start hook.Start) bool {
	return t.Places[agent.PlaceOf(start.File)] != "" || t.CoversPlugin(start.Plugin)
}

// CoversPlugin reports whether a plugin is the user's own.
func (t Trust) CoversPlugin(plugin agent.Plugin) bool {
	if plugin.Dir == "" {
		return false
	}
	// A skill's own hooks come as those of a plugin in its folder.
	dir := pathname.Real(plugin.Dir)
	return t.Places[dir] != "" || t.Places[filepath.Join(dir, "SKILL.md")] != ""
}

// CoversCommand reports whether a hook or a server is the user's own.
func (t Trust) CoversCommand(c hook.Command) bool {
	return t.CoversPlugin(c.Plugin) || c.Origin == hook.FromHook && slices.Contains(t.Hooks, c.Text)
}

// Others returns the programs that are not the user's own.
func (t Trust) Others(programs []hook.Program) []hook.Program {
	return slices.DeleteFunc(programs, func(p hook.Program) bool {
		return t.CoversPlugin(p.Plugin) || p.Hook != "" && slices.Contains(t.Hooks, p.Hook)
	})
}
