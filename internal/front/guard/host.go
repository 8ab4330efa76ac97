package guard

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/agent/rooms"
	"github.com/skillhold/skillhold/internal/base/mask"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/hold/guarded"
)

// host returns the user's profile in one project, with each agent's and each guard's files put
// out of any skill's reach. A plugin's data, if that is given, stays writable.
func (g *Guard) host(installed record, project, data string) (*guarded.Host, error) {
	cfg, err := g.Profile(installed.Choice)
	if err != nil {
		return nil, err
	}
	if _, bound := cfg.Variables["HOME"]; !bound {
		cfg.Variables["HOME"] = installed.Home
	}
	// What acts later in the project, such as the agents' settings, is held back on any host.
	if !slices.Contains(cfg.ReadOnly, "@protected") {
		cfg.ReadOnly = slices.Insert(cfg.ReadOnly, 0, "@protected")
	}
	readOnly := []string{hook.ManagedRoot}
	if installed.Program != "" {
		readOnly = append(readOnly, installed.Program)
	}
	for _, room := range rooms.All {
		each := &Guard{Room: room, AgentHome: room.HomeIn(installed.Home)}
		if room == g.Room {
			each.AgentHome = g.AgentHome
		}
		// Another agent's guard is withheld too, since a door opens on a read-only mount.
		cfg.Withheld = append(cfg.Withheld, each.folder())
		open := data
		if worktrees := filepath.Join(each.AgentHome, "worktrees"); pathname.Within(pathname.Real(project), pathname.Real(worktrees)) {
			open = worktrees
		}
		cfg.ReadOnly = append(cfg.ReadOnly, allBut(each.AgentHome, open)...)
		readOnly = append(readOnly, filepath.Join(each.AgentHome, room.Layout.HooksFile), each.oldLock())
		for _, name := range slices.Concat(room.Settings, room.Layout.Skills) {
			readOnly = append(readOnly, filepath.Join(installed.Home, name))
		}
	}
	cfg.ReadOnly = append(cfg.ReadOnly, guarded.LiteralPaths(readOnly...)...)
	return &guarded.Host{
		Name: installed.Host, Profile: cfg, Project: project, Home: installed.Home,
		Lock: g.oldLock(), Unasked: g.Room.Unasked, HoldsHooks: g.Room.HoldsHooks, Observes: installed.Observe,
		StateOf: g.Room.StateOf, Untold: g.Room.Untold,
	}, nil
}

// allBut returns the entries of read_only that cover a folder, except for one below it.
func allBut(folder, open string) (entries []string) {
	way, isBelow := strings.CutPrefix(open, folder+"/")
	if !isBelow {
		return guarded.LiteralPaths(folder)
	}
	folder = pathname.Real(folder)
	for name := range strings.SplitSeq(way, "/") {
		entries = append(entries, mask.Literal(folder)+"/*", "!"+mask.Literal(folder+"/"+name))
		folder += "/" + name
	}
	return entries
}
