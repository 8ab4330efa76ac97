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

// startConfineStage starts the skill through one more process. Without a PID
// namespace, the supervisor must never share a Landlock domain with the skill,
// which could then kill it and live on.
func startConfineStage(plan *Plan) (int, error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return 0, failed("become a subreaper", "", err)
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, failed("create a socket pair", "", err)
	}
	defer unix.Close(pair[0])
	// The death signal follows the forking thread; this is the main one, as in every init.
	pid, err := syscall.ForkExec(Self, stageConfine.Args(), &syscall.ProcAttr{
		Env:   stageConfine.Env(),
		Files: []uintptr{0, 1, 2, uintptr(pair[1])},
		Sys:   &syscall.SysProcAttr{Setsid: !plan.Terminal, Pdeathsig: unix.SIGKILL},
	})
	_ = unix.Close(pair[1])
	if err != nil {
		return 0, failed("start the confining stage", "", err)
	}
	stage := descriptor(pair[0])
	if _, err := stage.Write(Frame(plan.Encode())); err != nil {
		return 0, failed("pass on the plan", "", err)
	}
	switch report, err := ReadReport(stage); {
	case errors.Is(err, io.EOF): // the socket closes on execution
		return pid, nil
	case err != nil:
		return 0, failed("hear from the confining stage", "", err)
	default:
		return 0, &report.Failure
	}
}

// becomeSkill confines the main thread and executes the skill, which ends the other threads.
func becomeSkill() int {
	plan, err := receivePlan()
	if err != nil {
		return control.sendFailure(err)
	}
	if plan.Dir != "" {
		if err := unix.Chdir(plan.Dir); err != nil {
			return control.sendFailure(failed("enter the working directory", plan.Dir, err))
		}
	}
	rules, err := newRuleset(plan)
	if err == nil {
		err = confineThread(plan, rules)
	}
	if err == nil {
		err = failed(OpExec, plan.Program, syscall.Exec(plan.Program, plan.Args, plan.Env))
	}
	return control.sendFailure(err)
}

// endTree kills what is left of the skill, and removes its private folders.
// Orphans become the supervisor's children, so the tree dies from the top down.
func endTree(plan *Plan) {
	for reap() {
		if killChildren() {
			_, _ = unix.Wait4(-1, nil, unix.WALL, nil)
		}
	}
	_ = RemoveTree(plan.Private) // the host, if it lives, tries again and reports
}

// reap collects the children that have ended, and reports whether any is left.
func reap() bool {
	for {
		if pid, err := unix.Wait4(-1, nil, unix.WNOHANG|unix.WALL, nil); pid <= 0 {
			return !errors.Is(err, unix.ECHILD)
		}
	}
}

// killChildren reports whether it found any. A child keeps its number until it is reaped.
func killChildren() (found bool) {
	ownSession, _ := unix.Getsid(0)
	for _, name := range candidates() {
		pid, err := strconv.Atoi(name)
		if err != nil || unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|unix.WALL, nil) != nil {
			continue
		}
		found = true
		_ = unix.Kill(pid, unix.SIGKILL)
		// Killing a group cannot be outrun by forking. Only a group in a session
		// that the skill made is sure to have none of the host's processes.
		session, err := unix.Getsid(pid)
		if group, _ := unix.Getpgid(pid); err == nil && session != ownSession && group > 1 {
			_ = unix.Kill(-group, unix.SIGKILL)
		}
	}
	return found
}

// candidates names this process's children or, on a kernel that does not list them, all processes.
func candidates() []string {
	if children, err := readFile("/proc/thread-self/children"); err == nil && children != "" {
		return strings.Fields(children)
	}
	proc, err := unix.Open("/proc", unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(proc)
	names, _ := readNames(proc)
	return names
}
