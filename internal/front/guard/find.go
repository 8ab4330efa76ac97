package guard

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/hold"
	"github.com/skillhold/skillhold/internal/hold/guarded"
)

// Found is an installed skill, or a plugin with all its skills.
type Found struct {
	Name string
	// Place is the skill's file or the plugin's folder, without links.
	Place string

	guard  *Guard
	plugin agent.Plugin // if it is the whole plugin
	skills agent.Catalog
}

// Find returns what the agent knows by a name in a project. A path names the skill or the plugin that lies there.
func (g *Guard) Find(project, name string) []Found {
	site := g.setup(record{}, project).Site
	installed := g.Room.Installed(site)
	plugins := g.Room.Plugins(site)
	if plugin := g.Room.PluginAt(name); plugin.Dir != "" { // as for --plugin-dir
		plugins, name = []agent.Plugin{plugin}, plugin.Name
		installed = agent.SkillsIn(plugin.Dir, 2, "").InPlugin(plugin)
	}
	var found []Found
	for _, plugin := range plugins {
		if plugin.Name == name {
			own := installed.Where(func(e agent.Entry) bool { return e.Plugin.Dir == plugin.Dir })
			found = append(found, Found{Name: name, Place: pathname.Real(plugin.Dir), guard: g, plugin: plugin, skills: own.Distinct()})
		}
	}
	for _, entry := range installed.Called(name) {
		if entry.Name == name || len(found) == 0 {
			found = append(found, Found{Name: entry.Name, Place: agent.PlaceOf(entry.File), guard: g, skills: agent.Catalog{entry}})
		}
	}
	return found
}

// Names lists those that its approvals can have.
func (f Found) Names() []string {
	if f.plugin.Dir != "" {
		return []string{f.Name}
	}
	return append([]string{f.Name}, f.skills[0].Aliases...)
}

// Propose prepares the user's lasting yes to all that it asks for, and to further capabilities.
func (f Found) Propose(ctx context.Context, project string, capabilities []string) (*hold.Proposal, error) {
	g := f.guard
	installed, err := g.recordOrDefaults()
	if err != nil {
		return nil, err
	}
	host, err := g.host(installed, project, "")
	if err != nil {
		return nil, err
	}
	if host.Profile.Lock != "" {
		return nil, fmt.Errorf("guard starts only what is in the lock %s: use 'skillhold approve --lock'", host.Profile.Lock)
	}
	set, err := host.Open(ctx)
	if err != nil {
		return nil, err
	}
	subject := guarded.PluginSubject(f.plugin)
	var sources []hold.Source
	for _, entry := range f.skills {
		start := g.Room.WithLoads(g.setup(installed, project).Site, project, hook.StartOf(entry))
		sources = append(sources, host.Source(start))
		standing := host.Judge(ctx, set, start)
		capabilities = slices.Concat(capabilities, standing.Missing)
		if f.plugin.Dir == "" {
			subject, err = standing.Skill.Subject, standing.Err
		}
	}
	if err != nil {
		return nil, errors.Join(err, set.Close())
	}
	proposal, err := set.Propose(ctx, subject, sources, slices.Compact(slices.Sorted(slices.Values(capabilities))))
	return proposal, errors.Join(err, set.Close())
}
