//go:build linux && (amd64 || arm64)

package shim

import (
	"errors"
	"io"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// requests is the socket on which a shared sandbox gets its commands.
const requests descriptor = 0

// commands is the first process of a shared sandbox. It stays in the place of a
// skill, and starts one command after another from its confined thread, so that each
// inherits all that holds that thread. It reads nothing that a command can write.
type commands struct {
	children int // the kernel's list of them, opened while that was still allowed
	bounds   []bound
}

// newCommands must come before the thread is confined.
func newCommands(plan *Plan) (commands, error) {
	// The other threads are not confined, so no command may reach this process's memory.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return commands{}, failed("hide the first process", "", err)
	}
	ignoreSignals()
	spareOwnThreads(plan.Limits)
	bounds, err := boundsOf(plan.Limits)
	if err != nil {
		return commands{}, err
	}
	if len(bounds) > 0 {
		_ = syscall.Exec("", nil, nil) // it fails, but first puts back the limit on open files that the runtime raised
	}
	children, _ := unix.Open("/proc/thread-self/children", unix.O_RDONLY|unix.O_CLOEXEC, 0) // see endSession
	return commands{children, bounds}, failed("become a subreaper", "", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

// serve returns once the host has no more commands, and the last background process has ended.
func (c commands) serve() int {
	_ = unix.Close(int(control)) // as an execution would
	for {
		awaitInput(requests)
		request, streams, err := ReadReportWith(requests.recvmsg, MaxStreams)
		if err != nil {
			break
		}
		if request.Event == WantsCommand { // and not the cancellation of one that had just ended
			c.run(streams)
		}
	}
	for reap() {
		_, _ = unix.Wait4(-1, nil, unix.WALL, nil)
	}
	return 0
}

// reapEvery is how long, in milliseconds, a background process that has ended may stay a zombie.
const reapEvery = 100

func awaitInput(d descriptor) {
	for ready := 0; ready <= 0; {
		timeout := -1
		if reap() {
			timeout = reapEvery
		}
		ready, _ = unix.Poll([]unix.PollFd{{Fd: int32(d), Events: unix.POLLIN}}, timeout)
	}
}

func (c commands) run(streams []int) {
	pid, pidfd, err := c.start(streams)
	CloseAll(streams)
	if err != nil {
		requests.sendFailure(err)
		return
	}
	defer unix.Close(pidfd)
	cancelled := false
	for {
		ready := []unix.PollFd{{Fd: int32(pidfd), Events: unix.POLLIN}, {Fd: int32(requests), Events: unix.POLLIN}}
		if cancelled {
			ready[1].Fd = -1
		}
		_, _ = unix.Poll(ready, reapEvery)
		if ready[1].Revents != 0 {
			cancelled = true
			_ = unix.Kill(-pid, unix.SIGKILL)
		}
		status, ended := reapUntil(pid)
		if !ended {
			continue
		}
		if cancelled {
			c.endSession(pid)
		}
		requests.send(Report{Event: Exited, Status: int(status), Lingers: reap()})
		return
	}
}

func (c commands) start(streams []int) (pid, pidfd int, err error) {
	data, err := readFrame(requests)
	if err != nil {
		return 0, 0, failed("read the command", "", err)
	}
	command, err := decodePlan(data)
	if err != nil {
		return 0, 0, failed("read the command", "", err)
	}
	if len(c.bounds) > 0 {
		pid, pidfd, err = forkLimited(command, streams, c.bounds)
		return pid, pidfd, failed(OpExec, command.Program, err)
	}
	attr := &syscall.ProcAttr{Env: command.Env, Sys: &syscall.SysProcAttr{Setsid: true, PidFD: &pidfd}}
	for _, stream := range streams {
		attr.Files = append(attr.Files, uintptr(stream))
	}
	pid, err = syscall.ForkExec(command.Program, command.Args, attr)
	return pid, pidfd, failed(OpExec, command.Program, err)
}

// reapUntil collects the children that have ended, and stops at one of them.
func reapUntil(wanted int) (status unix.WaitStatus, ended bool) {
	for {
		pid, _ := unix.Wait4(-1, &status, unix.WNOHANG|unix.WALL, nil)
		if pid <= 0 || pid == wanted {
			return status, pid == wanted
		}
	}
}

// endSession kills what a cancelled command has left in other process groups, as timeout(1)
// makes one. Orphans become this process's children, so they die from the top down.
// What it cannot find stays, as a background process does.
func (c commands) endSession(session int) {
	for found := true; found; {
		found = false
		_, _ = unix.Seek(c.children, 0, io.SeekStart)
		list, _ := io.ReadAll(descriptor(c.children))
		for name := range strings.FieldsSeq(string(list)) {
			pid, _ := strconv.Atoi(name)
			if own, _ := unix.Getsid(pid); pid <= 0 || own != session {
				continue
			}
			found = true
			_ = unix.Kill(pid, unix.SIGKILL)
			for err := error(unix.EINTR); errors.Is(err, unix.EINTR); {
				_, err = unix.Wait4(pid, nil, unix.WALL, nil)
			}
		}
	}
}
