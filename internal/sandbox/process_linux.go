//go:build linux && (amd64 || arm64)

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/skillhold/skillhold/internal/sandbox/shim"
)

// Process is a confined process and all that it starts.
type Process struct {
	// Listeners has one listener for each of the spec's ports. The caller closes them.
	Listeners []net.Listener

	ctx     context.Context
	tier    Tier
	stage   *exec.Cmd
	control *net.UnixConn
	unwatch func() bool
	input   input
	folders folders
}

// Signal sends a signal to the first process. Without a terminal, SIGINT and
// SIGQUIT go to that process's group, as a terminal would send them.
func (p *Process) Signal(signal os.Signal) error {
	number, ok := signal.(syscall.Signal)
	if !ok || number < 0 || number > 64 {
		return fmt.Errorf("unsupported signal %v", signal)
	}
	if _, err := p.control.Write([]byte{byte(number)}); err != nil {
		return os.ErrProcessDone
	}
	return nil
}

// kill ends the whole tree.
func (p *Process) kill() {
	_ = p.control.CloseWrite()
	if p.tier == Namespaces {
		_ = p.stage.Process.Kill()
	} else {
		// The supervisor has work to do, and Ctrl-Z may have stopped it.
		_ = p.stage.Process.Signal(syscall.SIGCONT)
	}
}

// Wait waits until the whole tree has ended, and removes its private folders.
// An unsuccessful end is an [*ExitError], which is joined with the context's
// cause where that brought it about. Wait must be called, and only once.
func (p *Process) Wait() error {
	report, reportErr := shim.ReadReport(p.control)
	if reportErr != nil {
		// Whatever outlived a killed supervisor may hold the output pipes open.
		p.stage.WaitDelay = time.Second
	}
	err := p.reap()
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		status := syscall.WaitStatus(report.Status)
		if reportErr != nil { // the stage was killed, and the program with it
			status = syscall.WaitStatus(syscall.SIGKILL)
		}
		err = exitError(status)
	}
	if err != nil && p.ctx.Err() != nil {
		err = fmt.Errorf("%w: %w", context.Cause(p.ctx), err)
	}
	if cleanup := errors.Join(p.input.finish(), p.folders.removePrivate()); cleanup != nil {
		return errors.Join(err, cleanup)
	}
	return err
}

func (p *Process) reap() error {
	err := p.stage.Wait()
	p.unwatch()
	_ = p.control.Close()
	return err
}

func exitError(status syscall.WaitStatus) error {
	switch {
	case status.Signaled():
		return &ExitError{Code: -1, Signal: status.Signal()}
	case status.ExitStatus() != 0:
		return &ExitError{Code: status.ExitStatus()}
	}
	return nil
}
