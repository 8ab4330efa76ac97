//go:build linux && (amd64 || arm64)

package shim

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"
)

// MaxLeft bounds [Report.Left].
const MaxLeft = 100

// leftIn names the entries of the scratch folders that are files, or hold one.
// A folder's name ends in a slash.
func leftIn(scratch []string) (left []string) {
	search := fileSearch{steps: 10_000}
	for _, folder := range scratch {
		dir, err := unix.Open(folder, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if err != nil {
			continue // the skill has locked itself out, so it meant to keep nothing there
		}
		names, _ := readNames(dir)
		slices.Sort(names)
		for _, name := range names {
			if len(left) == MaxLeft {
				break
			}
			found, isFolder := search.finds(dir, name, 0)
			if isFolder {
				name += "/"
			}
			if found {
				left = append(left, folder+"/"+name)
			}
		}
		_ = unix.Close(dir)
	}
	return left
}

// fileSearch takes a folder that it cannot search to the end to hold a file.
type fileSearch struct{ steps int }

// finds enters no mount, so it never counts a grant.
func (s *fileSearch) finds(parent int, name string, depth int) (found, isFolder bool) {
	const maxDepth = 64
	fd, err := unix.Openat2(parent, name, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_XDEV | unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return errors.Is(err, unix.EACCES), false
	}
	defer unix.Close(fd)
	if kind := kindOf(fd); kind != unix.S_IFDIR {
		return kind == unix.S_IFREG, false
	}
	dir, err := unix.Openat(fd, ".", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return true, true
	}
	defer unix.Close(dir)
	names, _ := readNames(dir)
	return slices.ContainsFunc(names, func(name string) bool {
		s.steps--
		if s.steps < 0 || depth == maxDepth {
			return true
		}
		found, _ := s.finds(dir, name, depth+1)
		return found
	}), true
}
