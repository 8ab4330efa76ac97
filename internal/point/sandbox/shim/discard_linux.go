//go:build linux && (amd64 || arm64)

package shim

import (
	"errors"
	"io"
	"strconv"

	"golang.org/x/sys/unix"
)

// OpDiscard is the step that puts a copy, which ends with the sandbox, in the place of a writable path.
const OpDiscard = "throw away the writes to"

// layers holds the changes, in the sandbox's own memory. No rule lets it be opened.
const layers = PrivateRoot + "/changes/"

// mountCopy shows a host's path as writable, and keeps every change from the host.
func (r root) mountCopy(mount Rule, number int) error {
	source, err := OpenPath(unix.AT_FDCWD, mount.Path, 0)
	if mount.Optional && IsMissing(err) {
		return nil
	} else if err != nil {
		return failed(OpOpen, mount.Path, err)
	}
	defer unix.Close(source)
	var stat unix.Stat_t
	if err := unix.Fstat(source, &stat); err != nil {
		return failed(OpOpen, mount.Path, err)
	}
	var tree int
	switch layer := layers + strconv.Itoa(number); {
	case isDir(source) && mount.Access&File != 0:
		return nil
	case isDir(source):
		tree, err = r.overlay(source, layer, stat.Mode&0o777)
	case kindOf(source) == unix.S_IFREG:
		tree, err = r.copyFile(source, layer, stat.Mode&0o777)
	default:
		err = unix.ENOTSUP
	}
	if err != nil {
		if inner, ok := errors.AsType[*Failure](err); ok {
			err = inner.Errno
		}
		return failed(OpDiscard, mount.Path, err)
	}
	defer unix.Close(tree)
	return failed(OpMount, mount.Path, r.attach(tree, mount.Path))
}

// overlay returns a detached mount that reads a folder, and writes to layer.
func (r root) overlay(folder int, layer string, mode uint32) (int, error) {
	err := errors.Join(r.link(Link{Path: layer + "/upper"}), r.link(Link{Path: layer + "/work"}))
	if err == nil {
		err = unix.Fchmodat(r.fd, layer[1:]+"/upper", mode, 0)
	}
	if err != nil {
		return -1, err
	}
	above := ByDescriptor(r.fd) + layer
	return newFileSystem("overlay", unix.MOUNT_ATTR_NODEV,
		"lowerdir="+ByDescriptor(folder), "upperdir="+above+"/upper", "workdir="+above+"/work", "userxattr")
}

// copyFile returns a detached mount of a copy of one file.
func (r root) copyFile(file int, layer string, mode uint32) (int, error) {
	if err := r.link(Link{Path: layer}); err != nil {
		return -1, err
	}
	from, err := unix.Open(ByDescriptor(file), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	defer unix.Close(from)
	to, err := unix.Openat(r.fd, layer[1:]+"/file", unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, mode)
	if err != nil {
		return -1, err
	}
	defer unix.Close(to)
	if _, err := io.Copy(descriptor(to), descriptor(from)); err != nil {
		return -1, err
	}
	return cloneTree(to, Write)
}
