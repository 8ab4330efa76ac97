package egress

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// startImpatient serves a proxy to one granted site, within the limits given.
func startImpatient(t *testing.T, limits patience, h http.HandlerFunc) (proxy string, granted *site) {
	granted = newSite(t, httptest.NewServer, h)
	ln, p := listen(t), NewProxy(granting(granted.addr))
	s := serve(ln, p, limits)
	t.Cleanup(func() {
		require.NoError(t, s.Close())
		p.Close()
	})
	return ln.Addr().String(), granted
}

func TestBadRequestsGetAnAnswer(t *testing.T) {
	const short, long = 200 * time.Millisecond, time.Minute
	for _, c := range []struct {
		name, text   string
		header, body time.Duration
		status       int
		says         string
	}{
		{"not HTTP", "\x16\x03\x01 nonsense\r\n\r\n", long, long, 400, "Bad Request"},
		{"not a proxy request", request("GET /"), long, long, 400, "this is a proxy"},
		{"huge header", request("GET URL", "X: "+strings.Repeat("x", maxHeaderBytes+8192)), long, long, 431, "Too Large"},
		{"two lengths", request("POST URL", "Content-Length: 1", "Content-Length: 2"), long, long, 400, "Bad Request"},
		{"bad chunk", request("POST URL", "Transfer-Encoding: chunked") + "zz\r\n", long, long, 400, "body is malformed"},
		{"stalled headers", "GET URL HTTP/1.1\r\nHost: x\r\n", time.Second, long, 408, "headers took over 1s"},
		{"stalled body", request("POST URL", "Content-Length: 10") + "half", long, short, 408, "body stopped arriving"},
		{"stalled body of a refused request", request("POST http://127.0.0.1:1", "Content-Length: 10"), long, short, 403, "lacks"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			proxy, s := startImpatient(t, patience{connections: 8, header: c.header, body: c.body}, hello)
			got := dialWire(t, proxy).send(t, strings.Replace(c.text, "URL", s.URL, 1))
			assert.Equal(t, c.status, got.status)
			assert.Contains(t, got.body, c.says)
			assert.Equal(t, "hello", ask(t, proxy, "GET "+s.URL).body, "the proxy carries on")
		})
	}
}

func TestReplyMayOutlastTheRequestsLimits(t *testing.T) {
	t.Parallel()
	const limit = time.Second
	proxy, s := startImpatient(t, patience{connections: 8, header: limit, body: limit}, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		time.Sleep(limit + limit/2)
		hello(w, r)
	})
	tunnel := dialWire(t, proxy)
	require.Equal(t, http.StatusOK, tunnel.send(t, request("CONNECT "+s.addr)).status)
	assert.Equal(t, "hello", dialWire(t, proxy).send(t, request("POST "+s.URL, "Content-Length: 4")+"body").body)
	assert.Equal(t, "hello", tunnel.send(t, request("GET /")).body)
}

func TestConnectionLimit(t *testing.T) {
	proxy, s := startImpatient(t, patience{connections: 2, header: time.Minute, body: time.Minute}, hello)
	plain, tunnel := dialWire(t, proxy), dialWire(t, proxy)
	require.Equal(t, http.StatusOK, plain.send(t, request("GET "+s.URL)).status)
	require.Equal(t, http.StatusOK, tunnel.send(t, request("CONNECT "+s.addr)).status)

	got := ask(t, proxy, "GET "+s.URL)
	assert.Equal(t, http.StatusServiceUnavailable, got.status)
	assert.Contains(t, got.body, "2 connections are open already")

	require.NoError(t, tunnel.Close())
	deadline := time.Now().Add(time.Minute)
	for ask(t, proxy, "GET "+s.URL).status != http.StatusOK {
		require.True(t, time.Now().Before(deadline), "the tunnel's slot was never given back")
	}
}

func TestCloseWaitsForHandlers(t *testing.T) {
	ln := listen(t)
	entered, finished := make(chan struct{}), false
	s := Serve(ln, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		close(entered)
		<-r.Context().Done()
		time.Sleep(50 * time.Millisecond)
		finished = true
	}))
	_, err := io.WriteString(dialWire(t, ln.Addr().String()), request("GET /"))
	require.NoError(t, err)
	<-entered
	require.NoError(t, s.Close())
	assert.True(t, finished)
}
