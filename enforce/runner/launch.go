package runner

import (
	"context"
	"errors"
	"fmt"

	"github.com/skillhold/skillhold/internal/point/sandbox"
)

// Commands and probes both start through this file, so a probe proves the path that a skill takes.

// complete returns the spec of a launch that s serves.
func (r *Runner) complete(l launch, tier sandbox.Tier, s *session) sandbox.Spec {
	l.spec.Tier, l.spec.TempRoot = tier, r.tempRoot()
	l.spec.Env, l.spec.Ports = r.environment(l.variables, s.env), s.ports
	return l.spec
}

// running is a process with its services.
type running struct {
	*sandbox.Process
	ctx     context.Context
	session *session
}

// start takes over s, and closes it if the start fails.
func start(ctx context.Context, spec sandbox.Spec, s *session) (*running, error) {
	process, err := sandbox.Start(ctx, spec)
	if err != nil {
		return nil, join(err, s.close())
	}
	s.serve(process.Listeners)
	return &running{Process: process, ctx: ctx, session: s}, nil
}

func (p *running) wait() error {
	status, cleanUpErr := p.Wait()
	var err error
	if status != (sandbox.Status{}) {
		exit := &ExitError{Code: status.Code}
		if status.Signal != 0 {
			exit.Signal = status.Signal
		}
		if err = exit; p.ctx.Err() != nil {
			err = fmt.Errorf("%w: %w", context.Cause(p.ctx), err)
		}
	}
	return join(err, join(cleanUpErr, p.session.close()))
}

// join leaves a lone error as it is, so that a caller can assert its type.
func join(err, other error) error {
	if other == nil {
		return err
	}
	return errors.Join(err, other)
}
