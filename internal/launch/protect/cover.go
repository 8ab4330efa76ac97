package protect

import (
	"fmt"
	"slices"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/sandbox"
)

// cover searches all that the spec shows, and where each link or file of git's among the matches leads.
func (w *Watch) cover(spec *sandbox.Spec) error {
	shown := outermost(spec.Paths, sandbox.Read|sandbox.Write|sandbox.Exec)
	var pending []search
	for _, root := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(shown, w.trees)))) {
		pending = append(pending, search{root: root, name: root})
	}
	w.configs = configs{}
	places, err := w.namedAround()
	if err != nil {
		return err
	}
	for _, place := range places {
		pending = append(pending, w.follow(spec, place, w.trees)...)
	}
	followed := map[string]bool{}
	for ; len(pending) > 0; pending = pending[1:] {
		if w.writes(pending[0].root) {
			w.searches = append(w.searches, pending[0])
		}
		matches, err := w.find(pending[0])
		if err != nil {
			return err
		}
		for _, m := range matches {
			if err := w.coverMatch(spec, m); err != nil {
				return err
			}
			if followed[m.Path] {
				continue
			}
			followed[m.Path] = true
			if m.isLink() && !w.isHead(m) {
				pending = append(pending, w.follow(spec, search{root: m.Path, name: m.name}, shown)...)
			}
			places, err := w.namedByGit(m)
			if err != nil {
				return err
			}
			for _, place := range places {
				pending = append(pending, w.follow(spec, place, w.trees)...)
			}
		}
	}
	return nil
}

// follow pins the way to a search's root, and returns the search from its end, if that lies in one of the trees.
func (w *Watch) follow(spec *sandbox.Spec, s search, trees []string) []search {
	end, turns, err := pathname.Follow(s.root)
	for _, turn := range turns {
		w.pin(spec, turn.Path)
	}
	if _, isInside := treeOf(trees, end); err != nil || !isInside {
		return nil
	}
	return []search{{root: end, name: s.name}}
}

func (w *Watch) coverMatch(spec *sandbox.Spec, m match) error {
	if w.isHead(m) {
		return nil // what lies beside it is covered
	}
	tree, isWritable := treeOf(w.trees, m.Path)
	if isWritable && (!m.OnTheWay || m.isLink()) {
		if spec.Tier == sandbox.Landlock {
			return landlockRefusal(m, tree)
		}
		w.remember(m.Path)
	}
	switch {
	case m.OnTheWay || m.isLink():
		w.pin(spec, m.Path)
	case m.isHidden():
		spec.Hidden = append(spec.Hidden, m.Path)
	default:
		spec.Protected = append(spec.Protected, m.Path)
	}
	return nil
}

func (w *Watch) pin(spec *sandbox.Spec, name string) {
	if spec.Tier == sandbox.Namespaces && w.writes(name) {
		spec.Pinned = append(spec.Pinned, name)
	}
}

// landlockRefusal is needed because Landlock can only add rights, on a whole tree.
func landlockRefusal(m match, tree string) error {
	key, what := "read_only", "keep %q read-only"
	if m.isHidden() {
		key, what = "hide", "hide %q"
	}
	return fmt.Errorf("%s cannot be held: the landlock tier cannot %s inside the writable %q; grant a folder beside it, or use the namespaces tier",
		key, fmt.Sprintf(what, m.Path), tree)
}
