package gateway

import (
	"context"
	"sync"
)

// running holds the calls in flight. A cancellation comes in a request of its own.
type running struct {
	mu    sync.Mutex
	calls map[*runningCall]bool
}

type runningCall struct {
	client string
	id     string
	cancel context.CancelFunc
}

// begin gives a context that ends with ctx, or when the client cancels the call.
func (r *running) begin(ctx context.Context, client string, id value) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancel(ctx)
	call := &runningCall{client, string(id), cancel}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.calls == nil {
		r.calls = map[*runningCall]bool{}
	}
	r.calls[call] = true
	return ctx, func() {
		cancel()
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.calls, call)
	}
}

// cancel ends a client's call. Clients without a session cannot be told apart,
// so they cancel by closing the call's connection, as MCP has them do.
func (r *running) cancel(client string, id value) {
	if client == "" {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for call := range r.calls {
		if call.client == client && call.id == string(id) {
			call.cancel()
		}
	}
}
