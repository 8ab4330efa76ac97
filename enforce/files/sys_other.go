//go:build !unix

package files

import (
	"io/fs"
	"time"
)

// A folder holds no FIFO here, and os.Root refuses the names of devices.
const neverBlock = 0

// On Windows a file that is open for reading cannot have its attributes set.
// os.Root opens a handle that can, without the race that it has on Unix.

func (e openEntry) setMode(mode fs.FileMode) error { return e.root.Chmod(e.name, mode) }

func (e openEntry) setTimes(atime, mtime time.Time) error {
	return e.root.Chtimes(e.name, atime, mtime)
}

func (fsys *FS) rename(from, to movable) error { return fsys.renameInRoot(from, to) }
