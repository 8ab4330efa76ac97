//go:build linux && (amd64 || arm64)

package sandbox

import (
	"context"
	"errors"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/point/sandbox/shim"
)

// A supervisor carries out a process's calls on files, where the kernel's rules are too coarse.
//
// It copies a call's path once, resolves the copy as the process would, and acts on what it
// found. It lets the kernel go on with a call only where no path that a thread could swap in
// would do harm:
//
//   - A change may always go on, since the kernel denies each one in a gated path.
//   - A change of mode, owner, times or attributes never does. Landlock does not see those.
//   - Where files are hidden, an open for reading never does. The kernel must be able to
//     read the whole tree, or no program that is built in it would start.
type supervisor struct {
	*view
	turns    *turns
	gate     Gate          // nil where the kernel makes the changes
	report   func(Attempt) // nil where nothing watches
	hides    bool
	terminal bool  // the process shares the host's
	maxSize  int64 // of a file, or zero
	seeming  seeming
	// madeUp has the files that the namespaces tier has in its root, and the blank ones, for the other.
	madeUp []shim.OwnFile
}

// A duty is one kind of call, in its newest form, and how the supervisor answers it.
type duty struct {
	match
	answer func(*call, arguments) reply
}

// arguments are those of a call's newest form.
type arguments [6]uint64

// name returns the path whose folder is argument i, and whose text is the next.
func (a arguments) name(i int) name { return name{folder: int32(a[i]), address: a[i+1]} }

// here is AT_FDCWD as an argument.
const here = unix.AT_FDCWD & 0xffffffff

// handlers has the attributes apart, since a process that has no gate can do without them.
func (s *supervisor) handlers() []handler {
	attributes := handlerOf(s.attributeDuties())
	attributes.optional = true
	if s.gate == nil {
		sharedMemory := handlerOf(s.withSharedMemory(nil))
		sharedMemory.optional, sharedMemory.isHarmless = true, true
		return []handler{attributes, sharedMemory}
	}
	duties := s.openDuties()
	if len(s.gated) > 0 {
		duties = append(duties, s.entryDuties()...)
	}
	files := handlerOf(s.withSharedMemory(duties))
	if !s.hides { // no read is answered then, so there is no stand-in
		return []handler{attributes, files}
	}
	return []handler{attributes, handlerOf(s.statusDuties()), files}
}

func handlerOf(duties []duty) handler {
	answers := map[uint32]func(*call, arguments) reply{}
	h := handler{inTurn: true}
	for _, d := range duties {
		answers[d.call] = d.answer
		h.calls = append(h.calls, d.match)
		h.calls = append(h.calls, olderForms(d.match)...)
	}
	h.answer = func(_ context.Context, c *call) reply {
		number, args := newestForm(c)
		return answers[number](c, args)
	}
	return h
}

// result answers a call that the gate has seen, and reports a refusal.
func (s *supervisor) result(c *call, action Action, path string, err error) reply {
	if refused, ok := errors.AsType[refusal](err); ok && s.report != nil {
		s.report(Attempt{Action: action, Target: path, Named: path, Standing: Covered, Reason: refused.Why(), Thread: int(c.pid)})
	}
	r := replyOf(err)
	r.explained = true
	return r
}

// refuse answers a call that no grant could allow, and reports it as the filter's refusals are.
func (s *supervisor) refuse(c *call) reply {
	if s.report != nil {
		s.report(Attempt{Action: Call, Target: callName(c.number), Standing: Outside, Thread: int(c.pid)})
	}
	return reply{errno: unix.EPERM, explained: true}
}

// change has the gate make a change. All that was read of the caller must have been read by now.
func (s *supervisor) change(c *call, action Action, path string, do func() error) reply {
	if !c.waiting() {
		return reply{errno: unix.ESRCH}
	}
	var err error
	s.turns.alone(func() { err = do() })
	return s.result(c, action, path, err)
}

// unprivileged runs do with the caller's rights: the host's user, and none of the capabilities
// that a host under root has, but that of looking into the caller. Those belong to each thread.
func unprivileged(do func()) error {
	runtime.LockOSThread()
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	if err := unix.Capget(&header, &held[0]); err != nil {
		return err
	}
	lowered := held
	lowered[0].Effective, lowered[1].Effective = held[0].Effective&(1<<unix.CAP_SYS_PTRACE), 0
	if err := unix.Capset(&header, &lowered[0]); err != nil {
		return err
	}
	do()
	if unix.Capset(&header, &held[0]) == nil { // a thread that stays locked ends with its goroutine
		runtime.UnlockOSThread()
	}
	return nil
}
