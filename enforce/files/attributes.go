package files

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/skillhold/skillhold/internal/base/kinds"
)

// Stat describes the file that name leads to. The folders above a granted one
// are outside the grant, and cannot be described.
func (fsys *FS) Stat(name string) (fs.FileInfo, error) {
	info, err := look(fsys.locate, name, lstatNoLink)
	if err != nil {
		return nil, failure("stat", kinds.Read, name, err)
	}
	return named(info, name), nil
}

// LstatIfPossible is like Stat, but describes a link itself if that lies inside
// the grant. It is always possible.
func (fsys *FS) LstatIfPossible(name string) (fs.FileInfo, bool, error) {
	info, err := look(fsys.locateVisible, name, (*os.Root).Lstat)
	if err != nil {
		return nil, true, failure("lstat", kinds.Read, name, err)
	}
	return named(info, name), true, nil
}

// ReadlinkIfPossible returns the text of a link that lies inside the grant.
func (fsys *FS) ReadlinkIfPossible(name string) (string, error) {
	target, err := look(fsys.locateEntry, name, (*os.Root).Readlink)
	return target, failure("readlink", kinds.Read, name, err)
}

// look asks one question about a readable name.
func look[T any](locate func(kind, name string) (place, error), name string, ask func(*os.Root, string) (T, error)) (answer T, err error) {
	p, err := locate(kinds.Read, name)
	if err != nil {
		return answer, err
	}
	root, last, err := p.reach()
	if err != nil {
		return answer, err
	}
	defer root.Close()
	return ask(root, last)
}

// Chmod sets a mode, which may not be setuid or setgid. It works through an open
// file, so the host's user must be able to read or write it.
func (fsys *FS) Chmod(name string, mode fs.FileMode) error {
	return failure("chmod", kinds.Write, name, fsys.alter(name, func(e openEntry) error {
		if hasSetID(mode) {
			return errSetID
		}
		if err := fsys.protected.checkMode(e.info); err != nil {
			return err
		}
		return e.setMode(mode)
	}))
}

// Chtimes sets the access and modification times to the microsecond, and leaves
// one that is zero. Like Chmod it works through an open file.
func (fsys *FS) Chtimes(name string, atime, mtime time.Time) error {
	return failure("chtimes", kinds.Write, name, fsys.alter(name, func(e openEntry) error {
		if err := fsys.protected.checkFile(e.info); err != nil {
			return err
		}
		return e.setTimes(atime, mtime)
	}))
}

// Chown is always denied.
func (*FS) Chown(name string, _, _ int) error { return failure("chown", kinds.Write, name, errOwner) }

// openEntry is an open file, and where it was found.
type openEntry struct {
	root *os.Root
	name string
	file *os.File
	info fs.FileInfo
}

func (fsys *FS) alter(name string, change func(openEntry) error) error {
	p, err := fsys.locate(kinds.Write, name)
	if err != nil {
		return err
	}
	var e openEntry
	if e.root, e.name, err = p.reach(); err != nil {
		return err
	}
	defer e.root.Close()

	e.file, e.info, err = p.openRegular(e.root, e.name, os.O_RDONLY)
	if errors.Is(err, fs.ErrPermission) {
		e.file, e.info, err = p.openRegular(e.root, e.name, os.O_WRONLY)
	}
	if err != nil {
		return err
	}
	defer e.file.Close()
	return change(e)
}
