package active

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/launch"
	"github.com/skillhold/skillhold/internal/launch/plan"
	"github.com/skillhold/skillhold/internal/point/audit"
	"github.com/skillhold/skillhold/internal/point/shipped"
)

// Command is one text for bash.
type Command struct {
	Text string
	// Dir is the working directory, which grants nothing. The default is the project.
	Dir string
	// No stream is used once the call has returned. What a background process writes after that is dropped.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Once lists capabilities for this command alone, for [Set.Run].
	Once []string
}

// Result is how a command ended.
type Result struct {
	// Code is the exit status, or 128 plus the number of a signal.
	Code int
	// Dir is the shell's working directory at its end.
	Dir string
	// Denials is what the sandbox stopped meanwhile.
	Denials []*enforce.DeniedError
}

// Run is [Call.Run] in a call of its own.
func (s *Set) Run(ctx context.Context, command Command) (Result, error) {
	c, err := s.Begin(ctx)
	if err != nil {
		return Result{}, err
	}
	defer c.End()
	if len(command.Once) > 0 {
		a, err := c.Prepare(command.Once...)
		if err == nil {
			err = c.Extend(a)
		}
		if err != nil {
			return Result{}, err
		}
	}
	return c.Run(c.Context, command)
}

// Run runs a command that the grant covers, until the shell exits or ctx ends. ctx
// derives from the call's. If the error is a denial, nothing has run.
func (c *Call) Run(ctx context.Context, command Command) (Result, error) {
	text, err := c.readScript(command.Text)
	if err != nil {
		return Result{}, err
	}
	dir, err := filepath.Abs(cmp.Or(command.Dir, c.set.project))
	if err != nil {
		return Result{}, err
	}
	m := c.set.machine
	p, err := m.Plan(ctx, c.Grant, dir, plan.Command([]string{"bash", "--norc", "-c", "--", text}))
	if err == nil {
		err = c.Record(audit.Event{Outcome: audit.Started, Point: shipped.Sandbox, Program: p.Spec.Program, Tier: string(m.Probed.Tier)})
	}
	if err != nil {
		return Result{}, err
	}
	p.Spec.Dir, p.Spec.Stdin, p.Spec.Stdout, p.Spec.Stderr = dir, command.Stdin, command.Stdout, command.Stderr
	session, err := m.Services.Open(ctx, c.Grant)
	if err != nil {
		return Result{}, err
	}
	process, err := launch.Start(ctx, p, session)
	if err != nil {
		return Result{}, err
	}
	status, err := process.Wait()
	result := Result{Code: status.Code, Dir: dir}
	if status.Signal != 0 {
		result.Code = 128 + int(status.Signal)
	}
	_ = c.Record(audit.Event{Outcome: audit.Ended, Point: shipped.Sandbox, Result: fmt.Sprintf("exit status %d", result.Code)})
	return result, cmp.Or(context.Cause(ctx), err)
}

type shells struct{}

func (*shells) init(*Set)     {}
func (*shells) endWithdrawn() {}
func (*shells) close() error  { return nil }
