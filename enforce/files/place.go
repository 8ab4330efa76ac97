package files

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillhold/skillhold/selector"
)

// place is where a name led when it was checked. Like a grant's, its paths are
// absolute and clean, with forward slashes and no links.
type place struct {
	path string
	// granted is the outermost granted folder that contains path.
	granted string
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

func (fsys *FS) admit(kind, name, path string, unresolved error) (place, error) {
	if fsys.isClosed() {
		return place{}, fs.ErrClosed
	}
	for _, folder := range fsys.folders[kind] {
		if unresolved == nil && inside(path, folder) {
			return place{path: path, granted: folder}, nil
		}
	}
	// The grant may allow the name all the same: a described one follows no
	// links, and a live one follows a last link that stands for itself here.
	parent, _ := split(path)
	for _, asked := range []string{name, path, parent} {
		if err := fsys.grant.Check(kind, asked); err != nil {
			return place{}, denial(err.Error())
		}
		if unresolved != nil {
			return place{}, denial(unresolved.Error())
		}
	}
	return place{}, errSwapped
}

// reach opens a folder inside the grant, and returns the place's name in it.
// Whatever that name has become, os.Root stays below the folder.
func (p place) reach() (*os.Root, string, error) {
	folder, name := split(p.path)
	if p.path == p.granted {
		folder, name = p.path, "."
	}
	root, err := openFolder(folder)
	return root, name, err
}

func followLinks(name string) (string, error) {
	onDisk := selector.Resolver{Live: true}
	resource, err := onDisk.Query(selector.Path, name)
	return resource.String(), err
}

// inside reports whether path is folder or lies below it.
func inside(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, folder)
	return ok && (rest == "" || rest[0] == '/' || strings.HasSuffix(folder, "/"))
}

func split(path string) (folder, name string) {
	return filepath.ToSlash(filepath.Dir(path)), filepath.Base(path)
}

func volumeRoot(path string) string {
	return path[:len(filepath.VolumeName(path))] + "/"
}
