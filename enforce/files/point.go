package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/registry"
	"github.com/skillhold/skillhold/selector"
)

// Point returns the enforcement point "files", which holds filesystem:read and
// filesystem:write. To register it is the host's word that every file tool uses
// an [FS], and that no process runs unconfined beside them.
//
// It accepts only folders, and none that overlaps /proc, /sys or /dev. A missing
// write path counts as a folder, unless its last name has an extension.
func Point() registry.Point {
	return registry.Point{
		Name:     "files",
		Boundary: registry.RPC,
		Holds:    []string{kinds.Read, kinds.Write},
		Basis:    registry.Described,
		Accept:   accept,
	}
}

func accept(_ context.Context, request registry.Request) error {
	for _, resource := range request.Resources {
		if err := checkFolder(request.Kind, resource, request.Live); err != nil {
			return err
		}
	}
	return nil
}

// checkFolder returns why an FS cannot hold a grant on resource, if it cannot.
func checkFolder(kind string, resource selector.Resource, live bool) error {
	if resource.Form() != selector.Closed {
		return errors.New("it names no folder; grant the folders that are needed")
	}
	folder := resource.String()
	for _, tree := range []string{"/proc", "/sys", "/dev"} {
		if pathname.Within(folder, tree) || pathname.Within(tree, folder) {
			return fmt.Errorf("%q overlaps %s, which reaches the host's own memory and devices; grant a narrower folder", folder, tree)
		}
	}
	if !live {
		return nil // a described host has no disk to tell a file from a folder
	}
	switch info, err := os.Stat(folder); {
	case err == nil && !info.IsDir():
		return fmt.Errorf("%q is a single file, and only folders can be held; grant a folder that contains it", folder)
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case kind == kinds.Write && pathname.HasExtension(folder):
		return fmt.Errorf("%q does not exist and looks like a single file; grant its folder, or make it first if it is one", folder)
	}
	return nil
}
