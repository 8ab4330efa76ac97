//go:build linux && (amd64 || arm64)

package sandbox

import (
	"sync"

	"golang.org/x/sys/unix"
)

// turns order the calls of one sandbox. Those that change nothing run side by side, and the others one at a time.
// While the gate makes a change nothing else runs, so no path that a call has resolved goes stale by the sandbox's own doing.
type turns struct {
	changing sync.Mutex
	looking  sync.RWMutex
}

func (t *turns) take(changesNothing bool) {
	if changesNothing {
		lockSoon(t.looking.TryRLock, t.looking.RLock)
	} else {
		lockSoon(t.changing.TryLock, t.changing.Lock)
	}
}

func (t *turns) end(changesNothing bool) {
	if changesNothing {
		t.looking.RUnlock()
	} else {
		t.changing.Unlock()
	}
}

// alone is for a call that has the turn to change something.
func (t *turns) alone(do func()) {
	lockSoon(t.looking.TryLock, t.looking.Lock)
	defer t.looking.Unlock()
	do()
}

// changesNothing reports whether a call only reads a file, looks at one or runs one.
func (c *call) changesNothing() bool {
	switch number, args := newestForm(c); number {
	case unix.SYS_OPENAT:
		return args[2]&(changing|temporary) == 0
	case unix.SYS_NEWFSTATAT, unix.SYS_STATX, unix.SYS_FACCESSAT, unix.SYS_FACCESSAT2, unix.SYS_READLINKAT, unix.SYS_CHDIR, unix.SYS_EXECVE:
		return true
	}
	return false
}

// lockSoon spins for about as long as a call takes, before it sleeps. When a goroutine that is
// locked to its thread sleeps, Go hands its work to another thread, which takes as long as several calls.
func lockSoon(try func() bool, wait func()) {
	const tries = 64
	for range tries {
		if try() {
			return
		}
		_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
	}
	wait()
}
