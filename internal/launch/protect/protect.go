// Package protect holds a sandbox to what no grant may reach: the profile's hide and
// read_only, and the files that decide a skill's next load.
//
// A mount can guard only what exists, and the kernel drops it when the host replaces
// the file under it. So there are two steps. [Begin] has the sandbox cover what is
// there, and [Watch.Check] sets aside what has come since.
package protect

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/mask"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/sandbox"
)

// Watch remembers what one sandbox could write, as it was at the start. A nil Watch has nothing to check.
type Watch struct {
	hidden, readOnly mask.Set
	spared           map[string]mask.Set // what is hidden in a skill's folder that lies in a hidden tree
	trees            []string            // the outermost writable paths
	searches         []search            // those that lie in them
	pending          []search            // those that a check has yet to make
	originals        map[string]*original
	folders          []skillFolder
	configs          configs
}

// A search is a path, and the name by which the patterns know it: a link's, if one leads there.
type search struct {
	root, name string
	inHidden   bool // it looks only for what is read-only
}

// A match is a [mask.Match] with its name in that sense.
type match struct {
	mask.Match
	name string
}

func (m match) isHidden() bool { return m.Set == 0 }
func (m match) isLink() bool   { return m.Type == fs.ModeSymlink }

// Begin takes out of a spec's paths what the skills' patterns cover, and fills in its
// Protected, Hidden and Pinned. In the landlock tier, the caller must cut Hidden out of the paths.
func Begin(spec *sandbox.Spec, skills []enforce.Skill) (*Watch, error) {
	var hidden, readOnly [][]string
	for _, skill := range skills {
		hidden, readOnly = append(hidden, skill.Hidden), append(readOnly, skill.ReadOnly)
		spec.Protected = append(spec.Protected, skill.Protected...)
	}
	w := &Watch{hidden: mask.New(hidden...), readOnly: mask.New(readOnly...), originals: map[string]*original{}}
	w.spareOwnFolders(skills)
	spec.Paths = w.narrow(spec.Paths, skills)
	w.trees = outermost(spec.Paths, sandbox.Write)
	if err := w.noteManifests(spec, skills); err != nil {
		return nil, err
	}
	var protected []string
	for _, file := range spec.Protected {
		// If the file is a link, an editor may save over either end of it.
		folder, _, _ := pathname.Follow(path.Dir(file))
		resolved, _, _ := pathname.Follow(file)
		for _, name := range []string{resolved, path.Join(folder, path.Base(file))} {
			if w.writes(name) {
				protected = append(protected, mask.Literal(name))
			}
		}
	}
	w.readOnly = mask.New(append(readOnly, protected)...)
	if err := w.cover(spec); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// spareOwnFolders lets a skill read its folder though that lies in a hidden tree, such as ~/.claude.
func (w *Watch) spareOwnFolders(skills []enforce.Skill) {
	w.spared = map[string]mask.Set{}
	for _, skill := range skills {
		if skill.Dir != "" && w.hidden.CoversNow(skill.Dir) {
			w.spared[skill.Dir] = mask.New(slices.DeleteFunc(slices.Clone(skill.Hidden), func(pattern string) bool {
				return mask.New([]string{pattern}).CoversNow(skill.Dir)
			}))
		}
	}
}

// hiddenAt returns the patterns that apply to reading a path.
func (w *Watch) hiddenAt(name string) mask.Set {
	for dir, set := range w.spared {
		if pathname.Within(name, dir) {
			return set
		}
	}
	return w.hidden
}

// narrow leaves out the paths that are hidden as a whole, and takes the right to write from those that are read-only.
func (w *Watch) narrow(paths []sandbox.Path, skills []enforce.Skill) (kept []sandbox.Path) {
	for _, p := range paths {
		if w.hiddenAt(p.Path).CoversNow(p.Path) {
			continue
		}
		if p.Access&sandbox.Write != 0 && (w.readOnly.CoversNow(p.Path) || w.hidden.CoversNow(p.Path) || isManifestOf(skills, p.Path)) {
			p.Access, p.Optional = p.Access&^sandbox.Write|sandbox.Read, true
		}
		kept = append(kept, p)
	}
	return kept
}

// outermost returns the paths that have one of the rights, and lie in no other such.
func outermost(paths []sandbox.Path, rights sandbox.Access) (names []string) {
	all := map[string]bool{}
	for _, p := range paths {
		if p.Access&rights != 0 {
			all[p.Path] = true
		}
	}
	for name := range all {
		above := pathname.Parent(name)
		for above != "" && !all[above] {
			above = pathname.Parent(above)
		}
		if above == "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func treeOf(trees []string, name string) (string, bool) {
	i := slices.IndexFunc(trees, func(tree string) bool { return pathname.Within(name, tree) })
	if i < 0 {
		return "", false
	}
	return trees[i], true
}

func (w *Watch) writes(name string) bool {
	_, ok := treeOf(w.trees, name)
	return ok
}

func (w *Watch) find(s search) ([]match, error) {
	sets := []mask.Set{w.hiddenAt(s.root)}
	if s.inHidden {
		sets[0] = mask.Set{}
	}
	if w.writes(s.root) {
		sets = append(sets, w.readOnly)
	}
	if sets[0].Empty() && sets[len(sets)-1].Empty() {
		return nil, nil
	}
	found, err := mask.FindAs(s.root, s.name, sets...)
	if err != nil {
		return nil, fmt.Errorf("look for what the profile hides or keeps read-only: %w", err)
	}
	matches := make([]match, len(found))
	for i, m := range found {
		matches[i] = match{m, s.name + strings.TrimPrefix(m.Path, s.root)}
	}
	return matches, nil
}
