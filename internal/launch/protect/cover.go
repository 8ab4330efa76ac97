package protect

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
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
	places, err := w.namedAround(spec.Paths)
	if err != nil {
		return err
	}
	ends, err := w.follow(spec, w.trees, places...)
	if err != nil {
		return err
	}
	searched, followed := map[search]bool{}, map[string]bool{}
	for pending = append(pending, ends...); len(pending) > 0; pending = pending[1:] {
		if searched[pending[0]] {
			continue
		}
		searched[pending[0]] = true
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
			ends, err := w.followMatch(spec, shown, m)
			if err != nil {
				return err
			}
			pending = append(pending, ends...)
		}
	}
	return nil
}

// followMatch returns the searches to which a link, or a file of git's, leads.
func (w *Watch) followMatch(spec *sandbox.Spec, shown []string, m match) (ends []search, err error) {
	if m.isLink() && !w.isHead(m) {
		ends, err = w.follow(spec, shown, search{root: m.Path, name: m.name})
		if err != nil {
			return nil, err
		}
	}
	places, err := w.namedByGit(m)
	if err != nil {
		return nil, err
	}
	named, err := w.follow(spec, w.trees, places...)
	return append(ends, named...), err
}

// follow pins the way to each place, and returns a search from each end that lies in one of the trees.
func (w *Watch) follow(spec *sandbox.Spec, trees []string, places ...search) (ends []search, err error) {
	for _, place := range places {
		end, turns, err := pathname.Follow(place.root)
		if folder := w.closedFolder(err); folder != "" {
			return nil, fmt.Errorf("%q cannot be entered, so %q cannot be protected; open the folder with chmod u+x", folder, place.root)
		}
		for _, turn := range turns {
			w.pin(spec, turn.Path)
		}
		if _, isInside := treeOf(trees, end); err == nil && isInside {
			ends = append(ends, search{root: end, name: place.name})
		}
	}
	return ends, nil
}

// closedFolder returns the folder that stopped a walk, if one command may have closed it and the next could open it.
func (w *Watch) closedFolder(walkErr error) string {
	var failed *fs.PathError
	if !errors.Is(walkErr, fs.ErrPermission) || !errors.As(walkErr, &failed) {
		return ""
	}
	folder := pathname.Parent(failed.Path)
	info, err := os.Lstat(folder)
	if err != nil || info.Mode()&0o100 != 0 || !w.writes(folder) {
		return ""
	}
	return folder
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
