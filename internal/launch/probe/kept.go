package probe

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/point/sandbox"
)

// RunOrReuse is Run, unless everything passed lately in the best of the tiers, for this
// boot, binary, user and profile. Only that result is kept, so a stale one cannot choose a
// weaker tier. Nor can it weaken a start, in which any step that fails is a refusal.
func (p *Prober) RunOrReuse(ctx context.Context, tiers []sandbox.Tier, profile enforce.Config) Result {
	situation, ok := describeProcess()
	if !ok {
		return p.Run(ctx, tiers)
	}
	// The points are functions, and the variables differ with the working directory. No probe uses either.
	profile.Registry, profile.Variables = nil, nil
	pass := sha256.Sum256(fmt.Appendf(nil, "%s %q %q %#v", situation, tiers, p.Planner.TempRoot(), profile))
	whole := Result{Tier: tiers[0]}
	if hasPass(pass) {
		return whole
	}
	result := p.Run(ctx, tiers)
	if result == whole && ctx.Err() == nil {
		keepPass(pass)
	}
	return result
}
