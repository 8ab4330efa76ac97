//go:build linux && (amd64 || arm64)

package sandbox

import (
	"context"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// This file keeps a caller and the thread that answers it on one processor. It is only for speed, so it ignores errors.
//
// The kernel does that for a call and its reply, but not for a descriptor that is handed over in between. There it
// wakes each side on an idle processor, and in a virtual machine that takes longer than all the rest of the call.
//
// A program that the gate starts during a call inherits the binding, so it must be a brief one, as git's queries are.
// Go's own new threads do not, since a locked thread has another make them.

// A seat is the processor to which a locked thread is bound.
type seat struct {
	allowed unix.CPUSet // when it is not bound
	cpu     int         // or none
}

func newSeat() seat {
	s := seat{cpu: none}
	_ = unix.SchedGetaffinity(0, &s.allowed)
	return s
}

// stay binds the thread where it is, unless it is bound already.
func (s *seat) stay() {
	if s.cpu == none {
		var cpu uint32
		_, _, _ = unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&cpu)), 0, 0)
		s.take(int(cpu))
	}
}

// attend binds the thread to the nth of its processors until leave is called, and keeps it from interrupting other
// work there. With one such thread on each processor, a call goes to the thread whose processor the caller has just freed.
func (s *seat) attend(n int) (leave func()) {
	cpu := 0
	for ; n > 0 || !s.allowed.IsSet(cpu); cpu++ {
		if s.allowed.IsSet(cpu) {
			n--
		}
	}
	s.take(cpu)
	if policy, _, _ := unix.RawSyscall(unix.SYS_SCHED_GETSCHEDULER, 0, 0, 0); policy != unix.SCHED_NORMAL {
		return s.leave
	}
	setPolicy(unix.SCHED_BATCH)
	return func() {
		setPolicy(unix.SCHED_NORMAL)
		s.leave()
	}
}

// setPolicy leaves the thread's niceness alone. If the user has raised that meanwhile, a call that restored it would fail.
func setPolicy(policy uintptr) {
	var priority int32
	_, _, _ = unix.RawSyscall(unix.SYS_SCHED_SETSCHEDULER, 0, policy, uintptr(unsafe.Pointer(&priority)))
}

func (s *seat) take(cpu int) {
	s.cpu = cpu
	_ = unix.SchedSetaffinity(0, only(cpu))
}

func (s *seat) leave() {
	if s.cpu != none {
		s.cpu = none
		_ = unix.SchedSetaffinity(0, &s.allowed)
	}
}

// share binds a caller to the seat while do runs. The caller stands still meanwhile, so only another thread could tell.
func (s *seat) share(thread uint32, do func()) {
	var theirs unix.CPUSet
	if s != nil && s.cpu != none && unix.SchedGetaffinity(int(thread), &theirs) == nil && theirs.IsSet(s.cpu) && unix.SchedSetaffinity(int(thread), only(s.cpu)) == nil {
		defer func() { _ = unix.SchedSetaffinity(int(thread), &theirs) }()
	}
	do()
}

// affinityHandler ends all sharing once a thread asks for another's processors, or sets them. A thread that
// copied a bound caller's would stay on one for good.
func (l *listener) affinityHandler() handler {
	return handler{
		calls:  []match{on(unix.SYS_SCHED_GETAFFINITY, isNoneOf(0, 0)), on(unix.SYS_SCHED_SETAFFINITY, isNoneOf(0, 0))},
		inTurn: true, optional: true, isHarmless: true,
		answer: func(_ context.Context, c *call) reply {
			if _, own, _ := l.view.numbers(c); !l.sparesCallers && own != strconv.Itoa(int(int32(c.args[0]))) {
				l.turns.alone(func() { l.sparesCallers = true })
			}
			return goOn
		},
	}
}

func only(cpu int) *unix.CPUSet {
	var set unix.CPUSet
	set.Set(cpu)
	return &set
}
