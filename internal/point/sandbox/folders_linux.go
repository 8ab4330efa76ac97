//go:build linux && (amd64 || arm64)

package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/point/sandbox/shim"
)

// folders are those that the host makes for one process.
type folders struct {
	private string   // in the landlock tier; the other has its own file systems
	made    []string // writable paths that were missing, parents first
}

func (f *folders) makePrivate(root string) error {
	root, _, err := Resolve(root)
	if err == nil {
		f.private, err = os.MkdirTemp(root, "skillhold-")
	}
	if err == nil {
		err = errors.Join(os.Mkdir(f.private+shim.HomeDir, 0o700), os.Mkdir(f.private+shim.TempDir, 0o700))
	}
	if err != nil {
		return fmt.Errorf("make the private HOME and TMPDIR: %w; set TMPDIR to a writable folder", err)
	}
	return nil
}

func (f *folders) removePrivate() error {
	if f.private == "" {
		return nil
	}
	return shim.RemoveTree(f.private)
}

// ensure makes name and its parents, where they are missing, and follows no link on the way.
func (f *folders) ensure(name string) error {
	fd, err := shim.OpenPath(unix.AT_FDCWD, name, 0)
	if err == nil {
		return unix.Close(fd)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return explainOpen(name, err)
	}
	if err := f.ensure(path.Dir(name)); err != nil {
		return err
	}
	err = inParent(name, func(dir int, base string) error { return unix.Mkdirat(dir, base, 0o777) })
	if err == nil {
		f.made = append(f.made, name)
	} else if !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("make the writable folder %q: %w", name, err)
	}
	return nil
}

// undo removes all that a failed start made. A folder that someone has put to use stays.
func (f *folders) undo() error {
	for _, name := range slices.Backward(f.made) {
		_ = inParent(name, func(dir int, base string) error { return unix.Unlinkat(dir, base, unix.AT_REMOVEDIR) })
	}
	return f.removePrivate()
}

func inParent(name string, do func(dir int, base string) error) error {
	dir, err := shim.OpenPath(unix.AT_FDCWD, path.Dir(name), unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	return do(dir, path.Base(name))
}

func explainOpen(name string, err error) error {
	switch {
	case errors.Is(err, unix.ELOOP):
		return fmt.Errorf("%q has been replaced by a link since the skill was loaded, or lies below one; load the skill again", name)
	case errors.Is(err, unix.EACCES) && os.Geteuid() == 0:
		return fmt.Errorf("open %q: %w; in the sandbox root has no capabilities, so it needs permission like any user", name, err)
	}
	return fmt.Errorf("open %q: %w", name, err)
}
