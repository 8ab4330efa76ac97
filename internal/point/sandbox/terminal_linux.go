//go:build linux && (amd64 || arm64)

package sandbox

import (
	"errors"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// foregroundTerminal returns the stream, if any, that is a terminal which the host has in the foreground.
func foregroundTerminal(spec *Spec) *os.File {
	stdin, _ := spec.Stdin.(*os.File)
	stdout, _ := spec.Stdout.(*os.File)
	stderr, _ := spec.Stderr.(*os.File)
	for _, stream := range []*os.File{stdin, stdout, stderr} {
		if InForeground(stream) {
			return stream
		}
	}
	return nil
}

// reclaim takes the terminal back from a process group that has ended. A shell in the sandbox
// takes it for job control, and cannot hand it back to a group that it cannot see.
func reclaim(terminal *os.File) {
	group, ok := foregroundGroup(terminal)
	if !ok || group > 0 && !errors.Is(unix.Kill(-group, 0), unix.ESRCH) {
		return
	}
	raw, err := terminal.SyscallConn()
	if err != nil {
		return
	}
	// From the background this would stop the host, unless the thread blocks the signal.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var stop, before unix.Sigset_t
	stop.Val[0] = 1 << (unix.SIGTTOU - 1)
	if unix.PthreadSigmask(unix.SIG_BLOCK, &stop, &before) == nil {
		_ = raw.Control(func(fd uintptr) { _ = unix.IoctlSetPointerInt(int(fd), unix.TIOCSPGRP, unix.Getpgrp()) })
		_ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil)
	}
}
