package plan

import (
	"os"
	"path"
	"slices"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/mask"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/gate"
	"github.com/skillhold/skillhold/internal/point/gate/grantgate"
	"github.com/skillhold/skillhold/internal/point/journal"
	"github.com/skillhold/skillhold/internal/point/sandbox"
)

// protect holds the spec to the profile's limits, and takes from it the paths that are hidden or read-only as a whole.
// What lies inside the others is the gate's to judge, so nothing is searched for.
func (l *Plan) protect(grant *enforce.Grant) {
	skills := grant.Skills()
	if len(skills) > 0 {
		limits := skills[0].Limits // the host's, and so the same for all
		l.Spec.Resources = sandbox.Resources{
			Memory: limits.Memory, FileSize: limits.FileSize, Tmp: limits.Tmp, Processes: limits.Processes, CPU: limits.CPU,
		}
	}
	l.rules = grantgate.Rules(grant)
	hidden := [][]string{l.hiddenOfTheSandbox()}
	for _, skill := range skills {
		l.unreadable, hidden = slices.Concat(l.unreadable, skill.Secrets, skill.Hidden), append(hidden, skill.Hidden)
	}
	l.rules.Hidden = mask.New(hidden...)
	if mask.New(hidden[0]).In(l.rules.Project).MayCover() {
		l.rules.Seen = nil // the grant's memory leaves out what only the sandbox hides
	}
	l.spareOwnFolders(skills)
	var rest view
	for _, p := range l.Spec.Paths {
		if l.hiddenAt(p.Path).CoversNow(p.Path) {
			continue
		}
		if p.Access&sandbox.Write != 0 && (l.rules.ReadOnly.CoversNow(p.Path) || l.rules.Hidden.CoversNow(p.Path)) {
			p.Access, p.Optional = p.Access&^sandbox.Write|sandbox.Read, true
		}
		if l.Spec.Tier == sandbox.Landlock {
			rest.include(withoutForbidden(overlapsAny(l.Spec.Hidden), p))
		} else {
			rest.paths = append(rest.paths, p)
		}
	}
	l.Spec.Paths = rest.paths
	if l.Spec.Tier == sandbox.Landlock {
		l.Spec.Hidden = nil
	}
}

// hiddenOfTheSandbox returns the patterns of what only the kernel's rules guard. Those stay with a
// file wherever the gate moves it, so a private folder that came to a protected name could be written freely.
func (l *Plan) hiddenOfTheSandbox() (patterns []string) {
	if root, _, err := sandbox.Resolve(l.Spec.TempRoot); err == nil {
		patterns = append(patterns, mask.Literal(path.Join(root, sandbox.PrivatePrefix))+"*")
	}
	for _, covered := range l.Spec.Hidden {
		patterns = append(patterns, mask.Literal(covered))
	}
	return patterns
}

// spareOwnFolders lets a skill read its folder though that lies in a hidden tree, such as ~/.claude.
func (l *Plan) spareOwnFolders(skills []enforce.Skill) {
	l.spared = map[string]mask.Set{}
	for _, skill := range skills {
		if skill.Dir != "" && l.rules.Hidden.CoversNow(skill.Dir) {
			l.spared[skill.Dir] = mask.New(slices.DeleteFunc(slices.Clone(skill.Hidden), func(pattern string) bool {
				return mask.New([]string{pattern}).CoversNow(skill.Dir)
			}))
		}
	}
}

// hiddenAt returns the patterns that apply to reading a path.
func (l *Plan) hiddenAt(name string) mask.Set {
	for dir, set := range l.spared {
		if pathname.Within(name, dir) {
			return set
		}
	}
	return l.rules.Hidden
}

// OpenGate comes last. It has every change, and every read where files are hidden, go through a gate.
// Without a journal nothing can be undone, and what would be held back is denied.
func (l *Plan) OpenGate(j *journal.Journal) error {
	for _, p := range l.Spec.Paths {
		l.rules.Readable = append(l.rules.Readable, p.Path)
	}
	g := &sparingGate{Gate: gate.New(l.rules, j), spared: map[string]*gate.Gate{}, ignored: l.ignored}
	for dir, hidden := range l.spared {
		g.spared[dir] = gate.New(gate.Rules{Project: l.rules.Project, Hidden: hidden, Secrets: l.rules.Secrets}, j)
	}
	if l.Spec.Discards {
		return l.coverHidden(g)
	}
	writes := false
	for i, p := range l.Spec.Paths {
		l.Spec.Hides = l.Spec.Hides || g.at(p.Path).Hides(p.Path)
		if p.Access&sandbox.Write == 0 {
			continue
		}
		writes = true
		// A missing path is made before the start, which would bring a protected name to life.
		if _, err := os.Lstat(p.Path); err != nil && g.Check(p.Path) != nil {
			l.Spec.Paths[i].Optional = true
		}
	}
	if writes || l.Spec.Hides {
		l.gate, l.Spec.Gate = g.Gate, g
	}
	return nil
}

// Settle lands what a command has finished writing to protected names, where that is harmless.
func (l *Plan) Settle() error {
	if l.gate == nil {
		return nil
	}
	return l.gate.Settle()
}

// Close settles all that is left, once the plan's sandbox has ended. A plan that never had one needs no closing.
func (l *Plan) Close() error {
	if l.gate == nil {
		return nil
	}
	return l.gate.Close()
}

// A sparingGate judges reads in the spared folders by their own patterns.
type sparingGate struct {
	*gate.Gate
	spared  map[string]*gate.Gate
	ignored ignoreList
}

func (g *sparingGate) at(name string) *gate.Gate {
	for dir, own := range g.spared {
		if pathname.Within(name, dir) {
			return own
		}
	}
	return g.Gate
}
