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

// kindOf returns a file's type, such as S_IFDIR, or zero.
func kindOf(fd int) uint32 {
	var stat unix.Stat_t
	_ = unix.Fstat(fd, &stat)
	return stat.Mode & unix.S_IFMT
}

func isDir(fd int) bool { return kindOf(fd) == unix.S_IFDIR }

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

// CloseAll closes each descriptor.
func CloseAll(fds []int) {
	for _, fd := range fds {
		_ = unix.Close(fd)
	}
}

// ByDescriptor names an open file of this process. The name has none of the
// characters that mount options give a meaning.
func ByDescriptor(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }
