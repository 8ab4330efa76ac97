package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/selector"
)

// place is where a name led when it was checked. Like a grant's, its paths are
// absolute and clean, with forward slashes and no links.
type place struct {
	path string
	// granted is the outermost granted path that contains path.
	granted top
}

// top is a granted folder with all below it, or one granted file.
type top struct {
	path   string
	isFile bool
}

func (t top) contains(path string) bool {
	return path == t.path || !t.isFile && pathname.Within(path, t.path)
}

func (t top) folder() string {
	if t.isFile {
		return pathname.Parent(t.path)
	}
	return t.path
}

// locate follows all of name's links, and checks where they lead.
func (fsys *FS) locate(kind, name string) (place, error) {
	path, err := followLinks(name)
	return fsys.admit(kind, name, path, err)
}

// locateEntry is like locate, but a link in the last place stands for itself.
func (fsys *FS) locateEntry(kind, name string) (place, error) {
	folder, last := filepath.Split(strings.TrimRight(filepath.ToSlash(name), "/"))
	if last == "" || last == "." || last == ".." {
		return fsys.locate(kind, name)
	}
	path, err := followLinks(folder)
	return fsys.admit(kind, name, strings.TrimSuffix(path, "/")+"/"+last, err)
}

// locateVisible is like locateEntry, but follows a last link that has a slash after
// it, as the system does, or that lies outside the grant and so is not to be described.
func (fsys *FS) locateVisible(kind, name string) (place, error) {
	p, err := fsys.locateEntry(kind, name)
	if err != nil || strings.HasSuffix(filepath.ToSlash(name), "/") {
		return fsys.locate(kind, name)
	}
	return p, nil
}

func (fsys *FS) admit(kind, name, path string, unresolved error) (place, error) {
	if fsys.isClosed() {
		return place{}, fs.ErrClosed
	}
	for _, granted := range fsys.granted[kind] {
		if unresolved == nil && granted.contains(path) {
			return place{path: path, granted: granted}, nil
		}
	}
	return place{}, fsys.deny(kind, name)
}

// deny lets the grant word the denial. It has none for a link that lies outside
// the grant and leads into it, where the link itself was meant.
func (fsys *FS) deny(kind, name string) error {
	if err := fsys.grant.Check(kind, name); err != nil {
		return err
	}
	return errOutside
}

// checkType keeps a grant on one file from becoming one on a folder.
func (p place) checkType(isFolder bool) error {
	if p.granted.isFile && isFolder {
		return errNotAFile
	}
	return nil
}

// reach opens the place's folder, and returns its name in it. That name may have
// become a link since the check, to a neighbour that is not granted, so a caller
// must not follow it.
func (p place) reach() (*os.Root, string, error) {
	folder, name := split(p.path)
	if p.path == p.granted.path && !p.granted.isFile {
		root, err := openFolder(p.path)
		if !errors.Is(err, syscall.ENOTDIR) { // what was missing at the load may come as a file
			return root, ".", err
		}
	}
	root, err := openFolder(folder)
	return root, name, err
}

func followLinks(name string) (string, error) {
	onDisk := selector.Resolver{Live: true}
	resource, err := onDisk.Query(selector.Path, name)
	return resource.String(), err
}

func split(path string) (folder, name string) {
	return filepath.ToSlash(filepath.Dir(path)), filepath.Base(path)
}

func volumeRoot(path string) string {
	return path[:len(filepath.VolumeName(path))] + "/"
}
