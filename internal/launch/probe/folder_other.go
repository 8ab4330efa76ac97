//go:build !linux

package probe

import (
	"errors"
	"os"
)

// newFolder is never reached here, as there is no sandbox to probe.
func newFolder(string) (*os.File, error) { return nil, errors.ErrUnsupported }
