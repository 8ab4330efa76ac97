package runner

import (
	"context"
	"errors"
	"net"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/sandbox"
	"github.com/skillhold/skillhold/registry"
)

// The points that the host serves to a skill, beside the sandbox.
const (
	pointEgress  = "egress-proxy"
	pointGateway = "rpc-authorizer"
	pointKernel  = "kernel"
)

// services are the proxy, the gateway and the kernel of one runner. The rest of
// the package reaches them only through the functions in this file.
type services struct {
	sandboxErr error
}

// machine is what New has found out about the sandbox.
type machine struct {
	// tier is the one that passed its probe. Only sandbox.Namespaces can have listeners.
	tier sandbox.Tier
	// err is why no tier passed. The tier is then empty, and try fails.
	err error
	// try runs steps in a confined stand-in for a skill, by the path that a command
	// takes: it serves s, and closes it. Steps reach a port of s at "127.0.0.1:PORT".
	// For a control, sandbox.NewTrial(steps...).Unconfined runs them on the host.
	try func(ctx context.Context, s *session, steps ...sandbox.Step) ([]sandbox.Outcome, error)
}

// newServices probes the services, once, from New. Neither cfg.LookupEnv nor
// cfg.Logger is nil. A probe that fails is a missing point; an error fails New.
func newServices(_ context.Context, _ Config, m machine) (*services, error) {
	return &services{sandboxErr: m.err}, nil
}

// probed returns why one of the three points cannot hold a kind on this machine,
// whatever the selector. It is the result that Runner.Probes shows, and it is asked
// before accept. shell:run and the host's own tools need no socket, and so no tier but any.
func (s *services) probed(_, kind string) error {
	if kind == "shell:run" || kind == "tool:call" {
		return s.sandboxErr
	}
	return errors.New("the runner does not serve it")
}

// limits lists what a point does not stop, for Runner.Probes.
func (s *services) limits(_ string) []string { return nil }

// accept is a point's Accept hook: its own refusals of one capability, such as a missing upstream.
func (s *services) accept(_ context.Context, _ string, _ registry.Request) error { return nil }

// offers reports whether a gateway server offers a tool that a tool:call capability covers.
// If none does, the capability is for the host's dispatcher, and needs no shipped point.
func (s *services) offers(_ enforce.Capability) bool { return false }

// open prepares the services for one command, after its grant has been checked
// and before anything starts. An error fails the start. ctx is the command's.
func (s *services) open(_ context.Context, _ *enforce.Grant) (*session, error) {
	return &session{}, nil
}

// session is the services of one command. The zero value serves nothing.
type session struct {
	// ports are listened on at 127.0.0.1 inside the sandbox. Its network is empty, so fixed ports never clash.
	ports []int
	// env, as NAME=VALUE, is added to the skill's environment, and wins over everything else in it.
	env []string
}

// serve is called once the skill has started, with one listener for each port,
// in order; connections have queued until now. It must not block. The session owns the listeners.
func (s *session) serve(_ []net.Listener) {}

// close is called exactly once: from Wait when the process tree has ended, or,
// without serve, when the start has failed. Nothing of the session may outlive it.
func (s *session) close() error { return nil }
