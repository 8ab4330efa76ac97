package files

import (
	"context"
	"errors"
	"fmt"

	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/registry"
	"github.com/skillhold/skillhold/selector"
)

// Point returns the enforcement point "files", which holds filesystem:read and
// filesystem:write. To register it is the host's word that every file tool uses
// an [FS], and that no process runs unconfined beside them.
//
// It accepts folders and single files, but none that overlaps /proc, /sys or /dev.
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
		if err := checkHoldable(resource); err != nil {
			return err
		}
	}
	return nil
}

// checkHoldable returns why an FS cannot hold a grant on resource, if it cannot.
func checkHoldable(resource selector.Resource) error {
	if resource.Form() != selector.Closed {
		return errors.New("it names no folder; grant the folders that are needed")
	}
	folder := resource.String()
	for _, tree := range []string{"/proc", "/sys", "/dev"} {
		if pathname.Within(folder, tree) || pathname.Within(tree, folder) {
			return fmt.Errorf("%q overlaps %s, which reaches the host's own memory and devices; grant a narrower folder", folder, tree)
		}
	}
	return nil
}
