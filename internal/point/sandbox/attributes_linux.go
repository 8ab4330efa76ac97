//go:build linux && (amd64 || arm64)

package sandbox

import (
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/sandbox/shim"
)

// attributes changes modes, owners and times for a process in the landlock tier.
// Landlock does not see those calls, so the kernel would make them on any file.
//
// The host opens the file once, checks where that descriptor is, and changes that
// descriptor. A path that is swapped, or a link that is planted, can change which
// file is opened, but not get one past the check. Nor can the process move a file
// into or out of the writable trees.
type attributes struct {
	writable []string
}

// A change is one call, taken apart.
type change struct {
	dir   int32  // a descriptor of the caller's, or AT_FDCWD
	path  uint64 // in the caller's memory; zero where the call is about dir itself
	flags uint64
	apply edit
}

// An edit reads what else it needs from the caller, and changes the host's descriptor.
type edit func(c *call, fd int) error

// changes takes each call apart by its arguments.
func changes() map[uint32]func(a [6]uint64) change {
	all := map[uint32]func(a [6]uint64) change{
		unix.SYS_FCHMOD:    func(a [6]uint64) change { return change{int32(a[0]), 0, 0, setMode(a[1])} },
		unix.SYS_FCHMODAT:  func(a [6]uint64) change { return change{int32(a[0]), a[1], 0, setMode(a[2])} },
		unix.SYS_FCHMODAT2: func(a [6]uint64) change { return change{int32(a[0]), a[1], a[3], setMode(a[2])} },
		unix.SYS_FCHOWN:    func(a [6]uint64) change { return change{int32(a[0]), 0, 0, setOwner(a[1], a[2])} },
		unix.SYS_FCHOWNAT:  func(a [6]uint64) change { return change{int32(a[0]), a[1], a[4], setOwner(a[2], a[3])} },
		unix.SYS_UTIMENSAT: func(a [6]uint64) change { return change{int32(a[0]), a[1], a[3], setTimes(a[2], nanoseconds)} },
	}
	maps.Copy(all, legacyChanges())
	return all
}

// writableTrees lists where the plan lets the process write.
func writableTrees(plan *shim.Plan) []string {
	trees := []string{plan.Private + shim.HomeDir, plan.Private + shim.TempDir}
	for _, rule := range plan.Rules {
		if rule.Access&Write != 0 {
			trees = append(trees, rule.Path)
		}
	}
	return trees
}

func (a attributes) handler() handler {
	all := changes()
	h := handler{optional: true}
	for _, number := range slices.Sorted(maps.Keys(all)) {
		h.calls = append(h.calls, on(number))
	}
	h.answer = func(_ context.Context, c *call) reply {
		return replyOf(unprivileged(func() error { return a.carryOut(c, all[c.number](c.args)) }))
	}
	return h
}

func (a attributes) carryOut(c *call, ch change) error {
	fd, err := ch.open(c)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	// The kernel gives the name of a removed file with a suffix, which leaves it in its tree.
	place, err := os.Readlink(shim.ByDescriptor(fd))
	switch {
	case err != nil:
		return err
	case !slices.ContainsFunc(a.writable, func(tree string) bool { return pathname.Within(place, tree) }):
		return unix.EPERM
	case !c.waiting():
		return unix.ESRCH
	}
	return ch.apply(c, fd)
}

// open finds the file as the caller would, and opens it for reference only.
func (ch change) open(c *call) (int, error) {
	flags := uint32(ch.flags)
	if flags&^(unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH) != 0 {
		return 0, unix.EINVAL
	}
	if ch.path == 0 {
		return openDescriptor(c, ch.dir)
	}
	name, err := c.text(ch.path)
	if err != nil {
		return 0, err
	}
	if name == "" && flags&unix.AT_EMPTY_PATH == 0 {
		return 0, unix.ENOENT
	}
	dir, name := fromDescriptor(ch.dir, name)
	base := unix.AT_FDCWD
	switch {
	case strings.HasPrefix(name, "/"):
	case dir == unix.AT_FDCWD:
		base, err = unix.Open(c.proc("cwd"), unix.O_PATH|unix.O_CLOEXEC, 0)
	default:
		base, err = openDescriptor(c, dir)
	}
	if err != nil || name == "" {
		return base, err
	}
	defer unix.Close(base)
	// Any other link in /proc would be to a file of the host's, not the caller's.
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS}
	if flags&unix.AT_SYMLINK_NOFOLLOW != 0 {
		how.Flags |= unix.O_NOFOLLOW
	}
	return unix.Openat2(base, name, &how)
}

