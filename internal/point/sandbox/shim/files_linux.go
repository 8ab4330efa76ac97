//go:build linux && (amd64 || arm64)

package shim

import (
	"errors"
	"io"
	"strconv"

	"golang.org/x/sys/unix"
)

// OpenPath opens a path for reference only. It fails with ELOOP if any part of it is a link.
func OpenPath(dir int, path string, flags int) (int, error) {
	return unix.Openat2(dir, path, &unix.OpenHow{
		Flags:   uint64(flags | unix.O_PATH | unix.O_CLOEXEC),
		Resolve: unix.RESOLVE_NO_SYMLINKS,
	})
}

// IsMissing reports whether err says that there is nothing at a path.
func IsMissing(err error) bool { return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) }

func isDir(fd int) bool {
	var stat unix.Stat_t
	return unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR
}

func readFile(path string) (string, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", err
	}
	defer unix.Close(fd)
	data, err := io.ReadAll(descriptor(fd))
	return string(data), err
}

func writeFile(path, data string, flags int) error {
	fd, err := unix.Open(path, flags|unix.O_WRONLY|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	_, err = descriptor(fd).Write([]byte(data))
	return err
}

func readNames(dir int) (names []string, err error) {
	buffer := make([]byte, 8<<10)
	for {
		n, err := unix.ReadDirent(dir, buffer)
		if n <= 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
}

// RemoveTree removes a folder that a skill has filled. It follows no link, and
// opens up folders that were made without the right to list or change them.
func RemoveTree(path string) error { return failed("remove", path, removeAt(unix.AT_FDCWD, path)) }

func removeAt(parent int, name string) error {
	err := unix.Unlinkat(parent, name, 0)
	if errors.Is(err, unix.EISDIR) {
		if err = emptyAt(parent, name); err == nil {
			err = unix.Unlinkat(parent, name, unix.AT_REMOVEDIR)
		}
	}
	if errors.Is(err, unix.ENOENT) {
		return nil
	}
	return err
}

func emptyAt(parent int, name string) error {
	handle, err := OpenPath(parent, name, unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	_ = unix.Chmod("/proc/self/fd/"+strconv.Itoa(handle), 0o700) // if this mattered, the next call fails
	dir, err := unix.Openat(handle, ".", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	_ = unix.Close(handle)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	names, err := readNames(dir)
	for _, name := range names {
		err = errors.Join(err, removeAt(dir, name))
	}
	return err
}
