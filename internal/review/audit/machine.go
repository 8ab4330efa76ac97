package audit

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/known"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/base/secret"
	"github.com/skillhold/skillhold/internal/read/gitrepo"
	"github.com/skillhold/skillhold/internal/read/skillfile"
	"github.com/skillhold/skillhold/manifest"
)

// machine is what the agents would load, for one user and one project.
type machine struct {
	Config
	approvals *approved
	secrets   secret.Places
	// searched lists the files and folders that hold all of it.
	searched []string
	// origins has each skill's file, and each plugin's and other place's path, without links.
	origins map[string]*origin
	// likes has the usual place that each path of components is read like.
	likes map[string]string
}

// origin is how something comes to be loaded.
type origin struct {
	agents []*agent.Agent
	plugin agent.Plugin
	// isUsers is set for the user's own components, and isMoved if no search of theirs would know the place.
	isUsers, isMoved bool
}

func newMachine(cfg Config) (*machine, error) {
	approvals, err := newApproved(cfg)
	m := &machine{Config: cfg, approvals: approvals, secrets: secret.For(filepath.ToSlash(cfg.Home)), origins: map[string]*origin{}, likes: map[string]string{}}
	anyGuard := false
	for _, guard := range cfg.Guards {
		anyGuard = anyGuard || guard.Fault == ""
	}
	if len(cfg.Paths) > 0 && !anyGuard {
		return m, err // nothing depends on what is installed
	}
	// An agent that the user does not have comes last, and gets only what no other would load.
	for _, inUse := range []bool{true, false} {
		for _, a := range known.All {
			if site := a.At(cfg.Home, cfg.Project); a.Layout.Home != "" && agent.Exists(site.AgentHome) == inUse {
				m.add(a, site, inUse)
			}
		}
	}
	slices.Sort(m.searched)
	m.searched = slices.Compact(m.searched)
	return m, err
}

func (m *machine) add(a *agent.Agent, site agent.Site, inUse bool) {
	note := func(path string, o origin) {
		path = pathname.Real(path)
		if m.origins[path] == nil {
			o.agents = []*agent.Agent{a}
			m.origins[path] = &o
		} else if inUse && !slices.Contains(m.origins[path].agents, a) {
			m.origins[path].agents = append(m.origins[path].agents, a)
		}
	}
	var plugins []agent.Plugin
	if a.Plugins != nil {
		plugins = slices.DeleteFunc(a.Plugins(site), func(p agent.Plugin) bool { return !pathname.IsFolder(p.Dir) })
	}
	for _, plugin := range plugins {
		note(plugin.Dir, origin{plugin: plugin})
		m.searched = append(m.searched, plugin.Dir)
	}
	for _, place := range a.Components(site) {
		if agent.Exists(place.Path) {
			_, inProject := gitrepo.Rel(m.Project, place.Path)
			isMoved := !strings.HasSuffix(filepath.ToSlash(place.Path), strings.TrimPrefix("/"+place.Like, "/*"))
			note(place.Path, origin{isUsers: !inProject || m.Project == m.Home, isMoved: isMoved})
			m.searched, m.likes[place.Path] = append(m.searched, place.Path), place.Like
		}
	}
	if a.Installed == nil {
		return
	}
	for _, entry := range a.Installed(site) {
		if !skillfile.IsManifest(filepath.Base(entry.File)) || slices.Contains(plugins, entry.Plugin) {
			continue // it lies in a place or a plugin
		}
		note(filepath.Dir(entry.File), origin{plugin: entry.Plugin})
		m.searched = append(m.searched, searchedFor(entry.File))
	}
}

// searchedFor returns the folder of skills that a skill lies in, as one search of that is quicker than one for each.
func searchedFor(skill string) string {
	dir := filepath.Dir(skill)
	if above := filepath.Dir(dir); strings.HasPrefix(filepath.Base(above), "skill") {
		return above
	}
	return dir
}

func (m *machine) like(path string) string {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if like := m.likes[path]; like != "" {
			return like
		}
	}
	return ""
}

func (m *machine) originOf(found *manifest.Manifest) origin {
	file := filepath.Join(found.Dir, filepath.Base(found.Path))
	// A link may lead into a place, or lie in one.
	for path := file; path != filepath.Dir(path) && len(m.origins) > 0; path = filepath.Dir(path) {
		if o := m.origins[pathname.Real(path)]; o != nil {
			return *o
		}
	}
	if len(m.Paths) == 0 {
		return origin{}
	}
	return origin{plugin: agent.PluginAbove(found.Dir, known.PluginMarkers...)}
}
