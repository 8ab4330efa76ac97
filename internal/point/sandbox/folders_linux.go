//go:build linux && (amd64 || arm64)

package sandbox

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/point/sandbox/shim"
)

// folders are those that the host makes for one process.
type folders struct {
	private string // in the landlock tier; the other has its own file systems
	placeholders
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

// remove leaves only what the process has written to its paths.
func (f *folders) remove() error {
	f.release()
	if f.private == "" {
		return nil
	}
	return shim.RemoveTree(f.private)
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
