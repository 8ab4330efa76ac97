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
		stops, err := stopsTo(name)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(stops, touches) {
			return protectedError(name)
		}
	}
	return nil
}

func protectedError(name string) error {
	return denial(fmt.Sprintf("that would change %q, and a skill's manifest, its entrypoint and the host's profile stay read-only", name))
}

// stop is one name in one folder. What does not exist is nil.
type stop struct {
	folder, entry fs.FileInfo
	name          string
}

// stopsTo lists the entries that decide where a path leads, also the missing ones.
func stopsTo(path string) (stops []stop, err error) {
	_, _, err = pathname.Walk(filepath.ToSlash(path), func(entry string) (string, error) {
		s := stop{name: filepath.Base(entry)}
		var err error
		s.folder, err = os.Stat(pathname.Parent(entry))
		if err == nil {
			s.entry, err = os.Lstat(entry)
		}
		stops = append(stops, s)
		if isOutOfReach(err) {
			return "", nil
		}
		return pathname.OnDisk(entry)
	})
	if errors.Is(err, syscall.ELOOP) {
		return nil, denial(fmt.Sprintf("the links to the protected %q go round in a loop; repair them", path))
	}
	return stops, err
}

// isOutOfReach reports whether the host's user has no file at a path.
func isOutOfReach(err error) bool {
	return pathname.IsMissing(err) || errors.Is(err, fs.ErrPermission)
}
