package files

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/skillhold/skillhold/internal/base/pathname"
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
	for _, folder := range fsys.folders[kind] {
		if unresolved == nil && pathname.Within(path, folder) {
			return place{path: path, granted: folder}, nil
		}
	}
	return place{}, fsys.deny(kind, name)
}

// deny words a denial from the name and the grant alone. Grant.Check says where a
// name's links lead, which would let a caller read every link on the machine.
func (fsys *FS) deny(kind, name string) error {
	folders := fsys.folders[kind]
	written, err := new(selector.Resolver).Query(selector.Path, name)
	if err != nil || len(folders) == 0 {
		if err := fsys.grant.Check(kind, name); err != nil { // it has no link to follow
			return denial(err.Error())
		}
	}
	var why string
	if slices.ContainsFunc(folders, func(folder string) bool { return pathname.Within(written.String(), folder) }) {
		why = "it cannot be followed to a place inside the grant, as with a link that leads out; "
	}
	return denial(fmt.Sprintf("%q is not granted: %s%s is granted only for %s", kind+":"+name, why, kind, listFolders(folders)))
}

func listFolders(folders []string) string {
	const most = 12
	var names []string
	for _, folder := range folders {
		if len(names) == most {
			return strings.Join(names, ", ") + " and more"
		}
		names = append(names, strconv.Quote(folder))
	}
	return strings.Join(names, ", ")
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

func split(path string) (folder, name string) {
	return filepath.ToSlash(filepath.Dir(path)), filepath.Base(path)
}

func volumeRoot(path string) string {
	return path[:len(filepath.VolumeName(path))] + "/"
}
