package diff

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/afero"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/read/gitrepo"
	"github.com/skillhold/skillhold/internal/review/result"
	"github.com/skillhold/skillhold/internal/review/survey"
	"github.com/skillhold/skillhold/manifest"
	"github.com/skillhold/skillhold/registry"
	"github.com/skillhold/skillhold/selector"
)

const skillDirVariable = "SKILL_DIR"

// version is one side's version of a skill.
type version struct {
	key, path, name string
	// digest is survey.Digest's.
	digest   string
	verdict  result.Verdict
	declared bool
	// folder leads from the side's top to the skill's own, if it reaches into that.
	folder string
	// plugin leads from the side's top to CLAUDE_PLUGIN_ROOT, if the skill uses it.
	plugin string
	// outside is set if a link leads to the skill from out of the side's top.
	outside bool
	claims  claims
	// manifest is nil if the skill is invalid.
	manifest *manifest.Manifest
}

// reader resolves what skills ask for, wherever they are checked out.
type reader struct {
	loader *survey.Loader
	// lenient is the loader's host with a point for everything and no policy. It
	// resolves what a skill asks for even where the real host refuses it.
	lenient *enforce.Host
	// These stand in for each skill's folders. They are random, so that no
	// manifest can spell them out.
	pluginDir, skillDir string
	// variables has a stand-in for each variable that only a live host binds.
	variables map[string]string
	// favoured is the profile's skills.
	favoured map[string][]string
}

func newReader(loader *survey.Loader, cfg enforce.Config) (r *reader, err error) {
	cfg.Registry, err = cfg.Registry.With(registry.Point{
		Name: "any", Boundary: registry.RPC, Holds: cfg.Registry.Kinds(),
		Forms: []selector.Form{selector.Subdomain, selector.Prefix, selector.Any},
	})
	if err != nil {
		return nil, err
	}
	// What every skill has, no skill gains.
	cfg.Base, cfg.Allow, cfg.Forbid, cfg.ForbidTogether = nil, nil, nil, nil
	r = &reader{loader: loader, pluginDir: standIn(), favoured: cfg.Skills}
	if cfg.Shipped { // no other host binds them unasked
		r.variables = liveVariables()
		maps.DeleteFunc(r.variables, func(name, _ string) bool { _, bound := cfg.Variables[name]; return bound })
		cfg.Variables = merged(r.variables, cfg.Variables)
	}
	r.skillDir = path.Join(r.pluginDir, rand.Text())
	r.lenient, err = enforce.NewHost(cfg)
	return r, err
}

func standIn() string { return filepath.VolumeName(gitrepo.Real(".")) + "/" + rand.Text() }

// liveVariables returns stand-ins for the variables that a live host binds to other
// values than a described one. So /tmp does not cover $TMPDIR, nor is ~ /home/skill.
func liveVariables() map[string]string {
	return map[string]string{"HOME": standIn(), "TMPDIR": standIn(), "PROJECT_DIR": standIn()}
}

// merged returns a new table of variables, in which own come before defaults.
func merged(defaults, own map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, defaults)
	maps.Copy(all, own)
	return all
}

func (r *reader) read(ctx context.Context, side Side, found *Result) []*version {
	if len(side.Paths) == 0 {
		return nil
	}
	var versions []*version
	favoured := r.favouredSkills(side)
	for m, err := range manifest.Find(afero.NewOsFs(), side.Paths...) {
		if ctx.Err() != nil {
			break
		}
		if err == nil && len(favoured) > 0 {
			m = cmp.Or(favoured[survey.Key(side.Top, m.Path)], m)
		}
		if v, err := r.version(ctx, side, m, err); err != nil {
			found.cannotRead(side, err)
		} else if v != nil {
			versions = append(versions, v)
		}
	}
	return versions
}

// favouredSkills reads skills, by key, under the name to which the profile gives
// more. A link can lend a folder that name, and a search takes only one way there.
func (r *reader) favouredSkills(side Side) map[string]*manifest.Manifest {
	if len(r.favoured) == 0 {
		return nil
	}
	skills := map[string]*manifest.Manifest{}
	for name, entry := range side.entries() {
		if _, listed := r.favoured[entry.Name()]; listed && (entry.IsDir() || isLink(entry)) {
			if m, err := manifest.Read(afero.NewOsFs(), name); err == nil && m.Name == m.Folder {
				skills[survey.Key(side.Top, m.Path)] = m
			}
		}
	}
	return skills
}

