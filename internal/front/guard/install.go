package guard

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/base/stored"
	"github.com/skillhold/skillhold/internal/hold/guarded"
	"github.com/skillhold/skillhold/internal/review/lock"
)

// Plan is what an install would do.
type Plan struct {
	Edits []hook.Edit
	// Folder is where guard keeps its own files.
	Folder string
	// NoSandbox says why no skill's command can run here, if none can.
	NoSandbox error
	// EndsWithMessage is set if the user's next message ends a hold.
	EndsWithMessage bool
	// SwitchesOff is set if guard will go on to switch off the plugins that it cannot hold.
	SwitchesOff bool
	// OwnHooks has the text of the user's own hooks that a hold would confine.
	OwnHooks []string
}

// attach keeps what an earlier install has saved, unless that is damaged.
func (g *Guard) attach(choice Choice, program string) (record, []hook.Edit, error) {
	installed, _ := g.readRecord()
	installed = record{Version: guarded.FormatVersion, Choice: choice, Home: g.Home, Program: program, Answers: true, Saved: installed.Saved}
	setup := g.setup(installed, "")
	if !choice.Observe {
		setup.Spares = g.trust(installed).CoversPlugin
	}
	edits, saved, err := g.Room.Attach(setup)
	installed.Saved = saved
	return installed, edits, err
}

// Plan probes this machine with the chosen profile, and changes nothing.
func (g *Guard) Plan(ctx context.Context, choice Choice, program string) (Plan, error) {
	if runtime.GOOS == "windows" {
		return Plan{}, errors.New("guard's hooks need a POSIX shell: on Windows, run the agent and guard in WSL")
	}
	installed, edits, err := g.attach(choice, program)
	if err != nil {
		return Plan{}, err
	}
	// The folder in which install is run need not be a project.
	project, err := os.MkdirTemp("", "skillhold-guard")
	if err != nil {
		return Plan{}, err
	}
	defer os.RemoveAll(project)
	host, err := g.host(installed, project, "")
	if err != nil {
		return Plan{}, err
	}
	if choice.Lock != "" && !agent.Exists(choice.Lock) {
		host.Profile.Lock = "" // Install makes it
	}
	set, err := host.Open(ctx)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Edits: edits, Folder: g.folder(), NoSandbox: set.Sandbox(), EndsWithMessage: host.EndsWithMessage()}
	if !g.Managed {
		plan.SwitchesOff = g.Room.SwitchOff != nil && !choice.Observe
		trusted := g.trust(installed).Hooks
		plan.OwnHooks = slices.DeleteFunc(g.Room.Inspect(g.setup(installed, project)).OwnHooks, func(text string) bool { return slices.Contains(trusted, text) })
	}
	return plan, set.Close()
}

// Install adds guard to the agent's settings, in place of any earlier install.
func (g *Guard) Install(choice Choice, program string) error {
	err := os.MkdirAll(g.folder(), g.mode(0o700))
	if err == nil && choice.Lock != "" && !agent.Exists(choice.Lock) {
		err = lock.Record(choice.Lock, nil)
	}
	if err != nil {
		return err
	}
	done, err := stored.TakeTurn(g.folder())
	if err != nil {
		return err
	}
	defer done()
	installed, edits, err := g.attach(choice, program)
	if err != nil {
		return err
	}
	// The settings come last, so that no hook runs before what it needs is there.
	err = errors.Join(guarded.WriteJSON(g.recordFile(), installed, g.mode(0o600)), g.Store().Repair())
	if err != nil {
		return err
	}
	return g.apply(edits)
}

// mode lets every user read what is the machine's.
func (g *Guard) mode(own fs.FileMode) fs.FileMode {
	if g.Managed {
		return own | own>>3&0o050 | own>>6&0o005
	}
	return own
}

// apply keeps a link, as from a folder of dotfiles.
func (g *Guard) apply(edits []hook.Edit) error {
	for _, edit := range edits {
		current, _ := hook.ReadFile(edit.File) // what cannot be read is replaced, or fails below
		var err error
		switch {
		case edit.Data == nil:
			err = os.Remove(edit.File)
		case !bytes.Equal(current, edit.Data):
			err = errors.Join(os.MkdirAll(filepath.Dir(edit.File), g.mode(0o700)), stored.Replace(pathname.Real(edit.File), edit.Data, g.mode(edit.Mode)))
		}
		if err == nil && edit.Mode&0o100 != 0 {
			err = os.Chmod(edit.File, g.mode(edit.Mode))
		}
		if err != nil {
			return fmt.Errorf("cannot write %s: %w", edit.File, err)
		}
	}
	return nil
}

// Uninstall restores the settings and removes guard's files. It reports whether there was anything to remove.
func (g *Guard) Uninstall() (bool, error) {
	if agent.Exists(g.folder()) {
		done, err := stored.TakeTurn(g.folder())
		if err != nil {
			return true, err
		}
		defer done()
	}
	installed, _ := g.readRecord() // without it, only guard's entries are taken out
	edits, err := g.Room.Detach(g.setup(installed, ""))
	if err != nil || len(edits) == 0 && !agent.Exists(g.folder()) {
		return false, err
	}
	err = g.apply(edits)
	if err != nil {
		return true, err
	}
	return true, errors.Join(g.Store().Remove(), os.RemoveAll(g.folder()))
}
