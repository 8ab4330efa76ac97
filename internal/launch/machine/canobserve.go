package machine

import (
	"context"

	"github.com/skillhold/skillhold/internal/launch/probe"
)

// CanObserve returns why the sandbox's denials cannot be named on this machine, if they cannot.
func (m *Machine) CanObserve(ctx context.Context) error {
	if m.Probed.Err != nil {
		return m.Probed.Err
	}
	prober := probe.Prober{Planner: m.Planner, Log: m.Logger}
	return prober.Watching(ctx, m.Probed.Tier)
}
