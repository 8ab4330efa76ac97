package cli

import (
	"context"

	"github.com/skillhold/skillhold/enforce"
)

// liveHost makes a host that resolves on this machine.
func liveHost(_ context.Context, cfg enforce.Config) (*enforce.Host, error) {
	cfg.Described, cfg.Shipped = false, false
	return enforce.NewHost(cfg)
}
