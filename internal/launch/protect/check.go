package protect

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/skillhold/skillhold/internal/base/pathname"
)

// Check sets aside what has appeared in a read-only place, or taken that of a read-only file,
// and returns an error that names each. It may be called again while the sandbox lives.
func (w *Watch) Check() error {
	if w == nil {
		return nil
	}
	var errs []error
	for _, folder := range w.folders {
		errs = append(errs, w.setAsideNewManifests(folder))
	}
	seen := map[string]bool{}
	for w.pending = slices.Clone(w.searches); len(w.pending) > 0; w.pending = w.pending[1:] {
		errs = append(errs, w.checkWay(w.pending[0].root))
		matches, err := w.findAll(w.pending[0])
		errs = append(errs, err)
		for _, m := range matches {
			if seen[m.Path] || m.OnTheWay && !m.isLink() {
				continue
			}
			seen[m.Path] = true
			// No cover keeps a skill out of a hidden folder that is new.
			if o := w.originals[m.Path]; m.isHidden() && m.Type.IsDir() && !m.Unknown && (o == nil || o.isExcused || !o.isAt(m.Path)) {
				w.pending = append(w.pending, search{root: m.Path, name: m.name, inHidden: true})
			}
			errs = append(errs, w.check(m))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(w.originals)) {
		if o := w.originals[name]; !seen[name] && !o.isExcused {
			errs = append(errs, w.checkUnseen(name, o))
		}
	}
	return summarise(errs)
}

// checkWay is for the root of a search, which had no link on its way, but may have had a gap.
func (w *Watch) checkWay(root string) error {
	_, turns, _ := pathname.Follow(path.Dir(root))
	if links := pathname.Links(turns); len(links) > 0 && w.writes(links[0]) {
		return w.setAside(links[0], fmt.Sprintf("appeared while the skill ran, and is a link on the way to the read-only %q", root))
	}
	return nil
}

// findAll opens up the folders that the skill has closed to its own user, since something may hide in them.
func (w *Watch) findAll(s search) ([]match, error) {
	const attempts = 16
	for range attempts {
		matches, err := w.find(s)
		opened := false
		for _, m := range matches {
			if m.Unknown && w.originals[m.Path] == nil {
				opened = w.openUp(m.Path) || opened
			}
		}
		if !opened {
			return matches, err
		}
	}
	return w.find(s)
}

func (w *Watch) check(m match) error {
	o := w.originals[m.Path]
	switch {
	case o != nil && o.isAt(m.Path):
		return nil
	case m.Unknown:
		w.excuse(m.Path)
		return fmt.Errorf("%q is too deep or cannot be listed, so it may hold what the profile keeps read-only; review or remove it", m.Path)
	case w.isHead(m):
		return w.checkHead(m)
	case m.isHidden() && m.isLink() && o == nil:
		// What it leads to would count as hidden, and so could no longer be set aside.
		return w.setAside(m.Path, "appeared while the skill ran, and is a link in a place that the profile hides")
	case m.isHidden() && !m.OnTheWay:
		// Under another name it would no longer be hidden.
		w.excuse(m.Path)
		return fmt.Errorf("%q is hidden by the profile, but was made or replaced while the skill ran, so the skill may have read or written it; review it", m.Path)
	}
	if isGits, err := w.checkGit(m, o); isGits {
		return err
	}
	before, hadContent := o.content()
	if !hadContent {
		return w.setAside(m.Path, "appeared while the skill ran, and is read-only to it")
	}
	if now, err := readSole(m.Path, len(before)); err == nil && now == before {
		return nil
	}
	// Nobody can tell the user's own saving from the skill's writing, so both texts are kept.
	return w.replace(m.Path, "was replaced while the skill ran, which could then write to it", "the earlier text is back in its place", before, o.info.Mode())
}

// checkUnseen is for an original that no search has found again.
func (w *Watch) checkUnseen(name string, o *original) error {
	if o.isAt(name) {
		return nil
	}
	o.isExcused = true
	return fmt.Errorf("%q is protected, but was moved or removed while the skill ran; put it back unless you did that", name)
}

// openUp gives the owner all rights on a folder, and reports whether it lacked any.
func (w *Watch) openUp(folder string) (opened bool) {
	if !w.writes(folder) {
		return false
	}
	err := reach(folder, func(handle string) error {
		info, err := os.Stat(handle)
		if err == nil && info.IsDir() && info.Mode()&0o700 != 0o700 {
			opened = os.Chmod(handle, info.Mode()|0o700) == nil
		}
		return err
	})
	if errors.Is(err, fs.ErrPermission) {
		return w.openUp(path.Dir(folder))
	}
	return opened
}

// setAside renames an entry, and returns the error that tells of it.
func (w *Watch) setAside(name, why string) error {
	_, told := w.moveAside(name, why)
	return told
}

func (w *Watch) moveAside(name, why string) (moved bool, told error) {
	const longestName = 255
	base, suffix := path.Base(name), ".refused-"+rand.Text()[:8]
	aside := base[:min(len(base), longestName-len(suffix))] + suffix
	w.openUp(path.Dir(name))
	err := reach(path.Dir(name), func(folder string) error { return os.Rename(folder+"/"+base, folder+"/"+aside) })
	if err != nil {
		return false, fmt.Errorf("%q %s; remove it before it is used: %w", name, why, err)
	}
	now := path.Join(path.Dir(name), aside)
	w.excuse(now) // a pattern may match that name too
	if info := w.originals[now].info; info != nil && info.IsDir() {
		// A repository inside it would still act, so it is searched as any new folder is.
		tree, _ := treeOf(w.trees, now)
		w.pending = append(w.pending, search{root: now, name: tree + "/" + suffix})
	}
	return true, fmt.Errorf("%q %s; it is now %q, to review or remove", name, why, aside)
}

// replace sets a file aside, and puts text in its place.
func (w *Watch) replace(name, why, instead, text string, mode fs.FileMode) error {
	moved, told := w.moveAside(name, why)
	if !moved {
		return told
	}
	return errors.Join(fmt.Errorf("%w, and %s", told, instead), reach(path.Dir(name), func(folder string) error {
		file, err := os.OpenFile(folder+"/"+path.Base(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm())
		if err != nil {
			return fmt.Errorf("write %q again: %w", name, err)
		}
		_, err = file.WriteString(text)
		return errors.Join(err, file.Close())
	}))
}

// summarise bounds the report, for a skill chooses how many entries it makes.
func summarise(errs []error) error {
	const most = 20
	errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	if more := len(errs) - most; more > 0 {
		errs = append(errs[:most], fmt.Errorf("and %d more; what was set aside has .refused- in its name", more))
	}
	return errors.Join(errs...)
}
