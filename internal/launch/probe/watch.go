package probe

import (
	"context"
	"errors"

	"github.com/skillhold/skillhold/internal/launch/serve"
	"github.com/skillhold/skillhold/internal/point/sandbox"
)

// Watching returns why denials cannot be named in a tier, or nil if a stand-in's was.
// No skill's confinement depends on it, so it is tried only when someone asks.
func (p *Prober) Watching(ctx context.Context, tier sandbox.Tier) error {
	const outside = "/skillhold-probe"
	seen := false
	spec := sandbox.Spec{Tier: tier, Watch: func(a sandbox.Attempt) { seen = seen || a.Target == outside && a.Standing == sandbox.Outside }}
	_, err := p.try(ctx, spec, "", &serve.Session{}, []sandbox.Step{{Action: sandbox.ReadFile, Target: outside}})
	if err == nil && !seen {
		return errors.New("the kernel has no seccomp listener to give, as under WSL2 or in another sandbox, or lets the host read no memory of its children")
	}
	return err
}
