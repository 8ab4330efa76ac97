// Package gateway is the MCP server that a confined skill talks to. It stands
// in front of the host's real servers, lists only granted tools, and forwards
// only calls to them. No message is passed on as it came: a call is decoded,
// checked and sent anew, so a server cannot read it differently.
//
// A [Gateway] serves one skill. Nothing in a request says who is calling.
//
// Not enforced: what a granted tool does with its arguments, or what it returns when it succeeds.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillhold/skillhold/internal/point/audit"
)

const (
	maxRequestBytes = 4 << 20
	maxReplyBytes   = 16 << 20
	maxTools        = 10_000 // of one server
	startTimeout    = 60 * time.Second
	callTimeout     = 10 * time.Minute
	stopTimeout     = 2 * time.Second // for each of the two polite ways to stop a server
)

// Config says what one skill may call.
type Config struct {
	// Tools are all that could be offered. Check picks among them.
	Tools []Tool
	// Check names the capability through which a tool is reached, and returns
	// an error, which the skill is told, if the grant lacks it. It is also asked
	// about names that no tool has. Nil denies everything.
	Check func(tool string) (capability string, err error)
	// Log receives each decision, without arguments or results. It may be nil.
	Log *slog.Logger
}

// A Gateway is an http.Handler that speaks MCP's streamable HTTP. It keeps no
// sessions, so a client need not shake hands before its first call.
type Gateway struct {
	check       func(string) (string, error)
	log         *slog.Logger
	offered     map[string]bool
	plain       http.Handler // replies with one JSON value
	streaming   http.Handler // replies with events, so that progress can come first
	running     running
	callTimeout time.Duration
}

// New makes a Gateway that offers those of cfg.Tools that cfg.Check allows.
func New(cfg Config) (*Gateway, error) {
	g := &Gateway{check: cfg.Check, log: cfg.Log, offered: map[string]bool{}, callTimeout: callTimeout}
	if g.check == nil {
		g.check = func(tool string) (string, error) { return "tool:call:" + tool, errors.New("no tool is granted") }
	}
	server := mcp.NewServer(identity(), &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
		// Every list depends on the grant, so no cache may share one.
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})
	for _, t := range cfg.Tools {
		capability, err := g.check(t.Name())
		if err != nil {
			continue
		}
		if err := addTool(server, t.definition, g.handler(t, capability)); err != nil {
			return nil, err
		}
		g.offered[t.Name()] = true
	}
	server.AddReceivingMiddleware(g.authorize)

	handler := func(plain bool) http.Handler {
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
			&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: plain, MaxRequestBodyBytes: maxRequestBytes})
	}
	g.plain, g.streaming = handler(true), handler(false)
	return g, nil
}

func identity() *mcp.Implementation { return &mcp.Implementation{Name: "skillhold", Version: "1"} }

// addTool survives a server's bad schema, on which the SDK panics.
func addTool(s *mcp.Server, t *mcp.Tool, h mcp.ToolHandler) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("tool %q has a definition that MCP does not allow: %v", t.Name, p)
		}
	}()
	s.AddTool(t, h)
	return nil
}

// authorize logs a listing, and explains a call that cannot be made. It is not
// what stops one: a tool that is not granted has no handler.
func (g *Gateway) authorize(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if method == "tools/list" {
			g.record(ctx, audit.Allowed, "", method, "")
		}
		call, ok := req.(*mcp.CallToolRequest)
		if !ok || g.offered[call.Params.Name] {
			return next(ctx, method, req)
		}
		name := audit.Clip(call.Params.Name)
		capability, err := g.check(call.Params.Name)
		if err == nil {
			err = fmt.Errorf("no server behind the gateway offers a tool %q", name)
		}
		g.record(ctx, audit.Denied, capability, "tools/call "+name, err.Error())
		return nil, refusal(jsonrpc.CodeInvalidParams, err.Error())
	}
}

func (g *Gateway) handler(t Tool, capability string) mcp.ToolHandler {
	request := "tools/call " + t.Name()
	return func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		ctx, cancel := context.WithTimeout(ctx, g.callTimeout)
		defer cancel()
		if wanted, ok := ctx.Value(wantedKey{}).(context.Context); ok {
			defer context.AfterFunc(wanted, cancel)()
		}
		allowed := audit.Event{Outcome: audit.Allowed, Point: pointName, Capability: capability, Request: request}
		if err := allowed.RecordFirst(ctx, g.log); err != nil {
			return nil, refusal(jsonrpc.CodeInternalError, audit.Unrecorded)
		}
		result, err := t.call(ctx, req)

		var answer serverError
		switch {
		case err == nil:
			return result, nil
		case errors.As(err, &answer):
			return nil, answer.wire // the server's own answer: the skill's business, not the log's
		case errors.Is(ctx.Err(), context.DeadlineExceeded):
			err = fmt.Errorf("%s did not answer within %v", t.Name(), g.callTimeout)
		case ctx.Err() != nil:
			err = errors.New("the call was cancelled")
		}
		g.record(ctx, audit.Failed, capability, request, err.Error())
		return nil, refusal(jsonrpc.CodeInternalError, err.Error())
	}
}

const pointName = "rpc-authorizer"

func (g *Gateway) record(ctx context.Context, o audit.Outcome, capability, request, reason string) {
	audit.Event{Outcome: o, Point: pointName, Capability: capability, Request: request, Reason: reason}.Record(ctx, g.log)
}

func refusal(code int64, reason string) *jsonrpc.Error {
	return &jsonrpc.Error{Code: code, Message: "skillhold: " + audit.Clip(reason)}
}
