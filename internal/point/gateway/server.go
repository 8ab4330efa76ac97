package gateway

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The last version of MCP that begins with initialize, and the first in which each request introduces its client.
const (
	versionWithHandshake = "2025-11-25"
	versionWithMeta      = "2026-07-28"
)

const identity = `{"name":"skillhold","version":"1"}`

// introduction is the members of _meta that stand in for a handshake. It offers no roots, sampling or input.
func introduction(version value) string {
	return fmt.Sprintf(`%q:%s,%q:%s,%q:{}`, mcp.MetaKeyProtocolVersion, version, mcp.MetaKeyClientInfo, identity, mcp.MetaKeyClientCapabilities)
}

func initializeParams(version value) string {
	return fmt.Sprintf(`{"protocolVersion":%s,"capabilities":{},"clientInfo":%s}`, version, identity)
}

// A Server is a running MCP server of the host's, with the gateway as its only client.
type Server struct {
	name    string
	process *process
	peer    *peer
	hangUp  context.CancelFunc
	secrets redactor
	meta    string // what each request has in its _meta
	tools   []Tool
}

// Start runs a server, shakes hands over its standard input and output, and
// reads its tools. The context bounds only that; the server runs until Close.
// An error quotes the end of what else the server wrote, without cmd.Secrets.
func Start(ctx context.Context, name string, cmd Command) (*Server, error) {
	if !ValidServerName(name) {
		return nil, fmt.Errorf("server %q: its name must not hold __ or end in _", name)
	}
	// The older handshake comes first. A newer server refuses it in good order,
	// whereas an older one may exit or fall silent when it is not greeted.
	s, err := start(ctx, name, cmd, "")
	if errors.As(err, new(refusedError)) {
		return start(ctx, name, cmd, introduction(quote(versionWithMeta)))
	}
	return s, err
}

// refusedError is a failed start in which the server answered initialize with an error.
type refusedError struct{ error }

func start(ctx context.Context, name string, cmd Command, meta string) (*Server, error) {
	p, err := startProcess(cmd)
	if err != nil {
		return nil, fmt.Errorf("server %q did not start: %w", name, err)
	}
	running, hangUp := context.WithCancel(context.Background())
	s := &Server{name: name, process: p, hangUp: hangUp, secrets: newRedactor(telltale(cmd.Secrets)), meta: meta}
	s.peer = newPeer(running, p.stdout, patientWriter{p.stdin}, p.stderr)
	limited, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	err = s.greet(limited)
	_, refused := errors.AsType[*serverError](err)
	if err == nil {
		err = s.listTools(limited)
	}
	if err == nil {
		return s, nil
	}
	timedOut := limited.Err() != nil
	s.Close()
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("server %q did not start: %w", name, context.Cause(ctx))
	case timedOut:
		err = fmt.Errorf("no answer within %v", startTimeout)
	}
	failure := fmt.Errorf("server %q did not start as an MCP server: %s", name, p.explain(err))
	if refused {
		return nil, refusedError{failure}
	}
	return nil, failure
}

