//go:build linux && (amd64 || arm64)

package shim

import (
	"errors"
	"io"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A shared sandbox's first process cannot take on the limits for its commands to inherit: the
// Go runtime dies where it is denied a thread or memory. And package syscall cannot set
// them between a fork and an execution. So this file does that by hand.

// limitedStart is all that the child needs, made beforehand, since it may not allocate.
type limitedStart struct {
	program   *byte
	args, env []*byte
	streams   []int // above the descriptors that they are to become
	bounds    []bound
	report    int // a pipe, which the execution closes

	failure       byte // the child's error number
	all, mask     uint64
	defaultAction [4]uintptr
	pidfd         int32
}

// forkLimited starts a command in a session of its own, under bounds. Like [syscall.ForkExec], it
// returns only once the program runs, so a signal to the process group cannot come too early.
func forkLimited(command *Plan, streams []int, bounds []bound) (pid, pidfd int, err error) {
	// With fewer, the command would inherit this process's own, or one would take the pipe's place.
	if len(streams) <= unix.Stderr {
		return 0, 0, unix.EBADF
	}
	s := &limitedStart{bounds: bounds, all: ^uint64(0)}
	var errs [3]error
	s.program, errs[0] = syscall.BytePtrFromString(command.Program)
	s.args, errs[1] = syscall.SlicePtrFromStrings(command.Args)
	s.env, errs[2] = syscall.SlicePtrFromStrings(command.Env)
	err = errors.Join(errs[:]...)
	for _, stream := range streams {
		moved, failure := unix.FcntlInt(uintptr(stream), unix.F_DUPFD_CLOEXEC, MaxStreams)
		s.streams, err = append(s.streams, moved), errors.Join(err, failure)
	}
	defer CloseAll(s.streams)
	if err != nil {
		return 0, 0, err
	}
	return s.start()
}

func (s *limitedStart) start() (pid, pidfd int, err error) {
	var pipe [2]int
	if err := unix.Pipe2(pipe[:], unix.O_CLOEXEC); err != nil {
		return 0, 0, err
	}
	defer unix.Close(pipe[0])
	s.report = pipe[1]
	child, errno := s.fork()
	_ = unix.Close(s.report)
	if errno != 0 {
		return 0, 0, errno
	}
	failure, _ := io.ReadAll(descriptor(pipe[0])) // at worst, the exit status tells
	if len(failure) == 0 {
		return int(child), int(s.pidfd), nil
	}
	_ = unix.Close(int(s.pidfd)) // the child is reaped as an orphan is
	return 0, 0, syscall.Errno(failure[0])
}

// fork returns only in the parent. The child has one thread and no runtime, so it makes nothing but raw calls.
//
//go:nosplit
//go:norace
//go:nocheckptr
func (s *limitedStart) fork() (pid uintptr, errno syscall.Errno) {
	const maskSize, lastSignal = 8, 64
	_, _, _ = syscall.RawSyscall6(unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, uintptr(unsafe.Pointer(&s.all)), uintptr(unsafe.Pointer(&s.mask)), maskSize, 0, 0)
	pid, _, errno = syscall.RawSyscall6(unix.SYS_CLONE, unix.CLONE_PIDFD|uintptr(unix.SIGCHLD), 0, uintptr(unsafe.Pointer(&s.pidfd)), 0, 0, 0)
	isChild := pid == 0 && errno == 0
	if isChild {
		for signal := uintptr(1); signal <= lastSignal; signal++ {
			_, _, _ = syscall.RawSyscall6(unix.SYS_RT_SIGACTION, signal, uintptr(unsafe.Pointer(&s.defaultAction)), 0, maskSize, 0, 0)
		}
	}
	_, _, _ = syscall.RawSyscall6(unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, uintptr(unsafe.Pointer(&s.mask)), 0, maskSize, 0, 0)
	if !isChild {
		return pid, errno
	}

	_, _, errno = syscall.RawSyscall6(unix.SYS_SETSID, 0, 0, 0, 0, 0, 0)
	for i := 0; i < len(s.streams) && errno == 0; i++ {
		_, _, errno = syscall.RawSyscall6(unix.SYS_DUP3, uintptr(s.streams[i]), uintptr(i), 0, 0, 0, 0)
	}
	for i := 0; i < len(s.bounds) && errno == 0; i++ {
		_, _, errno = syscall.RawSyscall6(unix.SYS_PRLIMIT64, 0, uintptr(s.bounds[i].resource), uintptr(unsafe.Pointer(&s.bounds[i].Rlimit)), 0, 0, 0)
	}
	if errno == 0 {
		_, _, errno = syscall.RawSyscall6(unix.SYS_EXECVE, uintptr(unsafe.Pointer(s.program)), uintptr(unsafe.Pointer(&s.args[0])), uintptr(unsafe.Pointer(&s.env[0])), 0, 0, 0)
	}
	s.failure = byte(errno)
	_, _, _ = syscall.RawSyscall6(unix.SYS_WRITE, uintptr(s.report), uintptr(unsafe.Pointer(&s.failure)), 1, 0, 0, 0)
	for {
		_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT_GROUP, notStarted, 0, 0, 0, 0, 0)
	}
}
