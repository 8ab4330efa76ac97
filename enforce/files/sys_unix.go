//go:build unix

package files

import (
	"io/fs"
	"time"

	"golang.org/x/sys/unix"
)

// neverBlock makes it harmless to open a FIFO or a terminal that was swapped in.
// It changes nothing for a regular file.
const neverBlock = unix.O_NONBLOCK | unix.O_NOCTTY

func (e openEntry) setMode(mode fs.FileMode) error { return e.file.Chmod(mode) }

func (e openEntry) setTimes(atime, mtime time.Time) error {
	fd := int(e.file.Fd())
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return err
	}
	return unix.Futimes(fd, []unix.Timeval{timeval(atime, stat.Atim), timeval(mtime, stat.Mtim)})
}

func timeval(t time.Time, unchanged unix.Timespec) unix.Timeval {
	if t.IsZero() {
		t = time.Unix(unchanged.Unix())
	}
	return unix.NsecToTimeval(t.Truncate(time.Microsecond).UnixNano())
}

// rename works on the two folders that were checked, and looks up no path.
func (*FS) rename(from, to movable) error {
	fromFolder, err := from.root.Open(".")
	if err != nil {
		return err
	}
	defer fromFolder.Close()
	toFolder, err := to.root.Open(".")
	if err != nil {
		return err
	}
	defer toFolder.Close()
	return unix.Renameat(int(fromFolder.Fd()), from.name, int(toFolder.Fd()), to.name)
}
