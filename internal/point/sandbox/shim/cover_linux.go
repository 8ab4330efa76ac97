//go:build linux && (amd64 || arm64)

package shim

import (
	"errors"

	"golang.org/x/sys/unix"
)

// What stands in for a hidden path. Nobody in the sandbox can open either, or change its mode.
const (
	blankFile   = PrivateRoot + "/hidden-file"
	blankFolder = PrivateRoot + "/hidden-folder"
)

func (r root) makeBlanks() error {
	return failed("create", PrivateRoot, errors.Join(
		unix.Mknodat(r.bare, blankFile[1:], unix.S_IFREG, 0),
		unix.Mkdirat(r.bare, blankFolder[1:], 0)))
}

// cover makes a path of the new root read-only, or hides it. A missing one needs no cover.
func (r root) cover(rule Rule) error {
	target, err := OpenPath(r.fd, rule.Path[1:], 0)
	if IsMissing(err) {
		return nil
	} else if err != nil {
		return failed(OpOpen, rule.Path, err)
	}
	defer unix.Close(target)
	if rule.Access != Hide {
		return failed(OpMount, rule.Path, mountOver(target, target, Read))
	}
	blank := blankFile
	if isDir(target) {
		blank = blankFolder
	}
	source, err := OpenPath(r.fd, blank[1:], 0)
	if err != nil {
		return failed(OpOpen, blank, err)
	}
	defer unix.Close(source)
	return failed(OpMount, rule.Path, mountOver(source, target, Read))
}

// keepCovered never returns. The kernel drops a cover when the host replaces the file
// under it, as an editor does on saving, and this puts it back. That takes a moment,
// so the host still checks afterwards what may have changed.
func keepCovered(covers []Rule) {
	// A dropped mount shows in the table at once. A file that was renamed takes its cover along, in silence.
	everyMilliseconds := 25 + len(covers)
	table, _ := unix.Open("/proc/self/mountinfo", unix.O_RDONLY|unix.O_CLOEXEC, 0) // poll skips a failed one
	top, _ := OpenPath(unix.AT_FDCWD, "/", 0)
	for {
		for _, rule := range covers {
			if isUncovered(rule.Path) {
				_ = root{fd: top}.cover(rule) // the next round tries again
			}
		}
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(table), Events: unix.POLLPRI}}, everyMilliseconds)
	}
}

func isUncovered(path string) bool {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, 0, &stat)
	return err == nil && stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT == 0
}
