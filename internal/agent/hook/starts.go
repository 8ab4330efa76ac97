package hook

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/known"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/read/shellpaths"
)

const skillFile = "SKILL.md"

// CompleteStarts adds what the agent loads for each skill that an event starts by name, and the skills that it starts by their files.
func (r *Room) CompleteStarts(site agent.Site, e *Event) {
	for i, start := range e.Starts {
		e.Starts[i] = r.WithLoads(site, e.Dir, start)
	}
	byPath, err := r.startsByPath(site, e)
	if err != nil {
		e.Refusal = err.Error()
	}
	e.Starts = append(e.Starts, byPath...)
}

// WithLoads returns a start with what the agent loads for it in dir.
func (r *Room) WithLoads(site agent.Site, dir string, start Start) Start {
	var err error
	start.Loads, err = r.Loads(site, dir, start.File)
	if err != nil {
		start.Refusal = "its text cannot be held: " + err.Error()
	}
	return start
}

// PluginAt returns the plugin whose folder a path names, if it names one.
func (r *Room) PluginAt(path string) agent.Plugin {
	dir, err := filepath.Abs(path)
	if err != nil || r.Layout.PluginMarker == "" || !strings.ContainsAny(path, "/.") || !pathname.IsFolder(filepath.Join(dir, r.Layout.PluginMarker)) {
		return agent.Plugin{}
	}
	return agent.PluginAbove(dir, r.Layout.PluginMarker)
}

// startsByPath returns the installed skills in whose folders a call reads or runs anything.
func (r *Room) startsByPath(site agent.Site, e *Event) ([]Start, error) {
	if e.Kind != Calling {
		return nil, nil
	}
	var paths []string
	for _, reach := range e.Call.Reaches {
		switch {
		case reach.Form == agent.Command:
			named, err := shellpaths.In(reach.Text, e.Dir, site.Home)
			if err != nil {
				return nil, err
			}
			paths = append(paths, named...)
		case reach.Kind == kinds.Read:
			paths = append(paths, pathname.From(e.Dir, site.Home, reach.Text))
		}
	}
	files := skillsAbove(paths, pathname.Real(site.Project))
	if len(files) == 0 {
		return nil, nil
	}
	installed := r.Installed(site)
	var starts []Start
	for _, file := range files {
		start := StartAt(installed, file)
		start.ByPath = true
		isBuiltin := r.IsBuiltin != nil && r.IsBuiltin(site, file)
		// The agent may know of more folders than guard does. Any other SKILL.md is just a file.
		if !isBuiltin && (!start.Unlisted || inAgentsFolder(site, file)) && !slices.ContainsFunc(starts, func(s Start) bool { return s.File == start.File }) {
			starts = append(starts, start)
		}
	}
	return starts, nil
}

// skillsAbove returns the SKILL.md of each folder that holds one of the paths, as it is named and where it leads.
// A project that is itself a skill's folder is the user's work, so there only that file counts.
func skillsAbove(paths []string, project string) []string {
	var files []string
	seen := map[string]bool{}
	for _, named := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		for _, path := range []string{filepath.Clean(named), pathname.Real(named)} {
			if strings.EqualFold(filepath.Base(path), skillFile) && isFile(path) {
				files = append(files, path)
			}
			for dir := filepath.Clean(path); !seen[dir]; dir = filepath.Dir(dir) {
				seen[dir] = true
				if file := filepath.Join(dir, skillFile); isFile(file) && !pathname.Within(project, pathname.Real(dir)) {
					files = append(files, file)
				}
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(files)))
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// inAgentsFolder leaves out a worktree, which an agent may keep in its folder.
func inAgentsFolder(site agent.Site, file string) bool {
	resolved := filepath.ToSlash(pathname.Real(file))
	home := filepath.ToSlash(pathname.Real(site.AgentHome))
	if pathname.Within(resolved, home) && !pathname.Within(resolved, home+"/worktrees") {
		return true
	}
	for _, a := range known.All {
		for _, folder := range a.Layout.Skills {
			if strings.Contains(filepath.ToSlash(file), "/"+folder+"/") || strings.Contains(resolved, "/"+folder+"/") {
				return true
			}
		}
	}
	return false
}
