package egress

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func listen(t testing.TB) net.Listener {
	t.Helper()
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = ln.Close() })
	return ln
}

// start serves h for the rest of the test, and gives its address.
func start(t testing.TB, h http.Handler) string {
	t.Helper()
	ln := listen(t)
	s := Serve(ln, h)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return ln.Addr().String()
}

func granting(dests ...string) ProxyConfig {
	return ProxyConfig{Check: func(dest string) error {
		if !slices.Contains(dests, dest) {
			return fmt.Errorf("the skill lacks network:connect:%s", dest)
		}
		return nil
	}}
}

func startProxy(t testing.TB, cfg ProxyConfig) string {
	t.Helper()
	p := NewProxy(cfg)
	t.Cleanup(p.Close)
	return start(t, p)
}

// through is a client that sends everything by way of the proxy, and trusts the test servers.
func through(t testing.TB, proxy string, trusted *httptest.Server) *http.Client {
	transport := trusted.Client().Transport.(*http.Transport).Clone()
	transport.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: proxy})
	t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport}
}

// A site is a loopback server that remembers what it was asked.
type site struct {
	*httptest.Server
	addr string
	mu   sync.Mutex
	seen []*http.Request
}

func newSite(t testing.TB, newServer func(http.Handler) *httptest.Server, h http.HandlerFunc) *site {
	s := &site{}
	s.Server = newServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.seen = append(s.seen, r.Clone(r.Context()))
		s.mu.Unlock()
		h(w, r)
	}))
	s.addr = s.Listener.Addr().String()
	t.Cleanup(s.Close)
	return s
}

func (s *site) requests() []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.seen)
}

func hello(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	_, _ = io.WriteString(w, "hello")
}

// hangUp stands for a dead server. A closed port would not do: another test could be given it.
func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

type reply struct {
	status int
	header http.Header
	body   string
}

func readReply(t testing.TB, resp *http.Response, err error) reply {
	t.Helper()
	require.NoError(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return reply{resp.StatusCode, resp.Header, string(body)}
}

func get(t testing.TB, c *http.Client, url string) reply {
	t.Helper()
	resp, err := c.Get(url)
	return readReply(t, resp, err)
}

// A wire is a connection for requests that net/http would not send.
type wire struct {
	*net.TCPConn
	in *bufio.Reader
}

func dialWire(t testing.TB, addr string) wire {
	t.Helper()
	c, err := net.Dial("tcp", addr)
	require.NoError(t, err)
	t.Cleanup(func() { _ = c.Close() })
	require.NoError(t, c.SetDeadline(time.Now().Add(2*time.Minute)))
	return wire{c.(*net.TCPConn), bufio.NewReader(c)}
}

func (w wire) send(t testing.TB, text string) reply {
	t.Helper()
	_, err := io.WriteString(w, text)
	require.NoError(t, err)
	resp, err := http.ReadResponse(w.in, nil)
	if err == nil && resp.Status == "200 Connection established" {
		return reply{status: resp.StatusCode}
	}
	return readReply(t, resp, err)
}

// ask sends one request line, with any headers, on a new connection.
func ask(t testing.TB, addr, line string, headers ...string) reply {
	t.Helper()
	w := dialWire(t, addr)
	defer w.Close()
	return w.send(t, request(line, headers...))
}

func request(line string, headers ...string) string {
	return strings.Join(slices.Concat([]string{line + " HTTP/1.1", "Host: ignored.example"}, headers, []string{"", ""}), "\r\n")
}

type auditLine struct{ Msg, Point, Capability, Request, Reason string }

type auditLog struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *auditLog) logger() *slog.Logger { return slog.New(slog.NewJSONHandler(l, nil)) }

func (l *auditLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *auditLog) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func (l *auditLog) lines(t testing.TB) (lines []auditLine) {
	for text := range strings.Lines(l.String()) {
		var line auditLine
		require.NoError(t, json.Unmarshal([]byte(text), &line))
		lines = append(lines, line)
	}
	return lines
}
