//go:build linux && (amd64 || arm64)

package sandbox

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/sandbox/shim"
)

// The host is under none of the sandbox's rules. This file holds what it opens for reading to them.

// checkReadable returns the error that the kernel would give the caller.
func (s *supervisor) checkReadable(o opening, f file) error {
	isFolder, isDevice := f.kind() == unix.S_IFDIR, f.kind() == unix.S_IFCHR || f.kind() == unix.S_IFBLK
	switch {
	case o.flags&unix.O_DIRECTORY != 0 && !isFolder:
		return unix.ENOTDIR
	case f.kind() == unix.S_IFLNK:
		return unix.ELOOP
	case o.flags&unix.O_CREAT != 0 && isFolder:
		return unix.EISDIR
	case f.held != none:
		return checkHeld(o.call, f)
	case s.tier == Namespaces && isInProc(f.path):
		return s.checkInProc(o.call, f)
	case slices.Contains(machineFiles, f.path):
		return nil
	case isInProc(f.path):
		return s.checkInHostsProc(o.call, f)
	case s.tier == Namespaces: // it has a mount only for what it may read, and those of its grants open no device
		return nil
	case isDevice && s.rights[f.path]&shim.Device != 0:
		return nil
	case !isDevice && (s.isInPrivateFolder(f.path) || s.reads(f.path, isFolder)):
		return nil
	}
	return checkStream(o.call, f)
}

// checkHeld lets the caller open again what it has open for reading.
func checkHeld(c *call, f file) error {
	flags, err := c.flagsOf(f)
	if err != nil || flags&unix.O_PATH != 0 || flags&unix.O_ACCMODE != unix.O_RDONLY && flags&unix.O_ACCMODE != unix.O_RDWR || f.kind() == unix.S_IFDIR {
		return unix.EACCES
	}
	return nil
}

// checkStream lets the caller open its standard input, by whatever name.
func checkStream(c *call, f file) error {
	input, err := heldFile(c, 0)
	defer input.close()
	if err != nil || identityOf(&input.stat) != identityOf(&f.stat) {
		return unix.EACCES
	}
	return checkHeld(c, input)
}

// publicFiles are what one process may read of another. The host could open more, also of the sandbox's own stages.
var publicFiles = []string{"stat", "statm", "status", "cmdline", "comm", "cgroup", "limits", "children", "oom_score", "oom_score_adj", "loginuid"}

// checkInProc keeps back what /proc would tell the host, and not the caller.
func (v *view) checkInProc(c *call, f file) error {
	first, _, _ := strings.Cut(strings.TrimPrefix(f.path, "/proc/"), "/")
	switch {
	case first == "1" || first == "sysvipc" || pathname.Within(f.path, "/proc/sys/net"):
		return unix.ENOENT
	case strings.Trim(first, "0123456789") != "" || v.isOwnProcess(c, f.path):
		return nil
	case f.kind() == unix.S_IFDIR || slices.Contains(publicFiles, path.Base(f.path)):
		return nil
	}
	return unix.EACCES
}

// The landlock tier has the host's /proc, which tells of every process, mount and connection. Browsers and runtimes need only these.
// No grant can give /sys, so its top is listed too: that has the same names on every machine.
var (
	machineFiles = []string{"/sys", "/proc", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/loadavg", "/proc/uptime", "/proc/sys/fs/inotify/max_user_watches"}
	ownFiles     = []string{"stat", "statm", "status", "cmdline", "comm", "limits", "maps", "auxv", "task", "fd"}
)

func (v *view) checkInHostsProc(c *call, f file) error {
	names := strings.Split(f.path, "/")[2:] // the process, and then its file or "task", a thread and its file
	if len(names) == 4 && names[1] == "task" {
		names = names[2:]
	}
	if len(names) == 2 && slices.Contains(ownFiles, names[1]) && v.isOwnProcess(c, f.path) {
		return nil
	}
	return unix.EACCES
}

// openTerminal opens the caller's /dev/tty, which need not be the host's.
func (s *supervisor) openTerminal(o opening) (int, error) {
	device := terminalOf(o.proc("stat"))
	if device == 0 {
		return 0, unix.ENXIO
	}
	if s.terminal && device == terminalOf("/proc/self/stat") {
		return unix.Open("/dev/tty", o.flags&^unix.O_CREAT|unix.O_CLOEXEC, 0)
	}
	for stream := range int32(3) {
		f, err := heldFile(o.call, stream)
		if err == nil && f.kind() == unix.S_IFCHR && f.stat.Rdev == device && checkHeld(o.call, f) == nil {
			defer f.close()
			return reopen(f.fd, o.flags)
		}
		f.close()
	}
	return 0, unix.ENXIO
}
