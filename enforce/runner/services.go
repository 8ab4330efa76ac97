package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/enforce/kernel"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/point/shipped"
	"github.com/skillhold/skillhold/registry"
)

// maxTasks bounds the commands that one runner has running at once, with the supervisor.
const maxTasks = 4096

// services are the proxy, the gateway and the kernel of one runner. The rest of
// the package reaches them only through the functions in this file, and a [session].
type services struct {
	upstreams  []upstream
	servers    []toolServer
	supervisor *kernel.Supervisor
	log        *slog.Logger

	sandboxErr error
	socketErr  error // why a skill cannot be given listeners
	results    serviceResults
}

// newServices reads the profile's upstreams and servers. Neither cfg.LookupEnv
// nor cfg.Logger is nil. Nothing is served until their probe has finished.
func newServices(cfg Config) (*services, error) {
	upstreams, upstreamErr := readUpstreams(cfg.Profile.Upstreams, cfg.LookupEnv)
	servers, serverErr := readServers(cfg.Profile, cfg.LookupEnv)
	if err := errors.Join(upstreamErr, serverErr); err != nil {
		return nil, err
	}
	supervisor, err := kernel.Boot(kernel.Config{Tasks: maxTasks, Logger: cfg.Logger})
	if err != nil {
		return nil, err
	}
	unprobed := errors.New("it has not been probed")
	return &services{
		upstreams: upstreams, servers: servers, supervisor: supervisor, log: cfg.Logger,
		sandboxErr: unprobed, socketErr: unprobed,
	}, nil
}

// startProbe probes the services while the caller probes the sandbox, which takes
// about as long. The results count only if that ends in the tier that they were tried in.
func (s *services) startProbe(ctx context.Context, tiers []sandbox.Tier, try serviceTrial) (finish func(sandboxResult)) {
	var probing sync.WaitGroup
	if slices.Contains(tiers, sandbox.Namespaces) && sandbox.Supported() == nil {
		probing.Go(func() { s.results = probeServices(ctx, try) })
	}
	return func(found sandboxResult) {
		probing.Wait()
		s.sandboxErr, s.socketErr = found.err, found.err
		if found.err == nil && found.tier != sandbox.Namespaces {
			s.socketErr = fmt.Errorf("the %s tier gives a skill no socket to reach the host through; that takes the %s tier", found.tier, sandbox.Namespaces)
		}
	}
}

// probed returns why one of the three points cannot hold a kind on this machine,
// whatever the selector. It is the result that Runner.Probes shows, and it is asked
// before accept. shell:run and the host's own tools need no socket, and so no tier but any.
func (s *services) probed(_, kind string) error {
	if kind == kinds.Shell || kind == kinds.Tool {
		return s.sandboxErr
	}
	return s.served(kind)
}

// served returns why a kind cannot be served to a skill over a socket.
func (s *services) served(kind string) error {
	if s.socketErr != nil {
		return s.socketErr
	}
	switch kind {
	case kinds.Connect:
		return s.results.proxy
	case kinds.Model, kinds.Credential:
		return s.results.upstream
	case kinds.Introspect:
		return s.results.kernel
	}
	return s.results.gateway
}

// limits lists what a point does not stop, for Runner.Probes.
func (s *services) limits(point string) []string {
	switch point {
	case shipped.EgressProxy:
		return []string{
			"cannot see inside a tunnel, so a granted front can lead to other sites behind it",
			"an upstream that echoes its request's headers reveals the secret",
		}
	case shipped.RPCAuthorizer:
		return []string{
			"bounds which tool is called, not what that tool touches",
			"the profile's servers are not confined, and a write grant is not checked against what their code goes on to load",
		}
	case shipped.Kernel:
		return []string{"a model: its tasks are this runner's commands, not the machine's processes"}
	}
	return nil
}

// accept is a point's Accept hook: its own refusals of one capability, such as a missing upstream.
func (s *services) accept(_ context.Context, _ string, r registry.Request) error {
	switch r.Kind {
	case kinds.Connect, kinds.Shell, kinds.Introspect:
		return nil
	case kinds.Model, kinds.Credential:
		return s.acceptUpstream(r)
	case kinds.Tool:
		return s.acceptTools(r)
	}
	return s.acceptService(r)
}

// offers reports whether a gateway server offers a tool that a tool:call capability covers.
// If none does, the capability is for the host's dispatcher, and needs no shipped point.
func (s *services) offers(c enforce.Capability) bool {
	return slices.ContainsFunc(s.servers, func(server toolServer) bool { return server.offersAny(c.Resources) })
}
