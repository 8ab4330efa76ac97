//go:build linux && (amd64 || arm64)

package sandbox

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/point/sandbox/shim"
)

// reusable is what a sandbox needs to run one program after another.
type reusable struct {
	shared   *Shared
	requests *net.UnixConn
	theirs   *os.File
	shape    []byte
	first    *Command

	madePaths bool
}

// planShared has the first process wait for commands, in place of the spec's program.
func (p *Process) planShared(spec *Spec, plan *shim.Plan) (err error) {
	p.shared, p.shape, p.first = spec.Shared, shapeOf(spec, plan), commandOf(plan)
	plan.Shared, plan.SharedNetwork = true, !spec.OwnNetwork
	p.requests, p.theirs, err = controlPair()
	spec.Stdin, spec.Stdout, spec.Stderr = p.theirs, nil, nil
	return err
}

func (r *reusable) closeRequests() {
	if r.requests != nil {
		_, _ = r.requests.Close(), r.theirs.Close()
	}
}

// shapeOf returns all that holds a process under a plan: the plan without the command, the blank files,
// and which file each of its paths is now. A mount or a rule stays with the file that it found.
func shapeOf(spec *Spec, plan *shim.Plan) []byte {
	bare := *plan
	bare.Program, bare.Args, bare.Env = "", nil, nil
	shape := fmt.Appendf(bare.Encode(), "%q", spec.Blank)
	seen := make(map[string]bool, len(plan.Rules))
	names := slices.Clone(plan.Covers)
	for _, rule := range plan.Rules {
		names = append(names, rule.Path)
	}
	for i, name := range names {
		if seen[name] {
			continue
		}
		seen[name] = true
		var stat unix.Statx_t
		_ = unix.Statx(unix.AT_FDCWD, name, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BASIC_STATS|unix.STATX_BTIME, &stat) // missing is a state too
		// Nothing keeps a covered file's number from going to a new file.
		if i < len(plan.Covers) && stat.Mask&unix.STATX_BTIME == 0 {
			stat.Btime = stat.Ctime
		}
		for _, n := range [...]uint64{uint64(stat.Dev_major), uint64(stat.Dev_minor), stat.Ino, uint64(stat.Btime.Sec), uint64(stat.Btime.Nsec)} {
			shape = binary.AppendUvarint(shape, n)
		}
	}
	return shape
}

// Command returns the command of spec, for [Process.Run]. It is nil unless this
// sandbox would hold that command exactly as a new one for spec would.
func (p *Process) Command(spec Spec) *Command {
	abi, err := landlockABI()
	if err != nil || spec.validate() != nil || spec.locate() != nil {
		return nil
	}
	plan := newPlan(&spec, abi, p.shared.private(), false)
	if !bytes.Equal(shapeOf(&spec, plan), p.shape) {
		return nil
	}
	return commandOf(plan)
}

// First returns the command of the spec that the sandbox was started for.
func (p *Process) First() *Command { return p.first }

func commandOf(plan *shim.Plan) *Command {
	return &Command{Program: plan.Program, Args: plan.Args, Env: plan.Env}
}

// IsReusable is false if the sandbox has made a writable path, which goes again only when it ends.
func (p *Process) IsReusable() bool { return !p.madePaths }

// unanswered is how long the first process may take over a cancellation. A command can stop it.
const unanswered = 5 * time.Second

// Run runs a command in a shared sandbox, with files as its first descriptors, and closes
// them. One runs at a time. It returns when the command's first process has ended, and tells
// whether any other is left in the sandbox. If ctx ends, so do the command's processes.
func (p *Process) Run(ctx context.Context, command *Command, files ...*os.File) (status Status, lingers bool, err error) {
	err = tell(p.requests, shim.Report{Event: shim.WantsCommand}, files, shim.Frame(command.Encode()))
	for _, file := range files {
		_ = file.Close()
	}
	if err != nil {
		return Status{}, false, err
	}
	answered, watched := make(chan struct{}), make(chan struct{})
	unwatch := context.AfterFunc(ctx, func() {
		defer close(watched)
		_ = tell(p.requests, shim.Report{Event: shim.WantsCancel}, nil, nil) // if it has ended, hear says so
		select {
		case <-answered:
		case <-time.After(unanswered):
			p.kill()
		}
	})
	report, _, err := hear(p.requests)
	close(answered)
	if !unwatch() {
		<-watched // or the cancellation could reach the next command
	}
	return statusOf(syscall.WaitStatus(report.Status)), report.Lingers, errors.Join(p.ceilingErr(), err)
}

// Retire lets a shared sandbox end as soon as its last background process has.
func (p *Process) Retire() { _ = p.requests.CloseWrite() }
