package gateway

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
)

const token = "tok-0123456789"

func fixtureCommand(t *testing.T, mode, journal string) Command {
	self, err := os.Executable()
	require.NoError(t, err)
	return Command{
		Path: self, Secrets: []string{token},
		Env: []string{"FIXTURE=" + mode, "JOURNAL=" + journal, "TOKEN=" + token, "GORACE=atexit_sleep_ms=0"},
	}
}

// A rig is a gateway in front of one server.
type rig struct {
	*Gateway
	server  *Server
	url     string
	journal string
	mu      sync.Mutex
	audit   bytes.Buffer
}

// newRig starts the fixture as the server "box", and grants the tools named.
func newRig(t *testing.T, granted ...string) *rig {
	journal := filepath.Join(t.TempDir(), "journal")
	r := rigFor(t, fixtureCommand(t, "server", journal), granted...)
	r.journal = journal
	return r
}

func rigFor(t *testing.T, cmd Command, granted ...string) *rig {
	r := &rig{}
	var err error
	r.server, err = Start(t.Context(), "box", cmd)
	require.NoError(t, err)
	t.Cleanup(r.server.Close)
	r.Gateway = New(Config{Tools: r.server.Tools(), Log: slog.New(slog.NewJSONHandler(r, nil)), Check: func(tool string) (string, error) {
		if !slices.ContainsFunc(granted, func(g string) bool { return ToolName("box", g) == tool }) {
			return "tool:call:" + tool, fmt.Errorf("the skill lacks tool:call:%s", tool)
		}
		return "tool:call:" + tool, nil
	}})
	front := httptest.NewServer(r.Gateway)
	t.Cleanup(front.Close)
	r.url = front.URL
	return r
}

func (r *rig) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.audit.Write(p)
}

type auditLine struct{ Msg, Point, Capability, Request, Reason string }

func (r *rig) auditLines(t *testing.T) (lines []auditLine) {
	r.mu.Lock()
	defer r.mu.Unlock()
	require.NotContains(t, r.audit.String(), "hush", "arguments are never logged")
	for text := range strings.Lines(r.audit.String()) {
		var line auditLine
		require.NoError(t, json.Unmarshal([]byte(text), &line))
		lines = append(lines, line)
	}
	return lines
}

// reached is what the server has been asked, by its own account.
func (r *rig) reached() string {
	text, _ := os.ReadFile(r.journal) // absent until the first call
	return string(text)
}

func (r *rig) awaitJournal(t *testing.T, line string) {
	t.Helper()
	require.Eventually(t, func() bool { return strings.Contains(r.reached(), line+"\n") }, time.Minute, 5*time.Millisecond)
}

func (r *rig) connect(t *testing.T, version string, opts *mcp.ClientOptions) *mcp.ClientSession {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "skill"}, opts).Connect(t.Context(),
		&mcp.StreamableClientTransport{Endpoint: r.url}, &mcp.ClientSessionOptions{ProtocolVersion: version})
	require.NoError(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return session
}

// post sends a body as a script would, with no handshake. The headers come as name, value.
func post(g *Gateway, body string, headers ...string) *httptest.ResponseRecorder {
	req := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
	req.Header.Set("Content-Type", "application/json")
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	w := httptest.NewRecorder()
	g.ServeHTTP(w, req)
	return w
}

func rpc(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)
}

func callOf(tool string) string {
	return rpc("tools/call", fmt.Sprintf(`{"name":%q}`, ToolName("box", tool)))
}

func gone(pid string) bool {
	line, err := os.ReadFile("/proc/" + pid + "/stat")
	return err != nil || strings.Contains(string(line), ") Z ")
}

func names(tools []*mcp.Tool) (names []string) {
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	return names
}

func text(t *testing.T, result *mcp.CallToolResult) string {
	require.Len(t, result.Content, 1)
	return result.Content[0].(*mcp.TextContent).Text
}
