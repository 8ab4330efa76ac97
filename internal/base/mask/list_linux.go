package mask

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"unsafe"

	"golang.org/x/sys/unix"
)

// openFolder is a descriptor, so that no link that is swapped in is followed.
type openFolder int

const noFolder openFolder = unix.AT_FDCWD

func (f openFolder) open(name string) (openFolder, error) {
	for {
		fd, err := unix.Openat(int(f), name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if !errors.Is(err, unix.EINTR) {
			return openFolder(fd), err
		}
	}
}

func (f openFolder) close() { _ = unix.Close(int(f)) }

// lister reads folders as find(1) does. Package os would add several system
// calls for each folder, and sort.
type lister struct{ buffer []byte }

func (l *lister) list(f openFolder, visit func(name string, kind fs.FileMode)) error {
	const (
		lengthAt = unsafe.Offsetof(unix.Dirent{}.Reclen)
		typeAt   = unsafe.Offsetof(unix.Dirent{}.Type)
		nameAt   = unsafe.Offsetof(unix.Dirent{}.Name)
	)
	if l.buffer == nil {
		l.buffer = make([]byte, 64<<10)
	}
	for {
		n, err := unix.Getdents(int(f), l.buffer)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if n <= 0 {
			return err
		}
		for records := l.buffer[:n]; len(records) > 0; {
			record := records[:binary.NativeEndian.Uint16(records[lengthAt:])]
			records = records[len(record):]
			name := string(record[nameAt:][:bytes.IndexByte(record[nameAt:], 0)])
			if name == "." || name == ".." {
				continue
			}
			kind, err := f.typeOf(name, record[typeAt])
			if err == nil {
				visit(name, kind)
			} else if !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
}

func (f openFolder) typeOf(name string, listed byte) (fs.FileMode, error) {
	if listed == unix.DT_UNKNOWN { // some file systems do not say
		var stat unix.Stat_t
		if err := unix.Fstatat(int(f), name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
			return 0, err
		}
		listed = byte(stat.Mode & unix.S_IFMT >> 12)
	}
	switch listed {
	case unix.DT_REG:
		return 0, nil
	case unix.DT_DIR:
		return fs.ModeDir, nil
	case unix.DT_LNK:
		return fs.ModeSymlink, nil
	}
	return fs.ModeIrregular, nil
}
