//go:build linux && (amd64 || arm64)

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/point/sandbox/shim"
)

// A listener serves, in the host, the system calls that a sandbox's filter passes
// to it. A chain of filters has room for one, so all who need calls share it.
//
// A call stands still until it has a reply, and fails once the listener is closed.
// A call's memory can change while it waits, so the kernel goes on with one only
// where it would check whatever it then finds there.
type listener struct {
	handlers []handler
	watcher  watcher
	denials  []denial
	view     *view // of the handlers and the watcher

	turns      turns
	missing    error       // why the kernel gave no listener
	unreadable atomic.Bool // a watcher could not read a caller's memory
	stop       func()
	// sparesCallers is set once no caller may be bound to a processor any more.
	sparesCallers bool
}

// A handler carries out calls in the host, in place of the kernel. The tier's denials come first.
type handler struct {
	calls []match
	// answer has a goroutine of its own and may block, until ctx ends with the sandbox. With inTurn it
	// runs on the listener's thread instead, as the [turns] allow.
	answer func(ctx context.Context, c *call) reply
	inTurn bool
	// optional lets the process start where there is no listener. The calls then fail with EPERM, unless isHarmless.
	optional, isHarmless bool
}

// A watcher is shown calls, and has no say in them.
type watcher struct {
	calls []match
	// see is shown each of calls, and refused each call that the filter refuses outright.
	// The call waits for them. Both are nil where nothing watches.
	see, refused func(c *call)
	// seesAll shows it also the calls that a handler has explained.
	seesAll bool
}

// A reply is the result of a call.
type reply struct {
	value int64
	errno unix.Errno
	// goesOn leaves the call to the kernel. explained says that the watcher has nothing to learn from it.
	goesOn, explained bool
	// later, if set, gives the reply out of turn. needs, if set, is closed afterwards, also if later could not run.
	later func(context.Context) reply
	needs *os.File
}

var goOn = reply{goesOn: true}

// replyOf answers a call that returns nothing but its error.
func replyOf(err error) reply {
	errno, ok := errors.AsType[unix.Errno](err)
	if err != nil && !ok {
		errno = unix.EIO
	}
	return reply{errno: errno}
}

// maxAnswering bounds the handlers at work for one sandbox. Further calls fail with EAGAIN.
const maxAnswering = 256

// plan puts the filters into the plan.
func (l *listener) plan(plan *shim.Plan, denials []denial) (err error) {
	l.denials = denials
	rules := rulesOf(denials)
	for _, h := range l.handlers {
		for _, m := range h.calls {
			if !h.isHarmless {
				rules = append(rules, rule{m, failWith(unix.EPERM)})
			}
		}
	}
	plan.Filter, err = assembleFilter(rules)
	if err != nil {
		return err
	}
	plan.NeedsListener = slices.ContainsFunc(l.handlers, func(h handler) bool { return !h.optional })
	plan.ListenerFilter, err = assembleFilter(l.rules())
	return err
}

func (l *listener) rules() []rule {
	// Once this listener is closed the kernel would grant another, whose owner could let refused calls go on.
	rules := []rule{{on(unix.SYS_SECCOMP, isOneOf(0, unix.SECCOMP_SET_MODE_FILTER), hasAnyOf(1, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)), failWith(unix.EBUSY)}}
	notify := func(calls ...match) {
		for _, m := range calls {
			rules = append(rules, rule{m, unix.SECCOMP_RET_USER_NOTIF})
		}
	}
	for _, d := range l.denials {
		if l.reports(d) {
			notify(d.rule().match)
		} else {
			rules = append(rules, d.rule())
		}
	}
	for _, h := range l.handlers {
		notify(h.calls...)
	}
	notify(l.watcher.calls...)
	return rules
}

// reports leaves out the denials that pose as an older kernel, for which programs have another way.
func (l *listener) reports(d denial) bool { return l.watcher.refused != nil && d.errno == unix.EPERM }

