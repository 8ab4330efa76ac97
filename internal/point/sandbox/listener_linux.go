//go:build linux && (amd64 || arm64)

package sandbox

import (
	"context"
	"errors"
	"fmt"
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
// The kernel goes on with a call only where the filter without a listener would
// have allowed it, which depends on its registers and never on its memory.
type listener struct {
	handlers []handler
	watcher  watcher
	denials  []denial

	missing    error       // why the kernel gave no listener
	unreadable atomic.Bool // a watcher could not read a caller's memory
	stop       func()
}

// A handler carries out calls in the host, in place of the kernel, which never goes on
// with one of them. The tier's denials come first.
type handler struct {
	calls []match
	// answer has a goroutine of its own and may block, until ctx ends with the sandbox.
	answer func(ctx context.Context, c *call) reply
	// optional lets the process start where there is no listener. The calls then fail with EPERM.
	optional bool
}

// A watcher is shown calls, and has no say in them.
type watcher struct {
	calls []match
	// see is shown each of calls, and refused each call that the filter refuses outright.
	// The call waits for them. Both are nil where nothing watches.
	see, refused func(c *call)
	close        func()
}

// A reply is the result of a call.
type reply struct {
	value int64
	errno unix.Errno
}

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
			rules = append(rules, rule{m, failWith(unix.EPERM)})
		}
	}
	plan.Filter, err = assembleFilter(rules)
	if err != nil || len(l.handlers) == 0 && l.watcher.see == nil {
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
	wake, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		shim.CloseAll(fds)
		return fmt.Errorf("serve the seccomp listener: %w", err)
	}
	// Caller and listener then hand one processor back and forth. Before Linux 6.6 they are only slower.
	_ = unix.IoctlSetInt(fds[0], unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	done := make(chan struct{})
	go func() {
		defer close(done)
		l.serve(fds[0], wake)
	}()
	l.stop = func() {
		_, _ = unix.Write(wake, []byte{1, 0, 0, 0, 0, 0, 0, 0})
		<-done
		_ = unix.Close(wake)
	}
	return nil
}

func explainNoListener(errno unix.Errno) error {
	if errno == unix.EBUSY {
		return errors.New("the kernel gives a process one seccomp listener, and this one's is taken, as under WSL2 or in another sandbox")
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
	if l.watcher.close != nil {
		l.watcher.close()
	}
}

// serve replies to calls until the last process has ended or wake is written to, and then closes fd.
func (l *listener) serve(fd, wake int) {
	ctx, cancel := context.WithCancel(context.Background())
	var answering errgroup.Group
	answering.SetLimit(maxAnswering)
	defer func() {
		cancel()
		_ = answering.Wait()
		_ = unix.Close(fd)
	}()
	ready := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}, {Fd: int32(wake), Events: unix.POLLIN}}
	for {
		_, err := unix.Poll(ready, -1)
		if errors.Is(err, unix.EINTR) || ready[0].Revents == unix.POLLERR && ready[1].Revents == 0 {
			continue // either is a signal to this thread
		}
		if err != nil || ready[1].Revents != 0 || ready[0].Revents&unix.POLLIN == 0 {
			return
		}
		c, err := receive(fd)
		if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EINTR) {
			continue // a signal took the call back
		} else if err != nil {
			return
		}
		l.dispatch(ctx, c, &answering)
	}
}

// dispatch comes to the same rule for a call as the filter did.
func (l *listener) dispatch(ctx context.Context, c *call, answering *errgroup.Group) {
	if d, ok := l.denialOf(c); ok {
		if l.reports(d) {
			l.watcher.refused(c)
		}
		c.send(response{errno: -int32(d.errno)})
		return
	}
	watched := c.isAmong(l.watcher.calls)
	if watched {
		l.watcher.see(c)
		if c.unreadable {
			l.unreadable.Store(true)
		}
	}
	i := slices.IndexFunc(l.handlers, func(h handler) bool { return c.isAmong(h.calls) })
	switch {
	case i < 0 && watched:
		c.send(response{flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE})
		return
	case i < 0: // the filter passed it on for a reason that was not found here
		c.send(response{errno: -int32(unix.EPERM)})
		return
	}
	started := answering.TryGo(func() error {
		r := l.handlers[i].answer(ctx, c)
		c.send(response{value: r.value, errno: -int32(r.errno)})
		return nil
	})
	if !started {
		c.send(response{errno: -int32(unix.EAGAIN)})
	}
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
