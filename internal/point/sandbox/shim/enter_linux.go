//go:build linux && (amd64 || arm64)

package shim

import (
	"errors"
	"io"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// notStarted is the exit status of a stage that did not start the skill.
const notStarted = 125

func init() {
	if stage, ok := syscall.Getenv(stageVariable); ok {
		syscall.Exit(enter(Stage(stage)))
	}
}

// enter runs a stage, and returns its exit status. The host's main never runs after it.
func enter(stage Stage) int {
	if err := startedBySelf(); err != nil {
		return complain(err)
	}
	switch stage {
	case StageInit:
		return supervise(startInNamespaces, func(*Plan) {}) // the kernel ends the tree with PID 1
	case StageGuard, stageSupervisor:
		r, err := newReaper()
		if err != nil {
			return control.sendFailure(err)
		} else if stage == StageGuard {
			return r.guard()
		}
		return supervise(r.startConfineStage, r.cleanUp)
	case stageConfine:
		return becomeSkill()
	case StageKeeper:
		return keep()
	case StageProbe:
		return probe()
	}
	return complain(errors.New("unknown stage"))
}

// startedBySelf makes sure that a stage lends nobody the binary's privileges. Only
// a process that already runs this binary can execute it by the name Self, so
// setting the variable on a program started through sudo or a service gains nothing.
func startedBySelf() error {
	const atSecure, atExecFn = 23, 31 // getauxval(3)
	vector, err := unix.Auxv()
	if err != nil {
		return err
	}
	name := ""
	for _, entry := range vector {
		switch {
		case entry[0] == atSecure && entry[1] != 0:
			return errors.New("a binary that is setuid, setgid or has file capabilities cannot host the sandbox")
		case entry[0] == atExecFn:
			name = unix.BytePtrToString(*(**byte)(unsafe.Pointer(&entry[1])))
		}
	}
	if name != Self {
		return errors.New("only the sandbox may set " + stageVariable + "; unset it")
	}
	return nil
}

func complain(err error) int {
	_, _ = descriptor(2).Write([]byte("skillhold: " + err.Error() + "\n"))
	return notStarted
}

// descriptor is a blocking file descriptor.
type descriptor int

// control is the socket to the process that started this stage.
const control descriptor = 3

func (d descriptor) Read(p []byte) (int, error) {
	for {
		n, err := unix.Read(int(d), p)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return 0, err
		case n == 0:
			return 0, io.EOF
		default:
			return n, nil
		}
	}
}

func (d descriptor) Write(p []byte) (int, error) {
	for done := 0; done < len(p); {
		n, err := unix.Write(int(d), p[done:])
		if err != nil && !errors.Is(err, unix.EINTR) {
			return done, err
		}
		done += max(n, 0)
	}
	return len(p), nil
}

// send reports to the other end. If that has gone, the next read says so.
func (d descriptor) send(r Report) { _, _ = d.Write(r.Encode()) }

func (d descriptor) sendFailure(err error) int {
	failure, _ := errors.AsType[*Failure](failed("set up", "", err))
	d.send(Report{Event: Failed, Failure: *failure})
	return notStarted
}

// receivePlan reads the plan, and sees to it that the skill inherits only its standard streams.
func receivePlan() (*Plan, error) {
	data, err := readFrame(control)
	if err != nil {
		return nil, failed("read the plan", "", err)
	}
	plan, err := decodePlan(data)
	if err != nil {
		return nil, failed("read the plan", "", err)
	}
	return plan, failed("close descriptors", "", unix.CloseRange(uint(control), ^uint(0), unix.CLOSE_RANGE_CLOEXEC))
}