func (s *Server) greet(ctx context.Context) error {
	if s.meta != "" {
		return nil
	}
	_, release, err := s.ask(ctx, request{method: "initialize", params: constant(initializeParams(quote(versionWithHandshake)))})
	if err != nil {
		return err
	}
	release()
	return s.peer.write(ctx, []byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n"))
}

func constant(params string) func(string) [][]byte {
	return func(string) [][]byte { return [][]byte{[]byte(params)} }
}

// listTools ends at a cursor that is absent, empty or one that it has had before.
func (s *Server) listTools(ctx context.Context) error {
	seen, size := map[string]bool{"": true}, 0
	for params := ""; ; {
		page, release, err := s.ask(ctx, request{method: "tools/list", params: constant("{" + members(params, wrapMeta(s.meta)) + "}")})
		if err != nil {
			return fmt.Errorf("listing its tools: %w", err)
		}
		var tools, cursor value
		_ = fields{"tools": &tools, "nextCursor": &cursor}.from(page) // ask has checked it
		size += len(page)
		_ = each(tools, '[', func(_, listed value) { // without a list it has no tools
			if name, definition := define(s.name, listed); name != "" && len(s.tools) <= maxTools {
				s.tools = append(s.tools, Tool{name: ToolName(s.name, name), definition: definition, call: s.forward(name)})
			}
		})
		next := stringOf(cursor)
		release()
		switch {
		case len(s.tools) > maxTools || size > maxReplyBytes:
			return fmt.Errorf("it lists over %d tools, or over %d bytes of them", maxTools, maxReplyBytes)
		case seen[next]:
			return nil
		}
		seen[next], params = true, `"cursor":`+string(quote(next))
	}
}

// members joins two lists of an object's members, of which either may be empty.
func members(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "," + b
}

func wrapMeta(meta string) string {
	if meta == "" {
		return ""
	}
	return `"_meta":{` + meta + "}"
}

// Tools are those that the server listed when it started.
func (s *Server) Tools() []Tool { return s.tools }

// Close stops the server and what it started, and fails any call in flight.
func (s *Server) Close() {
	s.process.stop()
	s.hangUp()
}

// serverError is an error that a server gave as its answer, without its secrets.
type serverError struct {
	code    int64
	message string
	data    value
}

func (e *serverError) Error() string { return e.message }

// ask returns a result that is an object, to be released after use.
func (s *Server) ask(ctx context.Context, r request) (result value, release func(), err error) {
	got := s.peer.ask(ctx, r)
	switch {
	case got.err != nil:
		err = got.err
	case len(got.refusal) > 0 && got.refusal.Kind() != 'n':
		err = s.refusal(got.refusal)
	case got.result.Kind() != '{':
		err = errGarbled
	default:
		return got.result, got.release, nil
	}
	got.release()
	return nil, nil, err
}

// refusal keeps what is small of an error, since it outlives the reply's share of memory.
func (s *Server) refusal(raw value) *serverError {
	const maxErrorBytes = 64 << 10
	var code, data value
	message := raw // from a server that gives only text
	_ = fields{"code": &code, "message": &message, "data": &data}.from(raw)
	text := stringOf(message)
	e := &serverError{code: jsonrpc.CodeInternalError, message: s.secrets.text(text[:min(len(text), maxErrorBytes)])}
	if n, err := strconv.ParseInt(s.secrets.text(string(code)), 10, 64); err == nil {
		e.code = n
	}
	if len(data) <= maxErrorBytes {
		e.data = s.secrets.json(data).Clone()
	}
	return e
}

// forward sends the tool's name and the arguments, and nothing else that the skill wrote.
func (s *Server) forward(tool string) func(context.Context, *call) (*result, error) {
	return func(ctx context.Context, c *call) (*result, error) {
		r := request{method: "tools/call", sent: c.dropArguments}
		r.params = func(id string) [][]byte {
			meta := s.meta
			if c.progress != nil {
				meta = members(meta, `"progressToken":`+id)
			}
			head := "{" + members(`"name":`+string(quote(tool)), wrapMeta(meta)) + `,"arguments":`
			return [][]byte{[]byte(head), c.arguments, []byte("}")}
		}
		if c.progress != nil {
			r.progress = func(params value) { c.progress(s.secrets.json(params)) }
		}
		raw, release, err := s.ask(ctx, r)
		if err != nil {
			return nil, fmt.Errorf("server %q %w", s.name, err)
		}
		out := &result{release: release}
		var failed, kind value
		_ = fields{ // ask has checked it
			"content": &out.content, "structuredContent": &out.structured, "_meta": &out.meta, "isError": &failed, "resultType": &kind,
		}.from(raw)
		if stringOf(kind) == "input_required" {
			release()
			return nil, fmt.Errorf("server %q asked for input, which the gateway does not pass on", s.name)
		}
		// An error often quotes the request that failed, key and all. A result that succeeded
		// is left as it is: a variable may hold an account's name rather than its key.
		if len(failed) > 0 && failed.Kind() != 'f' {
			out.failed = true
			out.content, out.structured, out.meta = s.secrets.json(out.content), s.secrets.json(out.structured), s.secrets.json(out.meta)
		}
		return out, nil
	}
}
