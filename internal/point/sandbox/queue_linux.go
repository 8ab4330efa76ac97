//go:build linux && (amd64 || arm64)

package sandbox

import (
	"errors"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// A queue gives a listener's calls to the threads that answer them.
type queue struct {
	fd int
	// waiters has the number of each thread that may wait for a call.
	waiters map[int]bool
	joining sync.Mutex

	// crowding rises with each call that changes nothing and has another caller than the last, and sinks with any other.
	crowding   atomic.Int32
	lastCaller atomic.Uint32
	// crowdedUntil is a while after crowding last reached its bound, in nanoseconds since began.
	crowdedUntil atomic.Int64
	began        time.Time
}

const (
	maxCrowding = 64
	// A queue counts as crowded for this long, which bridges the pauses of a parallel build.
	crowdedFor = 100 * time.Millisecond
)

func newQueue(fd int) *queue { return &queue{fd: fd, waiters: map[int]bool{}, began: time.Now()} }

// wakeInPlace has a call and its reply wake the other side on the same processor, or not. Before Linux 6.6 it fails, and calls are only slower.
func (q *queue) wakeInPlace(isOn bool) {
	flags := 0
	if isOn {
		flags = unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP
	}
	_ = unix.IoctlSetInt(q.fd, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, flags)
}

// join lets the calling thread, which is locked, wait for calls until it leaves.
func (q *queue) join() (leave func()) {
	var waking, before unix.Sigset_t
	waking.Val[0] = 1 << (unix.SIGURG - 1)
	_ = unix.PthreadSigmask(unix.SIG_UNBLOCK, &waking, &before) // the host may have been started with it blocked
	thread := unix.Gettid()
	q.joining.Lock()
	defer q.joining.Unlock()
	q.waiters[thread] = true
	return func() {
		q.joining.Lock()
		defer q.joining.Unlock()
		delete(q.waiters, thread)
		_ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil)
	}
}

// next waits for a call, and returns nil once none will come any more. To poll first would cost a sixth more.
func (q *queue) next() *call {
	for {
		c, err := receive(q.fd)
		switch {
		case err == nil:
			return c
		case errors.Is(err, unix.EINTR):
		case !errors.Is(err, unix.ENOENT) || q.hasNoProcess(): // or else a caller was interrupted
			return nil
		}
	}
}

func (q *queue) hasNoProcess() bool {
	state := []unix.PollFd{{Fd: int32(q.fd)}}
	_, _ = unix.Poll(state, 0) // if a signal interrupts it, next asks again
	return state[0].Revents&unix.POLLHUP != 0
}

// withdraw closes the listener, and makes each thread stop waiting. While a process lives, or before Linux 6.11,
// only a signal wakes such a thread, and the kernel then starts its wait anew. By then, the number is that of a useless file.
func (q *queue) withdraw(useless int) {
	_ = unix.Dup3(useless, q.fd, unix.O_CLOEXEC) // it cannot fail on two open descriptors
	if signal.Ignored(unix.SIGURG) {             // Go itself sends this one, which does nothing
		signal.Notify(make(chan os.Signal, 1), unix.SIGURG)
	}
	q.joining.Lock()
	defer q.joining.Unlock()
	for thread := range q.waiters {
		_ = unix.Tgkill(unix.Getpid(), thread, unix.SIGURG)
	}
}

// count notes a call, and reports whether its thread made the one before. Threads may miss each other's counts.
func (q *queue) count(c *call) (isAgain bool) {
	isAgain = q.lastCaller.Swap(c.pid) == c.pid
	crowding := max(q.crowding.Load()-1, 0)
	if !isAgain && c.changesNothing() {
		crowding += 4
	}
	if crowding >= maxCrowding {
		crowding = 0
		q.crowdedUntil.Store(int64(time.Since(q.began) + crowdedFor))
	}
	q.crowding.Store(crowding)
	return isAgain
}

func (q *queue) endCrowding() {
	q.crowding.Store(0)
	q.crowdedUntil.Store(0)
}

func (q *queue) isCrowded() bool { return int64(time.Since(q.began)) < q.crowdedUntil.Load() }
