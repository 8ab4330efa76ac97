package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillhold/skillhold/internal/base/kinds"
)

// Mkdir makes one folder.
func (fsys *FS) Mkdir(name string, perm fs.FileMode) error {
	fsys.moving.RLock()
	defer fsys.moving.RUnlock()
	p, err := fsys.admit(kinds.Write, name, followToEntry(name).toFolder())
	if err == nil {
		err = fsys.makeFolder(p.path, perm)
	}
	return failure("mkdir", kinds.Write, name, err)
}

// MkdirAll makes a folder, and those above it as far up as the grant reaches.
func (fsys *FS) MkdirAll(name string, perm fs.FileMode) error {
	fsys.moving.RLock()
	defer fsys.moving.RUnlock()
	w := follow(name).toFolder()
	if w.err == nil && fsys.holdsGrantedFile(w.end) {
		return nil
	}
	p, err := fsys.admit(kinds.Write, name, w)
	if err == nil {
		err = fsys.makeFolders(p.path, p.granted.path, perm)
	}
	return failure("mkdir", kinds.Write, name, err)
}

// holdsGrantedFile lets a tool make sure of a file's folder before it writes the
// file. New has made that folder.
func (fsys *FS) holdsGrantedFile(folder string) bool {
	holds := func(t top) bool { return t.isFile && t.folder() == folder }
	return !fsys.isClosed() && slices.ContainsFunc(fsys.granted[kinds.Write], holds) && checkIsFolder(folder) == nil
}

func (fsys *FS) makeFolder(path string, perm fs.FileMode) error {
	folder, name := split(path)
	root, err := openFolder(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := fsys.checkNew(root, name, perm); err != nil {
		return err
	}
	return root.Mkdir(name, perm.Perm())
}

// makeFolders makes what is missing of path, but nothing above top.
func (fsys *FS) makeFolders(path, top string, perm fs.FileMode) error {
	err := checkIsFolder(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if parent, _ := split(path); path != top && parent != path {
		if err := fsys.makeFolders(parent, top, perm); err != nil {
			return err
		}
	}
	if err = fsys.makeFolder(path, perm); errors.Is(err, fs.ErrExist) {
		return checkIsFolder(path)
	}
	return err
}

func checkIsFolder(path string) error {
	root, err := openFolder(path)
	if err != nil {
		return err
	}
	return root.Close()
}

// Remove removes a file, a link or an empty folder.
func (fsys *FS) Remove(name string) error {
	return failure("remove", kinds.Write, name, fsys.remove(name, (*os.Root).Remove))
}

// RemoveAll removes name and all below it, and follows no link there. It removes
// nothing if a protected, hidden or read-only file is among them. A missing name is no error.
func (fsys *FS) RemoveAll(name string) error {
	err := fsys.remove(name, (*os.Root).RemoveAll)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return failure("remove", kinds.Write, name, err)
}

func (fsys *FS) remove(name string, remove func(*os.Root, string) error) error {
	e, err := fsys.reachMovable(name)
	if err != nil {
		return err
	}
	defer e.root.Close()
	return remove(e.root, e.name)
}

// Rename needs a write grant on both names, and its error has the one at fault.
//
// On Windows both must be in one granted folder, and also in the same folder if
// a protected file is in the granted one.
func (fsys *FS) Rename(oldname, newname string) error {
	fsys.moving.Lock()
	defer fsys.moving.Unlock()
	from, err := fsys.reachMovable(oldname)
	if err != nil {
		return failure("rename", kinds.Write, oldname, err)
	}
	defer from.root.Close()
	to, err := fsys.reachMovable(newname)
	if err != nil {
		return failure("rename", kinds.Write, newname, err)
	}
	defer to.root.Close()
	if err := fsys.cutouts.checkArrival(from.path, to.path); err != nil {
		return failure("rename", kinds.Write, newname, err)
	}
	return failure("rename", kinds.Write, oldname, fsys.rename(from, to))
}

// movable is a name that may be removed, renamed or replaced, in its open folder.
type movable struct {
	place
	root *os.Root
	name string
}

func (fsys *FS) reachMovable(name string) (m movable, err error) {
	if m.place, err = fsys.locateEntry(kinds.Write, name); err != nil {
		return movable{}, err
	}
	if m.path == m.granted.path {
		return movable{}, errOutermost
	}
	// The system refuses these too. They name a folder that the caller may not have meant.
	if last := filepath.Base(name); last == "." || last == ".." {
		return movable{}, fmt.Errorf("%w: the name ends in %q; give the folder's own name", fs.ErrInvalid, last)
	}
	if err := fsys.cutouts.checkBelow(m.path, m.path); err != nil {
		return movable{}, err
	}
	if m.root, m.name, err = m.reach(); err != nil {
		return movable{}, err
	}
	if err := fsys.protected.checkEntry(m.root, m.name); err != nil {
		m.root.Close()
		return movable{}, err
	}
	return m, nil
}

// renameInRoot is rename for a system without renameat. Between two folders
// os.Root looks both up again, and a link swapped in could steer it anywhere in
// the granted folder. That is harmless only if nothing there is protected.
func (fsys *FS) renameInRoot(from, to movable) error {
	fromFolder, _ := split(from.path)
	if toFolder, _ := split(to.path); fromFolder == toFolder {
		return from.root.Rename(from.name, to.name)
	}
	const errTooFar = denial("this system cannot safely move it to that folder; copy it there, and then remove it")
	if from.granted != to.granted {
		return errTooFar
	}
	root, err := openFolder(from.granted.path)
	if err != nil {
		return err
	}
	defer root.Close()
	granted, err := root.Stat(".")
	if err != nil {
		return err
	}
	if fsys.protected.denyRoutes(func(s stop) bool { return os.SameFile(s.folder, granted) }) != nil {
		return errTooFar
	}
	return root.Rename("./"+from.path[len(from.granted.path):], "./"+to.path[len(to.granted.path):])
}
