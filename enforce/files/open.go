package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/afero"

	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/pathname"
)

const (
	writeFlags = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREATE | os.O_EXCL | os.O_TRUNC
	knownFlags = writeFlags | os.O_SYNC
	setID      = fs.ModeSetuid | fs.ModeSetgid

	// tries allows for another writer that makes, replaces or removes a file between two steps.
	tries = 16
)

// Open opens a regular file or a folder for reading.
func (fsys *FS) Open(name string) (afero.File, error) {
	return fsys.OpenFile(name, os.O_RDONLY, 0)
}

// Create makes or empties a file, as [os.Create] does.
func (fsys *FS) Create(name string) (afero.File, error) {
	return fsys.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o666)
}

// OpenFile is like [os.OpenFile], for the flags that package os names. Each but
// O_RDONLY and O_SYNC needs a write grant. The file has the methods of
// [afero.File] and [fs.ReadDirFile], and does not give away its descriptor.
func (fsys *FS) OpenFile(name string, flag int, perm fs.FileMode) (afero.File, error) {
	f, err := fsys.openFile(name, flag, perm)
	if err != nil {
		return nil, failure("open", kindFor(flag), name, err)
	}
	return f, nil
}

func (fsys *FS) openFile(name string, flag int, perm fs.FileMode) (*file, error) {
	if unknown := flag &^ knownFlags; unknown != 0 {
		return nil, fmt.Errorf("%w: the flags %#x are not those of package os", fs.ErrInvalid, unknown)
	}
	if flag == os.O_RDONLY {
		if opened := fsys.openDirectly(name); opened != nil {
			return fsys.remember(&file{owner: fsys, name: name, os: opened})
		}
	}
	if flag&os.O_CREATE != 0 {
		fsys.moving.RLock()
		defer fsys.moving.RUnlock()
	}
	locate := fsys.locate
	if isExclusive(flag) {
		locate = fsys.locateEntry
	}
	p, err := locate(kindFor(flag), name)
	if err != nil {
		return nil, err
	}
	if flag == os.O_RDONLY && p.path != name { // the short way, now that its links have been followed
		if opened := openWithoutLinks(p.path); opened != nil {
			return fsys.remember(&file{owner: fsys, name: name, os: opened})
		}
	}
	root, last, err := p.reach()
	if err != nil {
		return nil, err
	}
	defer root.Close()

	opened, err := fsys.openOrCreate(p, root, last, flag, perm)
	if err != nil {
		return nil, err
	}
	return fsys.remember(&file{owner: fsys, name: name, path: p.path, appends: flag&os.O_APPEND != 0, os: opened})
}

// openDirectly is the short way for most reads: a regular file, named by a clean
// path that has no link. For anything else it returns nil, and the long way decides.
func (fsys *FS) openDirectly(name string) *os.File {
	if name != pathname.Clean(name) {
		return nil
	}
	_, granted := fsys.placeOf(kinds.Read, name)
	if !granted {
		return nil
	}
	if _, hidden := fsys.cutouts.hidden.Covers(name, false); hidden {
		return nil
	}
	return openWithoutLinks(name)
}

func kindFor(flag int) string {
	if flag&writeFlags != 0 {
		return kinds.Write
	}
	return kinds.Read
}

func isExclusive(flag int) bool { return flag&os.O_CREATE != 0 && flag&os.O_EXCL != 0 }

// openOrCreate keeps the two apart, so that nothing is made through a link and
// nothing is emptied before it has been looked at.
func (fsys *FS) openOrCreate(p place, root *os.Root, name string, flag int, perm fs.FileMode) (*os.File, error) {
	if isExclusive(flag) {
		return fsys.create(root, name, flag, perm)
	}
	for range tries {
		f, err := fsys.openExisting(p, root, name, flag)
		if flag&os.O_CREATE == 0 || !errors.Is(err, fs.ErrNotExist) {
			return f, err
		}
		if f, err = fsys.create(root, name, flag, perm); !errors.Is(err, fs.ErrExist) {
			return f, err
		}
	}
	return nil, errSwapped
}

func (fsys *FS) create(root *os.Root, name string, flag int, perm fs.FileMode) (*os.File, error) {
	if err := fsys.checkNew(root, name, perm); err != nil {
		return nil, err
	}
	return root.OpenFile(name, flag|os.O_EXCL, perm.Perm())
}

func (fsys *FS) checkNew(root *os.Root, name string, perm fs.FileMode) error {
	if _, err := root.Lstat(name); err == nil {
		return fs.ErrExist
	}
	if hasSetID(perm) {
		return errSetID
	}
	return fsys.protected.checkEntry(root, name)
}

// hasSetID also knows the bits of chmod(1), which a tool may pass on unconverted.
func hasSetID(mode fs.FileMode) bool { return mode&(setID|0o6000) != 0 }

func (fsys *FS) openExisting(p place, root *os.Root, name string, flag int) (*os.File, error) {
	f, info, err := p.openRegular(root, name, flag&^(os.O_CREATE|os.O_EXCL|os.O_TRUNC))
	if err != nil || flag&writeFlags == 0 {
		return f, err
	}
	err = fsys.protected.checkFile(info)
	// The kernel drops these bits at a write, but not at one by root.
	if err == nil && info.Mode().IsRegular() && info.Mode()&setID != 0 {
		err = errSetID
	}
	if err == nil && flag&os.O_TRUNC != 0 {
		err = f.Truncate(0)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// openRegular opens a regular file or a folder. It looks before, since to open a
// device is to use it, and again after, since the entry may have been swapped.
func (p place) openRegular(root *os.Root, name string, flag int) (*os.File, fs.FileInfo, error) {
	for range tries {
		entry, err := lstatNoLink(root, name)
		if err != nil {
			return nil, nil, err
		}
		if err := p.checkOpenable(entry); err != nil {
			return nil, nil, err
		}
		f, err := root.OpenFile(name, flag|neverBlock, 0)
		if err != nil {
			return nil, nil, err
		}
		info, err := f.Stat()
		if err == nil && os.SameFile(entry, info) && p.checkOpenable(info) == nil {
			return f, info, nil
		}
		f.Close()
	}
	return nil, nil, errSwapped
}

// lstatNoLink is Stat for a name whose links have been followed already.
func lstatNoLink(root *os.Root, name string) (fs.FileInfo, error) {
	info, err := root.Lstat(name)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return nil, errSwapped
	}
	return info, err
}

func (p place) checkOpenable(info fs.FileInfo) error {
	if !info.Mode().IsRegular() && !info.IsDir() {
		return errNotRegular
	}
	return p.checkType(info.IsDir())
}