// version returns nil for a skill that is no part of the side.
func (r *reader) version(ctx context.Context, side Side, m *manifest.Manifest, readErr error) (*version, error) {
	skill, _, err := r.loader.Decide(ctx, m, readErr)
	if err != nil || side.ignores(skill.Path) {
		return nil, err
	}
	v := &version{key: survey.Key(side.Top, skill.Path), path: side.Show(skill.Path), name: skill.Name, verdict: skill.Verdict}
	_, inside := gitrepo.Rel(side.Top, gitrepo.Real(skill.Path))
	v.outside = !inside
	if v.digest, err = survey.Digest(skill.Path); err != nil || skill.Verdict == result.Invalid {
		return v, err
	}
	pluginRoot := r.loader.PluginRoot(m)
	if pluginRoot != "" {
		// What lies above a copy says nothing about the commit.
		if v.plugin, inside = gitrepo.Rel(side.Top, pluginRoot); side.Exported && !inside {
			v.plugin, pluginRoot = "", ""
		}
	}
	v.declared, v.manifest = m.Declared, m
	v.claims, err = r.claims(ctx, m, pluginRoot)
	if slices.ContainsFunc(v.claims, r.reachesOwnFolder) {
		v.folder, _ = gitrepo.Rel(side.Top, gitrepo.Real(m.Dir))
	}
	return v, err
}

// claims resolves a skill with stand-ins for its folders, and again in place, for
// the links and globs that only the real folder can answer.
func (r *reader) claims(ctx context.Context, m *manifest.Manifest, pluginRoot string) (claims, error) {
	var options []enforce.LoadOption
	if pluginRoot != "" {
		options = append(options, enforce.WithVariable(survey.PluginRootVariable, pluginRoot))
	}
	inPlace, err := r.lenient.Evaluate(ctx, m, options...)
	if err != nil {
		return nil, err
	}
	options = append(options, enforce.WithVariable(skillDirVariable, r.skillDir))
	if pluginRoot != "" {
		options = append(options, enforce.WithVariable(survey.PluginRootVariable, r.pluginDir))
	}
	anywhere, err := r.lenient.Evaluate(ctx, m, options...)
	if err != nil {
		return nil, err
	}

	var all claims
	for i, c := range anywhere.Capabilities { // both lists have the same declarations
		t, _ := r.lenient.Registry().Type(c.Kind) // an unknown kind has none, and no resources
		resources := c.Resources
		switch {
		case c.Selector == "" && c.Enumerable:
			resources = []selector.Resource{selector.Everything(t)}
		case (t == selector.Path || t == selector.Program) && (len(resources) == 0 || slices.ContainsFunc(resources, r.isStandIn)):
			resources = r.relocate(t, inPlace.Capabilities[i].Resources, gitrepo.Real(m.Dir), pluginRoot)
		}
		all = append(all, claim{Declaration: c.Declaration, resources: resources, spell: r.spell})
	}
	return all, nil
}

func (r *reader) isStandIn(resource selector.Resource) bool {
	return strings.Contains(resource.String(), r.pluginDir)
}

func (r *reader) reachesOwnFolder(c claim) bool {
	return slices.ContainsFunc(c.resources, func(resource selector.Resource) bool { return strings.Contains(resource.String(), r.skillDir) })
}

// relocate moves files from a skill's real folders to their stand-ins.
func (r *reader) relocate(t selector.Type, files []selector.Resource, skillDir, pluginRoot string) []selector.Resource {
	var moved []selector.Resource
	for _, file := range files {
		name := file.String()
		if rel, inside := gitrepo.Rel(skillDir, name); inside {
			name = path.Join(r.skillDir, rel)
		} else if rel, inside := gitrepo.Rel(pluginRoot, name); inside {
			name = path.Join(r.pluginDir, rel)
		}
		if resource, err := new(selector.Resolver).Query(t, name); err == nil {
			file = resource
		}
		moved = append(moved, file)
	}
	return moved
}

// spell writes a resource with variables in place of the stand-ins.
func (r *reader) spell(resource selector.Resource) string {
	text := strings.ReplaceAll(resource.String(), r.skillDir, "${"+skillDirVariable+"}")
	for name, value := range r.variables {
		text = strings.ReplaceAll(text, value, "${"+name+"}")
	}
	return strings.ReplaceAll(text, r.pluginDir, "${"+survey.PluginRootVariable+"}")
}
