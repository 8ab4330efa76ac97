package launch

import (
	"context"
	"errors"
	"os"
	"sync"

	"github.com/skillhold/skillhold/internal/launch/plan"
	"github.com/skillhold/skillhold/internal/point/sandbox"
)

// Reused is a process whose plan had a [sandbox.Shared], and so runs one command after another.
// Each command has a plan of its own, and is looked over at its end as a lone process is.
type Reused struct {
	*Process

	mu sync.Mutex
	// unfinished is the last command's plan, while that may have left a process. With none
	// left, whatever changes on the disk is the user's doing, and must not be set aside.
	unfinished *plan.Plan
}

// Command returns the command of a plan, or nil if this sandbox is not the one that the plan would get.
func (r *Reused) Command(p *plan.Plan) *sandbox.Command {
	return r.Process.Command(specOf(p, r.session))
}

// Run runs the command of p, as [sandbox.Process.Run] does.
func (r *Reused) Run(ctx context.Context, p *plan.Plan, command *sandbox.Command, files ...*os.File) (sandbox.Status, error) {
	r.leave(p)
	status, lingers, err := r.Process.Run(ctx, command, files...)
	finished := r.Finish()
	if err == nil && !lingers {
		r.leave(nil)
	}
	return status, Join(finished, err)
}

func (r *Reused) leave(p *plan.Plan) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unfinished = p
}

// Lingers reports whether the last command left a process.
func (r *Reused) Lingers() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.unfinished != nil
}

// Finish looks over what background processes have done. It must come before the next command is planned.
func (r *Reused) Finish() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.unfinished == nil {
		return nil
	}
	return r.unfinished.Finish()
}

// Wait waits for the whole sandbox to end, and releases its services.
func (r *Reused) Wait() error {
	_, err := r.Process.Process.Wait()
	return errors.Join(err, r.session.Close(), r.Finish())
}
