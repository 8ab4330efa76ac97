//go:build linux && (amd64 || arm64)

package shim

import (
	"errors"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// startInNamespaces runs as PID 1 of fresh namespaces, in which it has the
// capabilities that the host made ambient.
func startInNamespaces(plan *Plan) (int, error) {
	if err := mapIdentity(plan); err != nil {
		return 0, err
	}
	// The skill has this process's user, and must not reach its memory or descriptors.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return 0, failed("hide the init process", "", err)
	}
	if !plan.SharedNetwork {
		if err := RaiseLoopback(); err != nil {
			return 0, failed(OpLoopback, "", err)
		}
	}
	// Programs look their own host's name up, and the sandbox knows only this one.
	if err := unix.Sethostname([]byte("localhost")); err != nil {
		return 0, failed("name the host", "", err)
	}
	if err := enterRoot(plan); err != nil {
		return 0, err
	}
	if err := handOverListeners(plan.Ports); err != nil {
		return 0, err
	}
	if len(plan.Limits) > 0 || plan.Shared {
		// Limits bind a whole process, and must not bind this one.
		spareOwnThreads(plan.Limits)
		return reaper{}.startConfineStage(plan)
	}
	rules, err := newRuleset(plan)
	if err != nil {
		return 0, err
	}
	return forkConfined(plan, rules)
}

// mapIdentity maps the host's user to itself. Doing so from inside lets the host
// start this stage with vfork, at a cost that does not grow with the host's heap.
func mapIdentity(plan *Plan) error {
	uid, gid := strconv.Itoa(plan.UID), strconv.Itoa(plan.GID)
	for _, file := range [][2]string{
		{"/proc/self/setgroups", "deny"},
		{"/proc/self/gid_map", gid + " " + gid + " 1"},
		{"/proc/self/uid_map", uid + " " + uid + " 1"},
	} {
		if err := writeFile(file[0], file[1], 0); err != nil {
			return failed(OpMap, file[0], err)
		}
	}
	return nil
}

// RaiseLoopback brings up the one interface that a new network namespace has.
func RaiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}

// handOverListeners listens inside the empty network, and waits until the host has the sockets.
func handOverListeners(ports []int) error {
	if len(ports) == 0 {
		return nil
	}
	var sockets []int
	defer func() {
		for _, fd := range sockets {
			_ = unix.Close(fd)
		}
	}()
	for _, port := range ports {
		fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		if err == nil {
			sockets = append(sockets, fd)
			_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1) // in a shared network, another may have had the port
			err = unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port})
		}
		if err == nil {
			err = unix.Listen(fd, unix.SOMAXCONN)
		}
		if err != nil {
			return failed("listen on port "+strconv.Itoa(port), "", err)
		}
	}
	report := Report{Event: Listening}
	err := unix.Sendmsg(int(control), report.Encode(), unix.UnixRights(sockets...), nil, 0)
	if err == nil {
		_, err = control.Read(make([]byte, 1))
	}
	return failed("hand over the listeners", "", err)
}

// forkConfined confines one thread, and starts the skill from it. The thread
// then ends. Until it has, the skill shares its Landlock domain, which gives it
// nothing: PID 1 is not dumpable, and whatever kills PID 1 kills the skill.
func forkConfined(plan *Plan, rules ruleset) (pid int, err error) {
	terminal, supplied := suppliedTerminal(plan)
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if err = confineThread(plan, rules); err != nil {
			return
		}
		attr := &syscall.ProcAttr{Env: plan.Env, Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setsid: !plan.Terminal}}
		attr.Sys.Ctty, attr.Sys.Setctty = terminal, supplied
		pid, err = syscall.ForkExec(plan.Program, plan.Args, attr)
		if supplied && errors.Is(err, unix.EPERM) { // another session controls that terminal
			attr.Sys.Setctty = false
			pid, err = syscall.ForkExec(plan.Program, plan.Args, attr)
		}
		err = failed(OpExec, plan.Program, err)
	}()
	<-done
	return pid, err
}
