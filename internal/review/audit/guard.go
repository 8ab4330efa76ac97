package audit

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/base/disk"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/read/gitrepo"
	"github.com/skillhold/skillhold/internal/read/lockfile"
	"github.com/skillhold/skillhold/manifest"
)

// Guard is how guard stands in one agent.
type Guard struct {
	Installed bool
	// Fault says why it holds nothing there. It is empty if guard is in place.
	Fault string
	// HoldsHooks is set if it confines the hooks and servers of plugins, but for those in the folders Unheld.
	HoldsHooks bool
	Unheld     []string
	// Trusts reports whether the user has marked a skill's file, or its plugin, as their own.
	Trusts func(file string, plugin agent.Plugin) bool
	// OwnHooks has the command of each of guard's own hooks.
	OwnHooks []string
	// Intact lists the files that are as guard's install has written them.
	Intact []string
}

// Holding says whether guard holds an item.
type Holding struct {
	State State  `json:"state"`
	Why   string `json:"why,omitempty"`
	// unguarded is an agent in which an install would hold it.
	unguarded string
}

// State is in how many of the agents that load an item guard holds it.
type State string

// The states.
const (
	Held    State = "held"
	Partly  State = "partly held"
	NotHeld State = "not held"
)

func (m *machine) isGuardsOwn(setting manifest.Setting) bool {
	for _, guard := range m.Guards {
		if slices.Contains(guard.OwnHooks, setting.Starts) {
			return true
		}
	}
	return false
}

// isGuardsModule is true only of a file that is all guard's, which settings are not.
func (m *machine) isGuardsModule(s subject) bool {
	for _, guard := range m.Guards {
		if s.Type == manifest.ModuleComponent && slices.Contains(guard.Intact, pathname.Real(filepath.Join(s.Dir, filepath.Base(s.Path)))) {
			return true
		}
	}
	return false
}

func (m *machine) holding(s subject) Holding {
	h := Holding{State: NotHeld}
	if len(s.origin.agents) == 0 {
		h.Why = "no guarded agent has it installed"
		return h
	}
	var reasons []string
	titles := map[string][]string{}
	for _, a := range s.origin.agents {
		why, installHelps := m.whyNotHeld(s, a)
		if installHelps && h.unguarded == "" {
			h.unguarded = a.Name
		}
		if why == "" {
			h.State = Partly
			continue
		}
		if titles[why] == nil {
			reasons = append(reasons, why)
		}
		titles[why] = append(titles[why], a.Title)
	}
	for i, why := range reasons {
		reasons[i] = why + " in " + strings.Join(titles[why], ", ")
	}
	if h.Why = strings.Join(reasons, "; "); h.Why == "" {
		h.State = Held
	}
	return h
}

func (m *machine) whyNotHeld(s subject, a *agent.Agent) (why string, installHelps bool) {
	guard, supported := m.Guards[a.Name]
	plugin := s.origin.plugin
	isStarted := s.Type == "" || s.Type == manifest.CommandComponent
	isProgram := slices.Contains([]manifest.ComponentType{manifest.HooksComponent, manifest.MCPComponent, manifest.PluginComponent}, s.Type) &&
		slices.ContainsFunc(s.Settings, func(setting manifest.Setting) bool { return setting.Starts != "" })
	switch {
	case !supported:
		return "there is no guard", false
	case !isStarted && (!isProgram || plugin.Dir == "" || !guard.HoldsHooks):
		return "guard cannot hold this", false
	case guard.Fault != "":
		return guard.Fault, true
	case guard.Trusts(filepath.Join(s.Dir, filepath.Base(s.Path)), plugin):
		return "it is trusted", false
	case isProgram && slices.Contains(guard.Unheld, plugin.Dir):
		return "guard cannot hold all that its plugin starts", false
	}
	return "", false
}

func (m *machine) next(s subject, item *Item, changed bool) string {
	path := plain.Word(item.Path)
	if rest, inHome := strings.CutPrefix(item.Path, "~/"); inHome && len(m.Paths) == 0 {
		path = "~/" + plain.Word(rest)
	} else if strings.HasPrefix(item.Path, "-") {
		path = "-- " + path
	}
	packed := disk.At(s.Path).Archive()
	unguarded := item.Guard.unguarded
	switch {
	case packed != "":
		way, _ := gitrepo.Rel(pathname.Real("."), packed)
		return "skillhold draft -- " + plain.Word(filepath.FromSlash(way))
	case changed && m.approvals.locked[lockfile.Key(m.Lock, s.Path)] != nil:
		return "skillhold approve --lock " + plain.Word(m.Lock) + " " + path
	case changed && len(item.Agents) > 0 && (s.Type == "" || s.Type == manifest.CommandComponent):
		return "skillhold guard allow " + plain.Word(strings.TrimLeft(item.Name, "-"))
	case changed && len(item.Agents) > 0:
		return "skillhold guard allow " + plain.Word(strings.TrimLeft(item.Plugin, "-"))
	case unguarded != "" && m.Guards[unguarded].Installed:
		return "skillhold guard status --agent " + unguarded
	case unguarded != "":
		return "skillhold guard install --agent " + unguarded
	case s.origin.isMoved:
		return "skillhold audit --all"
	case len(s.flaws) > 0:
		return "skillhold check " + path
	case s.Type == "":
		return "skillhold draft " + path
	}
	return "skillhold explain " + path
}
