//go:build unix && !solaris && !aix

package stored

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// TakeTurn waits until no other caller, in any process, is between reading the
// file and replacing it. The turn lasts until done is called or the process ends.
func TakeTurn(name string) (done func(), err error) {
	// The file itself is replaced, so its folder is locked, which also leaves nothing behind.
	folder, err := os.Open(filepath.Dir(name))
	if err != nil {
		return nil, err
	}
	for {
		err = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX)
		if !errors.Is(err, syscall.EINTR) {
			break
		}
	}
	if err != nil {
		return nil, errors.Join(os.NewSyscallError("flock", err), folder.Close())
	}
	return func() { _ = folder.Close() }, nil
}