// hear takes what a stage reports of the listener, with the descriptors that came along.
func (l *listener) hear(report shim.Report, fds []int) error {
	if report.Errno != 0 {
		l.missing = explainNoListener(report.Errno)
		return nil //nolint:nilerr // the filter without a listener holds
	}
	if len(fds) != 1 {
		shim.CloseAll(fds)
		return errors.New("the seccomp listener did not reach the host")
	}
	useless, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		shim.CloseAll(fds)
		return fmt.Errorf("serve the seccomp listener: %w", err)
	}
	q, done := newQueue(fds[0]), make(chan struct{})
	go func() {
		defer close(done)
		defer q.withdraw(useless) // so that no call waits, if it could not be served
		_ = unprivileged(func() { l.serve(q) })
	}()
	l.stop = func() {
		q.withdraw(useless)
		<-done
		shim.CloseAll([]int{q.fd, useless})
	}
	return nil
}

func explainNoListener(errno unix.Errno) error {
	if errno == unix.EBUSY {
		return errors.New("the kernel gives a process one seccomp listener, and this one's is taken: run outside any other sandbox, " +
			"and under WSL2 set networkingMode=nat in .wslconfig")
	}
	return fmt.Errorf("the kernel gives no seccomp listener: %w", errno)
}

// Unwatched returns why [Spec.Watch] has not been shown every attempt. The process is confined all the same.
func (p *Process) Unwatched() error {
	if p.listener.unreadable.Load() {
		return errors.New("the kernel did not let the host read the memory of a process, which is where its paths are")
	}
	return p.listener.missing
}

// close returns once no handler or watcher runs any more.
func (l *listener) close() {
	if l.stop != nil {
		l.stop()
		l.stop = nil
	}
	l.view.close()
}

// dispatch answers a call. It tries denials, handlers and the watcher in the order in which the filter has them.
func (l *listener) dispatch(ctx context.Context, c *call, answering *errgroup.Group) {
	changesNothing := c.changesNothing()
	l.turns.take(changesNothing)
	defer l.turns.end(changesNothing)
	if l.sparesCallers {
		c.seat = nil
	}
	if d, ok := l.denialOf(c); ok {
		if l.reports(d) {
			l.watcher.refused(c)
		}
		c.answer(reply{errno: d.errno})
		return
	}
	i := slices.IndexFunc(l.handlers, func(h handler) bool { return c.isAmong(h.calls) })
	inTurn := i >= 0 && l.handlers[i].inTurn
	seesFirst := l.watcher.seesAll || !inTurn
	watched := seesFirst && l.show(c)
	var r reply
	switch {
	case inTurn:
		r = l.handlers[i].answer(ctx, c)
		if !seesFirst && !r.explained {
			l.show(c)
		}
	case i >= 0:
		r.later = func(ctx context.Context) reply { return l.handlers[i].answer(ctx, c) }
	case watched:
		r = goOn
	default: // the filter passed it on for a reason that was not found here
		r.errno = unix.EPERM
	}
	if r.later == nil {
		c.answer(r)
		return
	}
	c.seat, c.kept = nil, nil // those belong to this thread
	started := answering.TryGo(func() error {
		defer r.needs.Close()
		if err := unprivileged(func() { c.answer(r.later(ctx)) }); err != nil {
			c.answer(replyOf(err))
		}
		return nil
	})
	if !started {
		_ = r.needs.Close()
		c.answer(reply{errno: unix.EAGAIN})
	}
}

// show reports whether the watcher wants the call.
func (l *listener) show(c *call) bool {
	if !c.isAmong(l.watcher.calls) {
		return false
	}
	l.watcher.see(c)
	if c.unreadable {
		l.unreadable.Store(true)
	}
	return true
}

func (l *listener) denialOf(c *call) (denial, bool) {
	for _, d := range l.denials {
		if d.call == c.number && d.rule().holds(c) {
			return d, true
		}
	}
	return denial{}, false
}

func ioctl[T any](fd int, request uintptr, argument *T) (int, error) {
	result, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(argument)))
	if errno != 0 {
		return 0, errno
	}
	return int(result), nil
}
