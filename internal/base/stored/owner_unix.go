//go:build unix

package stored

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner stops root from taking over a user's file. Nobody else may give a file away.
func keepOwner(draft *os.File, old fs.FileInfo) error {
	stat, ok := old.Sys().(*syscall.Stat_t)
	if !ok || os.Geteuid() != 0 {
		return nil
	}
	return draft.Chown(int(stat.Uid), int(stat.Gid))
}
