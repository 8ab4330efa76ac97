//go:build linux && (amd64 || arm64)

package sandbox

import (
	"bytes"
	"errors"
	"slices"

	"golang.org/x/sys/unix"
)

// A call is a system call that waits for the listener. Its arguments are fixed, but
// another thread can change what they point to: act on the copy, never on the call.
type call struct {
	id     uint64
	pid    uint32 // of the thread, as the host numbers it
	_      uint32
	number uint32
	_      uint32
	_      uint64
	args   [6]uint64 // up to here, the kernel's struct seccomp_notif

	listener   int
	unreadable bool
	// What has been read of the caller is not read again: its status, and the last path and folder.
	statusTable table
	path        known[uint64]
	folder      known[int32]
	// These are of the thread that answers. Either may be nil.
	seat *seat
	kept *keptFiles
}

// known is a text, and where it was found.
type known[T uint64 | int32] struct {
	at   T
	text string
}

// read calls find, unless the text at that place is known.
func (k *known[T]) read(at T, find func(T) (string, error)) (_ string, err error) {
	if k.text == "" || k.at != at {
		k.at = at
		k.text, err = find(at)
	}
	return k.text, err
}

// response is the kernel's struct seccomp_notif_resp.
type response struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

func receive(listener int) (*call, error) {
	c := &call{listener: listener}
	_, err := ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, c)
	return c, err
}

// answer fails only where the caller has died.
func (c *call) answer(with reply) {
	r := response{id: c.id, value: with.value, errno: -int32(with.errno)}
	if with.goesOn {
		r.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	}
	for {
		_, err := ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &r)
		if !errors.Is(err, unix.EINTR) {
			return
		}
	}
}

func (c *call) isAmong(calls []match) bool {
	return slices.ContainsFunc(calls, func(m match) bool { return m.call == c.number && m.holds(c) })
}

// waiting reports whether the caller still lives. If it does, all that was
// read or opened by its pid before now was its own, and no later process's.
func (c *call) waiting() bool {
	for {
		_, err := ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, &c.id)
		if !errors.Is(err, unix.EINTR) {
			return err == nil
		}
	}
}

// read fills buffer from the caller's memory.
func (c *call) read(address uint64, buffer []byte) error {
	if len(buffer) == 0 {
		return nil
	}
	local := []unix.Iovec{{Base: &buffer[0], Len: uint64(len(buffer))}}
	n, err := unix.ProcessVMReadv(int(c.pid), local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(buffer)}}, 0)
	if errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOSYS) { // a container's filter may deny that call
		n, err = c.readThroughProc(address, buffer)
		c.unreadable = errors.Is(err, unix.EACCES) || errors.Is(err, unix.EPERM)
	}
	if err == nil && n < len(buffer) {
		return unix.EFAULT
	}
	return err
}

func (c *call) readThroughProc(address uint64, buffer []byte) (int, error) {
	memory, err := unix.Open(c.proc("mem"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(memory)
	n, err := unix.Pread(memory, buffer, int64(address))
	if err != nil {
		return 0, unix.EFAULT
	}
	return n, nil
}

// text reads a path from the caller's memory.
func (c *call) text(address uint64) (string, error) { return c.path.read(address, c.readText) }

func (c *call) readText(address uint64) (string, error) {
	// No piece crosses the end of a page, after which there may be no memory.
	const page, piece = 4096, 256
	var text string
	var buffer [piece]byte
	for len(text) < unix.PathMax {
		part := buffer[:min(piece, page-address%page)]
		if err := c.read(address, part); err != nil {
			return "", err
		}
		if end := bytes.IndexByte(part, 0); end >= 0 {
			return text + string(part[:end]), nil
		}
		text, address = text+string(part), address+uint64(len(part))
	}
	return "", unix.ENAMETOOLONG
}

// inject gives the caller a copy of one of the host's descriptors, and returns its number
// there. Flags may be O_CLOEXEC.
func (c *call) inject(fd int, flags uint32) (int, error) { return c.injectAt(fd, none, flags) }

// injectAt chooses the number, unless that is none. It closes what the caller had there.
//
// The kernel could send the reply along, and save a step. But if the host were stopped or
// the machine suspended in just that moment, the caller's open would return 0.
func (c *call) injectAt(fd int, number int32, flags uint32) (given int, err error) {
	request := struct { // the kernel's struct seccomp_notif_addfd
		id                               uint64
		how, source, target, targetFlags uint32
	}{id: c.id, source: uint32(fd), targetFlags: flags}
	if number != none {
		request.how, request.target = unix.SECCOMP_ADDFD_FLAG_SETFD, uint32(number)
	}
	c.seat.share(c.pid, func() {
		for err = unix.EINTR; errors.Is(err, unix.EINTR); {
			given, err = ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &request)
		}
	})
	return given, err
}
