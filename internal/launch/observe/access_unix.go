//go:build unix

package observe

import (
	"errors"

	"golang.org/x/sys/unix"
)

// userMay reports false only where the file's own permissions stand in the host's way too.
func userMay(name string, writes bool) bool {
	mode := uint32(unix.R_OK)
	if writes {
		mode = unix.W_OK
	}
	err := unix.Access(name, mode)
	return !errors.Is(err, unix.EACCES) && !errors.Is(err, unix.EROFS)
}
