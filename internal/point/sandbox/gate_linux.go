//go:build linux && (amd64 || arm64)

package sandbox

import (
	"golang.org/x/sys/unix"
)

// A Gate judges what a process would change in the writable paths, and makes each change.
//
// A path is the host's, and has no link before its last name. A gate follows none, so one
// that was swapped since it was resolved fails the call. Where a method takes fd, that is a
// descriptor of the file, or -1. Each error wraps the number that the process is to get.
type Gate interface {
	// Inject opens a file for writing, and lends its descriptor to give. For a named pipe that may be opened, it returns ESPIPE.
	Inject(path string, flags int, mode, umask uint32, give func(fd int) error) error
	Mkdir(path string, mode, umask uint32) error
	Mknod(path string, mode, umask uint32) error
	// Make has do add an entry to an open folder.
	Make(path string, do func(folder int, name string) error) error
	Symlink(text, path string) error
	Link(fd int, from, to string) error
	Rename(from, to string, flags uint) error
	Unlink(path string) error
	Rmdir(path string) error

	Truncate(fd int, path string, size int64) error
	Chmod(fd int, path string, mode uint32) error
	Chown(fd int, path string, user, group int) error
	SetTimes(fd int, path string, times []unix.Timespec) error
	SetXattr(fd int, path, name string, value []byte, flags int) error
	RemoveXattr(fd int, path, name string) error

	// Record has do make a writable path that is missing at the start, or a folder above one, so that it can be undone.
	Record(path string, do func() error) error

	// Reading fails for a file that is hidden. It returns text if that is to be read in the file's place.
	Reading(fd int, path string, isFolder bool) (text []byte, err error)
	// IsPlain is true only if Reading would let whatever is at a path be read as it is.
	IsPlain(path string) bool
	// Draft names the file that has what was written to path, if that was held back. Owns knows such a file.
	Draft(path string) (file string, ok bool)
	Owns(fd int) bool
	// HoldsAny is false, at next to no cost, while there is no draft. NewDrafts names those that a folder itself lacks.
	HoldsAny() bool
	NewDrafts(folder string) []string
}

// refusal is a gate's own, unlike an error that the call would have had anyway.
type refusal interface {
	error
	Why() string
}
