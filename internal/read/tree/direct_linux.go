package tree

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"syscall"
)

// These calls bypass os.File, whose bookkeeping would more than double the system
// calls of a search.

func open(path string, flags int) (int, error) {
	for {
		fd, err := syscall.Open(path, flags|syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
		if !errors.Is(err, syscall.EINTR) {
			return fd, err
		}
	}
}

// The layout of a linux_dirent64, which is the same on every architecture.
const (
	direntNext   = 8
	direntLength = 16
	direntType   = 18
	direntName   = 19
)

func listDirect(entries []Entry, dir string, wanted func(string) bool, scratch []byte) ([]Entry, error) {
	fd, err := open(dir, syscall.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer syscall.Close(fd)
	// ext4 gives the last entry the greatest offset there is, which saves asking again.
	for next := uint64(0); next != math.MaxInt64; {
		n, err := syscall.Getdents(fd, scratch)
		if errors.Is(err, syscall.EINTR) {
			continue
		}
		if err != nil || n == 0 {
			return entries, err
		}
		for records := scratch[:n]; len(records) > 0; {
			record := records[:binary.NativeEndian.Uint16(records[direntLength:])]
			records, next = records[len(record):], binary.NativeEndian.Uint64(record[direntNext:])
			name, _, _ := bytes.Cut(record[direntName:], []byte{0})
			if string(name) == "." || string(name) == ".." {
				continue
			}
			kind, known := typeOf(record[direntType])
			if !known {
				info, err := os.Lstat(dir + "/" + string(name))
				if err != nil {
					return nil, err
				}
				kind = info.Mode().Type()
			}
			entries = appendWanted(entries, string(name), kind, wanted)
		}
	}
	return entries, nil
}

// typeOf knows the usual types. Some file systems give none in a listing.
func typeOf(direntType byte) (kind fs.FileMode, known bool) {
	switch direntType {
	case syscall.DT_REG:
		return 0, true
	case syscall.DT_DIR:
		return fs.ModeDir, true
	case syscall.DT_LNK:
		return fs.ModeSymlink, true
	}
	return 0, false
}

// openDirect does not wait, even if the file has just been replaced by a pipe.
func openDirect(path string) (io.ReadCloser, error) {
	fd, err := open(path, syscall.O_NONBLOCK|syscall.O_NOCTTY)
	return descriptor(fd), err
}

type descriptor int

func (d descriptor) Read(p []byte) (int, error) {
	for {
		switch n, err := syscall.Read(int(d), p); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return 0, err
		case n == 0:
			return 0, io.EOF
		default:
			return n, nil
		}
	}
}

func (d descriptor) Close() error { return syscall.Close(int(d)) }
