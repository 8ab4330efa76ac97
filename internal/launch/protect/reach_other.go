//go:build !linux

package protect

import (
	"errors"
	"io/fs"
)

// No sandbox starts here.

func reach(string, func(handle string) error) error { return errors.ErrUnsupported }

func hasOneName(fs.FileInfo) bool { return false }
