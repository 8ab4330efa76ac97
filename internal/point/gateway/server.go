package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Server is a running MCP server of the host's, with the gateway as its only client.
type Server struct {
	name     string
	process  *process
	session  *mcp.ClientSession
	tools    []Tool
	progress sync.Map // by the token that the server was given, a func(mcp.ProgressNotificationParams)
}

// serverError is an error that a server gave as its answer to a call.
type serverError struct{ wire *jsonrpc.Error }

func (e serverError) Error() string { return e.wire.Message }

// Start runs a server, shakes hands over its standard input and output, and
// reads its tools. The context bounds only that; the server runs until Close.
// An error quotes the end of the server's standard error, without cmd.Secrets.
func Start(ctx context.Context, name string, cmd Command) (*Server, error) {
	if !ValidServerName(name) {
		return nil, fmt.Errorf("server %q: its name must not hold __ or end in _", name)
	}
	// The older handshake comes first. A newer server refuses it in good order,
	// whereas an older one may exit or fall silent when it is sent server/discover.
	const lastWithInitialize, latest = "2025-11-25", ""
	s, err := start(ctx, name, cmd, lastWithInitialize)
	if errors.As(err, new(refusedError)) {
		return start(ctx, name, cmd, latest)
	}
	return s, err
}

// refusedError is a failed start in which the server answered with an error.
type refusedError struct{ error }

func start(ctx context.Context, name string, cmd Command, version string) (*Server, error) {
	p, err := startProcess(cmd)
	if err != nil {
		return nil, fmt.Errorf("server %q did not start: %w", name, err)
	}
	s := &Server{name: name, process: p}
	limited, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := s.connect(limited, version); err != nil {
		timedOut := limited.Err() != nil
		s.Close()
		switch {
		case ctx.Err() != nil:
			return nil, fmt.Errorf("server %q did not start: %w", name, context.Cause(ctx))
		case timedOut:
			err = fmt.Errorf("no answer within %v", startTimeout)
		}
		failure := fmt.Errorf("server %q did not start as an MCP server: %s", name, p.explain(err))
		if errors.As(err, new(*jsonrpc.Error)) {
			return nil, refusedError{failure}
		}
		return nil, failure
	}
	return s, nil
}

func (s *Server) connect(ctx context.Context, version string) (err error) {
	client := mcp.NewClient(identity(), &mcp.ClientOptions{
		// No roots, sampling or elicitation: a server's reach is set by its command alone.
		Capabilities:   &mcp.ClientCapabilities{},
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
		ProgressNotificationHandler: func(_ context.Context, n *mcp.ProgressNotificationClientRequest) {
			token, _ := n.Params.ProgressToken.(string)
			if relay, ok := s.progress.Load(token); ok {
				relay.(func(mcp.ProgressNotificationParams))(*n.Params)
			}
		},
	})
	pipes := &mcp.IOTransport{Reader: s.process.stdout, Writer: patientWriter{s.process.stdin}, MaxLineLength: maxReplyBytes}
	if s.session, err = client.Connect(ctx, recordingTransport{pipes}, &mcp.ClientSessionOptions{ProtocolVersion: version}); err != nil {
		return err
	}
	for tool, err := range s.session.Tools(ctx, nil) {
		if err != nil {
			return fmt.Errorf("listing its tools: %w", err)
		}
		if len(s.tools) == maxTools {
			return fmt.Errorf("it lists over %d tools", maxTools)
		}
		renamed := *tool
		renamed.Name = ToolName(s.name, tool.Name)
		s.tools = append(s.tools, Tool{definition: &renamed, call: s.forward(tool.Name)})
	}
	return nil
}

// Tools are those that the server listed when it started.
func (s *Server) Tools() []Tool { return s.tools }

// Close stops the server and what it started, and fails any call in flight.
func (s *Server) Close() {
	s.process.stop()
	if s.session != nil {
		_ = s.session.Close() // its pipes are closed already
	}
}

// forward sends the tool's name and the arguments, and nothing else that the skill wrote.
func (s *Server) forward(tool string) mcp.ToolHandler {
	return func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		params := &mcp.CallToolParams{Name: tool}
		if len(req.Params.Arguments) > 0 {
			params.Arguments = req.Params.Arguments
		}
		if theirs := req.Params.GetProgressToken(); theirs != nil {
			ours := rand.Text()
			params.SetProgressToken(ours)
			s.progress.Store(ours, func(p mcp.ProgressNotificationParams) {
				p.ProgressToken, p.Meta = theirs, nil
				_ = req.Session.NotifyProgress(ctx, &p) // the call may have just ended
			})
			defer s.progress.Delete(ours)
		}

		var reply recording
		result, err := s.session.CallTool(context.WithValue(ctx, recordingKey{}, &reply), params)
		var wire *jsonrpc.Error
		switch {
		case err != nil && reply.Load() == nil:
			return nil, fmt.Errorf("server %q has stopped, or sent something that is not MCP or is over %d bytes", s.name, maxReplyBytes)
		case errors.As(err, &wire):
			return nil, serverError{redactError(wire, s.process.stderr.secrets)}
		case err != nil:
			return nil, fmt.Errorf("server %q sent a result that is not valid MCP", s.name)
		case result.NeedsInput():
			return nil, fmt.Errorf("server %q asked for input, which the gateway does not pass on", s.name)
		}
		delete(result.Meta, mcp.MetaKeyServerInfo)
		out := &mcp.CallToolResult{Meta: result.Meta, Content: result.Content, IsError: result.IsError}
		if exact := reply.structuredContent(); exact != nil {
			out.StructuredContent = exact
		}
		if out.IsError {
			redactFailure(out, s.process.stderr.secrets)
		}
		return out, nil
	}
}
