//go:build linux && (amd64 || arm64)

package sandbox

import (
	"context"

	"golang.org/x/sys/unix"
)

// In a shared folder each new folder inherits the setgid bit, and chmod and cp -a pass it
// back to keep it. On a file that bit would lend the user's group, and a filter cannot
// tell a file from a folder. So the host carries out each chmod that has it.

// keepsSetgid reports whether a file may have the setgid bit: it is a folder, and has it already.
func keepsSetgid(stat *unix.Stat_t) bool {
	return stat.Mode&unix.S_IFMT == unix.S_IFDIR && stat.Mode&unix.S_ISGID != 0
}

// setgidHandler is for the namespaces tier. In the other, [attributes] has every chmod.
func setgidHandler() handler {
	h := handler{optional: true, calls: chmodCalls(unix.S_ISGID)}
	h.answer = func(_ context.Context, c *call) reply {
		ch := changes()[c.number](c.args)
		return replyOf(unprivileged(func() error {
			fd, err := ch.openInside(c)
			if err != nil {
				return err
			}
			defer unix.Close(fd)
			if !c.waiting() {
				return unix.ESRCH
			}
			return ch.apply(c, fd)
		}))
	}
	return h
}

// openInside finds the file by its whole name, below the caller's root. The descriptor
// then lies on one of the sandbox's mounts, and a read-only one refuses the change.
func (ch change) openInside(c *call) (_ int, err error) {
	var name string
	if ch.path != 0 {
		if name, err = c.text(ch.path); err != nil {
			return 0, err
		}
	}
	name, ok := c.absolute(fromDescriptor(ch.dir, name))
	if !ok {
		return 0, unix.EBADF
	}
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT | unix.RESOLVE_NO_MAGICLINKS}
	if ch.flags&unix.AT_SYMLINK_NOFOLLOW != 0 {
		how.Flags |= unix.O_NOFOLLOW
	}
	root, err := unix.Open(c.proc("root"), unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(root)
	return unix.Openat2(root, name, &how)
}
