//go:build linux && (amd64 || arm64)

package sandbox

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/point/sandbox/shim"
)

// This file opens named pipes. That waits for the other end out of turn, since the other end needs the supervisor
// too. An open that blocks could not be called off when its caller dies, so it asks again and again.

func (o opening) openPipe(f file) reply {
	flags, isNamed := o.flags&^unix.O_TRUNC, f.held == none
	switch {
	case flags&unix.O_NONBLOCK != 0 || flags&unix.O_ACCMODE == unix.O_RDWR:
		return o.giveAway(reopen(f.fd, flags))
	case flags&unix.O_ACCMODE == unix.O_RDONLY:
		fd, err := reopen(f.fd, flags|unix.O_NONBLOCK)
		if err != nil {
			return replyOf(err)
		}
		return o.awaitWriter(fd, isNamed)
	}
	pipe, err := unix.FcntlInt(uintptr(f.fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return replyOf(err)
	}
	return reply{needs: os.NewFile(uintptr(pipe), "pipe"), later: func(ctx context.Context) reply {
		var fd int
		o.await(ctx, isNamed, func() bool {
			fd, err = reopen(pipe, flags|unix.O_NONBLOCK)
			return !errors.Is(err, unix.ENXIO)
		})
		if err == nil {
			_ = unix.SetNonblock(fd, false) // it cannot fail on an open pipe
		}
		return o.giveAway(fd, err)
	}}
}

// awaitWriter takes over a pipe that was opened for reading without blocking.
func (o opening) awaitWriter(fd int, isNamed bool) reply {
	if o.flags&unix.O_NONBLOCK != 0 {
		return o.giveAway(fd, nil)
	}
	_ = unix.SetNonblock(fd, false) // it cannot fail on an open pipe
	return reply{needs: os.NewFile(uintptr(fd), "pipe"), later: func(ctx context.Context) reply {
		o.await(ctx, isNamed, func() bool { return hasHadWriter(fd) })
		r, err := o.give(fd)
		if err != nil {
			return replyOf(err)
		}
		return r
	}}
}

// await asks only once about a pipe without a name, to which no other end can come.
func (o opening) await(ctx context.Context, isNamed bool, hasOtherEnd func() bool) {
	const longestPause = 20 * time.Millisecond
	for pause := 100 * time.Microsecond; !hasOtherEnd() && isNamed && ctx.Err() == nil && o.waiting(); pause = min(2*pause, longestPause) {
		time.Sleep(pause)
	}
}

// hasHadWriter reports whether a pipe has been opened for writing, and takes nothing out of it.
func hasHadWriter(reader int) bool {
	var spare [2]int
	if unix.Pipe2(spare[:], unix.O_CLOEXEC) != nil {
		return false
	}
	defer shim.CloseAll(spare[:])
	if n, err := unix.Tee(reader, spare[1], 1, unix.SPLICE_F_NONBLOCK); n > 0 || errors.Is(err, unix.EAGAIN) {
		return true
	}
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(reader), Events: unix.POLLIN}}, 0)
	return ready > 0 // it has hung up
}