// fromDescriptor turns /proc/self/fd/N/rest into N and rest. That is how a C library changes a file without following a link.
func fromDescriptor(dir int32, name string) (int32, string) {
	for _, prefix := range []string{"/proc/self/fd/", "/proc/thread-self/fd/", "/dev/fd/"} {
		after, ok := strings.CutPrefix(name, prefix)
		digits, rest, _ := strings.Cut(after, "/")
		if fd, err := strconv.ParseUint(digits, 10, 31); ok && err == nil {
			return int32(fd), strings.TrimLeft(rest, "/")
		}
	}
	return dir, name
}

func openDescriptor(c *call, number int32) (int, error) {
	fd, err := unix.Open(c.descriptor(number), unix.O_PATH|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ENOENT) {
		return 0, unix.EBADF
	}
	return fd, err
}

// setMode never sees a setuid mode, which the filter refuses first.
func setMode(mode uint64) edit {
	return func(_ *call, fd int) error {
		var stat unix.Stat_t
		if err := unix.Fstat(fd, &stat); err != nil {
			return err
		}
		if stat.Mode&unix.S_IFMT == unix.S_IFLNK {
			return unix.EOPNOTSUPP
		}
		if mode&unix.S_ISGID != 0 && !keepsSetgid(&stat) {
			return unix.EPERM
		}
		return unix.Chmod(shim.ByDescriptor(fd), uint32(mode)&0o3777)
	}
}

func setOwner(user, group uint64) edit {
	return func(_ *call, fd int) error {
		return unix.Fchownat(fd, "", int(int32(user)), int(int32(group)), unix.AT_EMPTY_PATH)
	}
}

// The nanoseconds in the fraction of a time, of which whole seconds have none.
const (
	nanoseconds  = 1
	microseconds = 1000
	seconds      = 0
)

// setTimes takes the address of two times, or zero for now.
func setTimes(address uint64, fraction int64) edit {
	return func(c *call, fd int) error {
		if address == 0 {
			return unix.UtimesNanoAt(fd, "", nil, unix.AT_EMPTY_PATH)
		}
		raw := make([]byte, 32)
		if fraction == seconds {
			raw = raw[:16]
		}
		if err := c.read(address, raw); err != nil {
			return err
		}
		if !c.waiting() { // or the times could come from the memory of another process
			return unix.ESRCH
		}
		word := func(i int) int64 { return int64(binary.NativeEndian.Uint64(raw[8*i:])) }
		times := []unix.Timespec{{Sec: word(0)}, {Sec: word(1)}}
		if fraction != seconds {
			times = []unix.Timespec{{Sec: word(0), Nsec: word(1) * fraction}, {Sec: word(2), Nsec: word(3) * fraction}}
		}
		return unix.UtimesNanoAt(fd, "", times, unix.AT_EMPTY_PATH)
	}
}

// unprivileged runs do with the caller's rights: the host's user, and none of the
// capabilities that a host under root has. Those belong to each thread.
func unprivileged(do func() error) error {
	runtime.LockOSThread()
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	if err := unix.Capget(&header, &held[0]); err != nil {
		return err
	}
	lowered := held
	lowered[0].Effective, lowered[1].Effective = 0, 0
	if err := unix.Capset(&header, &lowered[0]); err != nil {
		return err
	}
	err := do()
	if unix.Capset(&header, &held[0]) == nil { // a thread that stays locked ends with its goroutine
		runtime.UnlockOSThread()
	}
	return err
}
