//go:build linux && (amd64 || arm64)

package sandbox

import (
	"bytes"
	"errors"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/base/pathname"
)

// This file reads what the host's /proc says of a caller.

// proc returns the path of one of the caller's files in /proc, such as "cwd".
func (c *call) proc(name string) string { return "/proc/" + strconv.Itoa(int(c.pid)) + "/" + name }

// descriptor returns the path of one of the caller's descriptors.
func (c *call) descriptor(fd int32) string { return c.proc("fd/" + strconv.Itoa(int(fd))) }

// keptFiles are files of /proc that one thread keeps open, since to find one costs more than to read it.
// Such a file tells what is so when it is read, and fails once its thread has gone.
type keptFiles struct{ open map[procFile]int }

type procFile struct {
	thread uint32
	name   string
}

const maxKept = 32

func (k *keptFiles) close() {
	for _, fd := range k.open {
		_ = unix.Close(fd)
	}
	k.open = nil
}

// withProc lets use read one of the caller's files in /proc.
func (c *call) withProc(name string, flags int, use func(fd int) error) error {
	kept, file := c.kept, procFile{c.pid, name}
	if kept == nil {
		kept = &keptFiles{}
		defer kept.close()
	}
	fd, isKept := kept.open[file]
	if isKept && use(fd) == nil {
		return nil
	}
	if isKept || len(kept.open) >= maxKept {
		kept.close()
	}
	fd, err := unix.Open(c.proc(name), flags|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	if kept.open == nil {
		kept.open = map[procFile]int{}
	}
	kept.open[file] = fd
	return use(fd)
}

// absolute puts before a relative name the path of the caller's descriptor, as the caller sees it.
func (c *call) absolute(folder int32, name string) (string, error) {
	if name == "" {
		return "", unix.ENOENT
	} else if name[0] == '/' {
		return name, nil
	}
	start, err := c.folder.read(folder, c.pathOfFolder)
	if err != nil {
		return "", err
	}
	return pathname.Child(start, name), nil
}

func (c *call) pathOfFolder(folder int32) (path string, err error) {
	link := "cwd"
	if folder != unix.AT_FDCWD {
		link = "fd/" + strconv.Itoa(int(folder))
	}
	err = c.withProc(link, unix.O_PATH|unix.O_NOFOLLOW, func(fd int) (err error) {
		path, err = readLinkAt(fd, "")
		return err
	})
	switch {
	case errors.Is(err, unix.ENOENT):
		return "", unix.EBADF
	case err != nil:
		return "", err
	case !strings.HasPrefix(path, "/"): // a pipe has no path
		return "", unix.ENOTDIR
	}
	return path, nil
}

func readLinkAt(folder int, name string) (string, error) {
	var buffer [unix.PathMax]byte
	n, err := unix.Readlinkat(folder, name, buffer[:])
	return string(buffer[:max(n, 0)]), err
}

// ownDescriptors is the host's /proc/self/fd, kept open because most calls go through it.
var ownDescriptors = sync.OnceValue(func() int {
	fd, _ := unix.Open("/proc/self/fd", unix.O_PATH|unix.O_CLOEXEC, 0) // each use then fails
	return fd
})

// ownLink returns what the kernel calls one of the host's open files.
func ownLink(fd int) (string, error) { return readLinkAt(ownDescriptors(), strconv.Itoa(fd)) }

// reopen opens the very file that fd refers to.
func reopen(fd, flags int) (int, error) {
	const onTheWay = unix.O_NOFOLLOW | unix.O_CREAT | unix.O_EXCL
	return unix.Openat(ownDescriptors(), strconv.Itoa(fd), flags&^onTheWay|unix.O_CLOEXEC|unix.O_NOCTTY, 0)
}

// A table is a file of /proc with a "Key:\tvalue" on each line.
type table []byte

func readTable(path string) (table, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	return tableIn(fd)
}

func tableIn(fd int) (table, error) {
	for size := 2 << 10; ; size *= 8 {
		text := make([]byte, size)
		text[0] = '\n'
		n, err := unix.Pread(fd, text[1:], 0)
		if err != nil {
			return nil, err
		} else if 1+n < size {
			return text[:1+n], nil
		}
	}
}

// last returns the last word of a key's line.
func (t table) last(key string) string {
	_, value, _ := bytes.Cut(t, []byte("\n"+key+":"))
	value, _, _ = bytes.Cut(value, []byte("\n"))
	return string(value[bytes.LastIndexByte(value, '\t')+1:])
}

func (t table) number(key string, base int) (uint64, error) {
	n, err := strconv.ParseUint(t.last(key), base, 64)
	if err != nil {
		return 0, unix.EIO
	}
	return n, nil
}

func (c *call) status() (_ table, err error) {
	if c.statusTable == nil {
		err = c.withProc("status", unix.O_RDONLY, func(fd int) (err error) {
			c.statusTable, err = tableIn(fd)
			return err
		})
	}
	return c.statusTable, err
}

func (c *call) umask() (uint32, error) {
	status, err := c.status()
	if err != nil {
		return 0, err
	}
	umask, err := status.number("Umask", 8)
	return uint32(umask), err
}

// numbers returns the caller's process and thread, as the /proc that it sees names them.
func (v *view) numbers(c *call) (process, thread string, err error) {
	if v.enter(c.pid) == nil {
		p, _, errProcess := unix.RawSyscall(unix.SYS_IOCTL, uintptr(v.processes), unix.NS_GET_TGID_IN_PIDNS, uintptr(c.pid))
		t, _, errThread := unix.RawSyscall(unix.SYS_IOCTL, uintptr(v.processes), unix.NS_GET_PID_IN_PIDNS, uintptr(c.pid))
		if errProcess == 0 && errThread == 0 {
			return strconv.Itoa(int(p)), strconv.Itoa(int(t)), nil
		}
	}
	status, err := c.status() // before Linux 6.11, at ten times the cost
	if v.tier == Namespaces {
		return status.last("NStgid"), status.last("NSpid"), err
	}
	return status.last("Tgid"), status.last("Pid"), err
}

// flagsOf returns the flags with which the caller has opened a file that was found by its descriptor.
// It fails if that descriptor is another file's by now.
func (c *call) flagsOf(f file) (int, error) {
	theirs, err := readTable(c.proc("fdinfo/" + strconv.Itoa(int(f.held))))
	if err != nil {
		return 0, unix.EBADF
	}
	ours, err := readTable("/proc/self/fdinfo/" + strconv.Itoa(f.fd))
	if err != nil || ours.last("ino") != theirs.last("ino") || ours.last("mnt_id") != theirs.last("mnt_id") {
		return 0, unix.EBADF
	}
	flags, err := theirs.number("flags", 8)
	return int(flags), err
}

// terminalOf returns the device that controls a process, or zero, given the path of its stat.
func terminalOf(stat string) uint64 {
	text, _ := readTable(stat)
	const position = 4 // after the program's name
	fields := bytes.Fields(text[bytes.LastIndexByte(text, ')')+1:])
	if len(fields) <= position {
		return 0
	}
	device, _ := strconv.ParseUint(string(fields[position]), 10, 32)
	return device
}

// duplicate returns a copy of one of the caller's descriptors.
func (c *call) duplicate(number int32) (int, error) {
	status, err := c.status()
	if err != nil {
		return 0, err
	}
	process, err := status.number("Tgid", 10)
	if err != nil {
		return 0, err
	}
	pidfd, err := unix.PidfdOpen(int(process), 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(pidfd)
	return unix.PidfdGetfd(pidfd, int(number), 0)
}
