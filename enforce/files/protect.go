package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/read/skillfile"
)

// protection lists the files that must not change. They are recognised by
// identity, since a hard link or another letter case is the same file. They are
// looked up at each use, since the operator may replace them.
type protection []string

// maxLinks bounds the links followed on the way to one file.
const maxLinks = 255

func protect(skills []enforce.Skill) (protection, error) {
	var p protection
	for _, skill := range skills {
		for _, name := range skill.Protected {
			// A profile has the name by which the host opened it.
			path, err := filepath.Abs(name)
			if err != nil {
				return nil, pathError("protect", name, err)
			}
			if !slices.Contains(p, path) {
				p = append(p, path)
			}
		}
	}
	return p, nil
}

// withOtherManifests adds, beside each manifest in a writable folder, the other
// names that a manifest can have. The files of a skill add up, so with a second
// one it would grant itself more at its next load.
func (p protection) withOtherManifests(writable []top) protection {
	all := slices.Clone(p)
	for _, file := range p {
		dir, base := filepath.Split(file)
		isWritable := func(t top) bool { return pathname.Within(filepath.ToSlash(file), t.folder()) }
		if !skillfile.IsManifest(base) || !slices.ContainsFunc(writable, isWritable) {
			continue
		}
		for _, name := range skillfile.Names() {
			if !slices.Contains(all, dir+name) {
				all = append(all, dir+name)
			}
		}
	}
	return all
}

// checkFile denies a change to the content or times of a protected file.
func (p protection) checkFile(target fs.FileInfo) error {
	for _, name := range p {
		info, err := os.Stat(name)
		if err != nil && !isOutOfReach(err) {
			return err
		}
		if err == nil && os.SameFile(info, target) {
			return protectedError(name)
		}
	}
	return nil
}

// checkMode denies a change of mode to a protected file or a folder on the way.
func (p protection) checkMode(target fs.FileInfo) error {
	return p.denyRoutes(func(s stop) bool { return os.SameFile(s.entry, target) })
}

// checkEntry denies making, removing or renaming name in root where that would
// change which file a protected path leads to. No FS can move a stop, so the
// answer still holds when the caller acts on it.
func (p protection) checkEntry(root *os.Root, name string) error {
	if len(p) == 0 {
		return nil
	}
	folder, err := root.Stat(".")
	if err != nil {
		return err
	}
	entry, err := root.Lstat(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return p.denyRoutes(func(s stop) bool {
		return os.SameFile(s.entry, entry) || os.SameFile(s.folder, folder) && strings.EqualFold(s.name, name)
	})
}

func (p protection) denyRoutes(touches func(stop) bool) error {
	for _, name := range p {
		var r route
		if err := r.trace(name); err != nil {
			return err
		}
		for _, s := range r.stops {
			if touches(s) {
				return protectedError(name)
			}
		}
	}
	return nil
}

func protectedError(name string) error {
	return denial(fmt.Sprintf("that would change %q, and a skill's manifest, its entrypoint and the host's profile stay read-only", name))
}

// route lists the entries that decide where a path leads.
type route struct {
	stops []stop
	links int
}

// stop is one name in one folder. What does not exist is nil.
type stop struct {
	folder, entry fs.FileInfo
	name          string
}

// trace never cleans a path: where .. leads depends on the links before it.
func (r *route) trace(path string) error {
	for {
		path = strings.TrimRight(filepath.ToSlash(path), "/")
		folder, name := filepath.Split(path)
		if name == "" {
			return nil
		}
		if err := r.visit(folder, name); err != nil {
			return err
		}
		path = folder
	}
}

func (r *route) visit(folder, name string) error {
	folderInfo, err := os.Stat(folder + ".")
	var entry fs.FileInfo
	if err == nil {
		entry, err = os.Lstat(folder + name)
	}
	r.stops = append(r.stops, stop{folder: folderInfo, entry: entry, name: name})
	if isOutOfReach(err) {
		return nil
	}
	// Windows reports a junction as irregular.
	if err != nil || entry.Mode()&(fs.ModeSymlink|fs.ModeIrregular) == 0 {
		return err
	}
	if r.links++; r.links > maxLinks {
		return denial(fmt.Sprintf("the links at the protected %q go round in a loop; repair them", folder+name))
	}
	target, err := os.Readlink(folder + name)
	if err != nil {
		return err
	}
	if !filepath.IsAbs(target) {
		target = folder + target
	}
	return r.trace(target)
}

// isOutOfReach reports whether the host's user has no file at a path.
func isOutOfReach(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR)
}
