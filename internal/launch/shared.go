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
	kill func()
	gone chan struct{}

	mu sync.Mutex
	// unfinished is the last command's plan, while that may have left a process. With none
	// left, whatever changes on the disk is the user's doing, and must not be set aside.
	unfinished *plan.Plan
}

// Reuse takes over a process, which kill ends.
func Reuse(p *Process, kill func()) *Reused {
	r := &Reused{Process: p, kill: kill, gone: make(chan struct{})}
	go func() {
		defer close(r.gone)
		// A shared sandbox has no streams and no folders of its own to fail over.
		_, _ = p.Process.Wait()
		_ = p.session.Close()
	}()
	return r
}

// Command returns the command of a plan, or nil if this sandbox is not the one that the plan would get.
func (r *Reused) Command(p *plan.Plan) *sandbox.Command {
	return r.Process.Command(specOf(p, r.session))
}

// Run runs the command of p, as [sandbox.Process.Run] does. It takes over p.
func (r *Reused) Run(ctx context.Context, p *plan.Plan, command *sandbox.Command, files ...*os.File) (sandbox.Status, error) {
	r.leave(nil)
	status, lingers, err := r.Process.Run(ctx, command, files...)
	if errors.Is(err, sandbox.ErrEnded) {
		r.kill()
		<-r.gone
	}
	err = Join(p.Finish(), err)
	if lingers {
		r.leave(p)
	} else {
		p.Close()
	}
	return status, err
}

func (r *Reused) leave(p *plan.Plan) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.unfinished != nil {
		r.unfinished.Close()
	}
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

// End kills every process, and looks over what they have left. It must be called, and may be called again.
func (r *Reused) End() error {
	r.kill()
	<-r.gone
	defer r.leave(nil)
	return r.Finish()
}

// Gone is closed once the last process has ended, and the services with it.
func (r *Reused) Gone() <-chan struct{} { return r.gone }
