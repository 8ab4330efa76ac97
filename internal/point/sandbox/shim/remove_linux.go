//go:build linux && (amd64 || arm64)

package shim

import (
	"errors"

	"golang.org/x/sys/unix"
)

// RemoveTree removes a folder that a skill has filled. It follows no link, opens up folders
// that were made without the right to list or change them, and keeps one open at a time, however deep they go.
func RemoveTree(path string) error {
	r := remover{dir: unix.AT_FDCWD, levels: []level{{names: []string{path}}}}
	defer func() { _ = unix.Close(r.dir) }()
	for len(r.levels) > 1 || len(r.levels[0].names) > 0 {
		if err := r.step(); err != nil {
			return failed("remove", path, err)
		}
	}
	return nil
}

type remover struct {
	dir    int     // the folder of the last level
	levels []level // from the top down
}

// level is a folder that is being emptied. Its first name is the next to go.
type level struct {
	device, inode uint64
	names         []string
}

func (r *remover) step() error {
	last := &r.levels[len(r.levels)-1]
	if len(last.names) == 0 {
		return r.leave()
	}
	err := unix.Unlinkat(r.dir, last.names[0], 0)
	if errors.Is(err, unix.EISDIR) {
		return r.enter(last.names[0])
	}
	last.names = last.names[1:]
	return unlessGone(err)
}

func (r *remover) enter(name string) error {
	handle, err := OpenPath(r.dir, name, unix.O_DIRECTORY)
	if err != nil {
		return unlessGone(err)
	}
	defer unix.Close(handle)
	_ = unix.Chmod(ByDescriptor(handle), 0o700) // if this mattered, the next call fails
	entered, err := r.moveTo(handle, ".")
	if err != nil {
		return err
	}
	entered.names, err = readNames(r.dir)
	r.levels = append(r.levels, entered)
	return unlessGone(err)
}

// leave goes up from an emptied folder, and removes it.
func (r *remover) leave() error {
	r.levels = r.levels[:len(r.levels)-1]
	above := &r.levels[len(r.levels)-1]
	parent, err := r.moveTo(r.dir, "..")
	if err != nil {
		return err
	}
	dir := r.dir
	if len(r.levels) == 1 {
		dir = unix.AT_FDCWD
	} else if parent.device != above.device || parent.inode != above.inode {
		return unix.ESTALE // someone has moved the folder, and what is above it now is not ours
	}
	err = unix.Unlinkat(dir, above.names[0], unix.AT_REMOVEDIR)
	above.names = above.names[1:]
	return unlessGone(err)
}

func (r *remover) moveTo(from int, name string) (level, error) {
	flags := unix.O_RDONLY
	if name == ".." {
		flags = unix.O_PATH // the folder above the tree need not be readable
	}
	dir, err := unix.Openat(from, name, flags|unix.O_CLOEXEC, 0)
	if err != nil {
		return level{}, err
	}
	_ = unix.Close(r.dir)
	r.dir = dir
	var stat unix.Stat_t
	err = unix.Fstat(dir, &stat)
	return level{device: stat.Dev, inode: stat.Ino}, err
}

func unlessGone(err error) error {
	if errors.Is(err, unix.ENOENT) {
		return nil
	}
	return err
}
