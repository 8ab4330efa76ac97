package files

import (
	"io/fs"
	"os"
	"path/filepath"
)

// DirFS returns the tree at the absolute path dir as a read-only io/fs file
// system, which also implements [fs.StatFS] and [fs.ReadLinkFS]. The grant is
// what confines it: as with [os.DirFS], a link may lead out of dir.
func (fsys *FS) DirFS(dir string) fs.FS { return dirFS{fsys, dir} }

type dirFS struct {
	fsys *FS
	dir  string
}

func (d dirFS) Open(name string) (fs.File, error) {
	return inDir(d, "open", name, func(path string) (fs.File, error) { return d.fsys.Open(path) })
}

func (d dirFS) Stat(name string) (fs.FileInfo, error) { return inDir(d, "stat", name, d.fsys.Stat) }

func (d dirFS) Lstat(name string) (fs.FileInfo, error) {
	return inDir(d, "lstat", name, func(path string) (fs.FileInfo, error) {
		info, _, err := d.fsys.LstatIfPossible(path)
		return info, err
	})
}

func (d dirFS) ReadLink(name string) (string, error) {
	return inDir(d, "readlink", name, d.fsys.ReadlinkIfPossible)
}

// inDir calls do with the path of an io/fs name.
func inDir[T any](d dirFS, op, name string, do func(path string) (T, error)) (result T, err error) {
	local, err := filepath.Localize(name)
	if err != nil || d.dir == "" {
		return result, pathError(op, name, fs.ErrInvalid)
	}
	result, err = do(d.dir + string(os.PathSeparator) + local)
	return result, pathError(op, name, err)
}
