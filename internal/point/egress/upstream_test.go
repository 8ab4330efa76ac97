package egress

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const secret = "sk-real-0123456789"

func modelAt(url string) UpstreamConfig {
	return UpstreamConfig{
		Capability: "llm:invoke", URL: url, Header: "x-model-key", Prefix: "Key ", Secret: secret,
		Routes: []string{"POST /v1/messages", "GET /v1/models/*", "GET /v1/jobs/*/status", "GET /"},
		Model:  ModelConfig{API: otherAPI},
	}
}

func newUpstream(t testing.TB, cfg UpstreamConfig) *Upstream {
	t.Helper()
	u, err := NewUpstream(cfg)
	require.NoError(t, err)
	t.Cleanup(u.Close)
	return u
}

func TestUpstreamForwardsOnlyListedRoutes(t *testing.T) {
	var log auditLog
	s := newSite(t, httptest.NewServer, hello)
	cfg := modelAt(s.URL)
	cfg.Log = log.logger()
	addr := start(t, newUpstream(t, cfg))

	for status, lines := range map[int][]string{
		200: {"POST /v1/messages", "POST /v1/messages?beta=hush", "POST /v1/%6dessages", "GET /", "GET /v1/models/m-1.5:latest",
			"GET /v1/models/org/m", "GET /v1/models/m/", "GET /v1/jobs/7/status", "GET http://127.0.0.1:1/v1/models/m"},
		403: {"GET /v1/messages", "post /v1/messages", "POST /v1/messages/", "POST /v1/messages/batches", "POST /v1/messagesx",
			"POST /V1/messages", "GET /v1/models", "GET /v1/models/", "HEAD2 /", "DELETE /v1/models/m", "TRACE /v1/messages",
			"GET /v1/jobs/7/8/status", "GET /v1/keys"},
		400: {"GET /v1/models/../keys", "GET /v1/models/%2e%2E/keys", "GET /v1/models/.%2e/keys", "GET /v1/models/./m",
			"GET /v1/models/..%2fkeys", "GET /v1/models/%252e%252e/keys", "GET /v1/models/..;/keys", `GET /v1/models/..\keys`,
			"GET /v1/models/..%5ckeys", "GET /v1/models/..%20/keys", "GET /v1/models/%c0%ae%c0%ae/keys", "GET /v1/models/m%00",
			"GET /v1/jobs/7%3f/status", "GET /v1/jobs/7#/status", "GET /v1/jobs//status", "GET //v1/models/m", "OPTIONS *", "CONNECT 127.0.0.1:1"},
	} {
		for _, line := range lines {
			before := len(s.requests())
			got := ask(t, addr, line)
			assert.Equal(t, status, got.status, line)
			assert.NotContains(t, got.body, secret)
			arrived := s.requests()[before:]
			if status != http.StatusOK {
				assert.Empty(t, arrived, line)
			} else if assert.Len(t, arrived, 1, line) {
				assert.Equal(t, "Key "+secret, arrived[0].Header.Get("X-Model-Key"))
				assert.Equal(t, s.addr, arrived[0].Host)
			}
		}
	}
	assert.Contains(t, ask(t, addr, "GET /v1/keys").body, "llm:invoke does not cover GET /v1/keys; its routes are POST /v1/messages, ")
	assert.Equal(t, http.StatusForbidden, ask(t, addr, "GET /", "Connection: Upgrade", "Upgrade: websocket").status)
	assert.Contains(t, log.lines(t), auditLine{"allowed", "egress-proxy", "llm:invoke", "POST /v1/messages", ""})
	assert.NotContains(t, log.String(), secret)
	assert.NotContains(t, log.String(), "hush")
}

func TestUpstreamOverTLSWithABasePath(t *testing.T) {
	s := newSite(t, httptest.NewTLSServer, hello)
	s.Config.ErrorLog = silent()
	assert.Contains(t, ask(t, start(t, newUpstream(t, modelAt(s.URL))), "GET /").body, "certificate does not verify")
	assert.Empty(t, s.requests())

	u := newUpstream(t, modelAt(s.URL+"/team/"))
	u.transport.TLSClientConfig = s.Client().Transport.(*http.Transport).TLSClientConfig
	assert.Equal(t, "hello", ask(t, start(t, u), "GET /v1/models/a%20b?x=1").body)
	assert.Equal(t, "/team/v1/models/a%20b?x=1", s.requests()[0].RequestURI)
}

func TestSkillsHeadersCannotReplaceTheSecret(t *testing.T) {
	s := newSite(t, httptest.NewServer, hello)
	addr := start(t, newUpstream(t, modelAt(s.URL)))
	for _, headers := range [][]string{
		{"X-Model-Key: mine", "x-model-key: mine too"},
		{"X_Model_Key: mine"},
		{"Connection: X-Model-Key"},
		{"Authorization: Bearer mine", "X-Api-Key: mine", "Cookie: session=mine"},
		{"X-HTTP-Method-Override: TRACE", "X-Original-URL: /v1/keys", "X-Forwarded-Host: other.example", "X-Forwarded-Prefix: /x"},
	} {
		require.Equal(t, http.StatusOK, ask(t, addr, "POST /v1/messages", append(headers, "Api-Version: 2")...).status)
		all := s.requests()
		assert.Equal(t, http.Header{"X-Model-Key": {"Key " + secret}, "Api-Version": {"2"}, "Content-Length": {"0"}}, all[len(all)-1].Header)
	}

	trailers := make(chan http.Header, 1)
	s = newSite(t, httptest.NewServer, func(w http.ResponseWriter, r *http.Request) {
		hello(w, r)
		trailers <- r.Trailer
	})
	dialWire(t, start(t, newUpstream(t, modelAt(s.URL)))).send(t,
		request("POST /v1/messages", "Transfer-Encoding: chunked", "Trailer: X-Model-Key")+"1\r\nx\r\n0\r\nX-Model-Key: mine\r\n\r\n")
	assert.Empty(t, <-trailers)
}

func TestUpstreamWithoutASecretSendsNoCredential(t *testing.T) {
	s := newSite(t, httptest.NewServer, hello)
	ask(t, start(t, newUpstream(t, UpstreamConfig{URL: s.URL, Routes: []string{"GET /"}})), "GET /", "Authorization: mine")
	assert.Empty(t, s.requests()[0].Header)
}

func TestUpstreamFollowsNoRedirectAndHidesTheSecretInHeaders(t *testing.T) {
	other := newSite(t, httptest.NewServer, hello)
	s := newSite(t, httptest.NewServer, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Debug", "got "+r.Header.Get("X-Model-Key"))
		w.Header().Set("Set-Cookie", "session=as-good-as-the-key")
		http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
	})
	got := ask(t, start(t, newUpstream(t, modelAt(s.URL))), "POST /v1/messages")
	assert.Equal(t, http.StatusTemporaryRedirect, got.status)
	assert.Equal(t, other.URL, got.header.Get("Location"))
	assert.NotContains(t, got.header, "X-Debug")
	assert.NotContains(t, got.header, "Set-Cookie")
	assert.Empty(t, other.requests())
}

func TestEventsArriveAsTheyAreSent(t *testing.T) {
	received := make(chan struct{})
	s := newSite(t, httptest.NewServer, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for i := range 3 {
			fmt.Fprintf(w, "data: %d\n", i)
			_ = http.NewResponseController(w).Flush()
			select { // the next is not sent until this one has been read
			case <-received:
			case <-r.Context().Done():
			}
		}
	})
	client := &http.Client{Timeout: time.Minute, Transport: s.Client().Transport}
	resp, err := client.Post("http://"+start(t, newUpstream(t, modelAt(s.URL)))+"/v1/messages", "application/json", strings.NewReader("{}"))
	require.NoError(t, err)
	defer resp.Body.Close()
	events := bufio.NewReader(resp.Body)
	for i := range 3 {
		line, err := events.ReadString('\n')
		require.NoError(t, err)
		assert.Equal(t, fmt.Sprintf("data: %d\n", i), line)
		received <- struct{}{}
	}
}

func TestBrokenUpstream(t *testing.T) {
	for _, c := range []struct {
		name    string
		status  int
		handler http.HandlerFunc
	}{
		{"dead", 502, hangUp},
		{"silent", 504, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }},
		{"garbled, quoting the secret", 502, func(w http.ResponseWriter, r *http.Request) {
			c, _, _ := http.NewResponseController(w).Hijack()
			defer c.Close()
			fmt.Fprintf(c, "%s\r\n\r\n", r.Header.Get("X-Model-Key"))
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var log auditLog
			cfg := modelAt(newSite(t, httptest.NewServer, c.handler).URL)
			cfg.Log = log.logger()
			u := newUpstream(t, cfg)
			if c.status == http.StatusGatewayTimeout {
				u.transport.ResponseHeaderTimeout = 100 * time.Millisecond
			}
			got := ask(t, start(t, u), "POST /v1/messages")
			assert.Equal(t, c.status, got.status)
			assert.Contains(t, got.body, "the upstream of llm:invoke")
			assert.Equal(t, "failed", log.lines(t)[1].Msg)
			assert.NotContains(t, got.body+log.String(), secret)
		})
	}
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestUpstreamBoundsTheBody(t *testing.T) {
	s := newSite(t, httptest.NewServer, hello)
	u := newUpstream(t, modelAt(s.URL))
	assert.Equal(t, http.StatusRequestEntityTooLarge, ask(t, start(t, u), "POST /v1/messages", fmt.Sprint("Content-Length: ", maxUpstreamBody+1)).status)
	assert.Empty(t, s.requests())

	for size, want := range map[int64]int{maxUpstreamBody: http.StatusOK, maxUpstreamBody + 1: http.StatusRequestEntityTooLarge} {
		w := httptest.NewRecorder()
		u.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/v1/messages", io.LimitReader(zeros{}, size)))
		assert.Equal(t, want, w.Code, "a body of unknown length")
	}
}

func TestBadUpstreamConfig(t *testing.T) {
	route := func(text string) func(*UpstreamConfig) {
		return func(c *UpstreamConfig) { c.Routes = []string{text} }
	}
	for want, spoil := range map[string]func(*UpstreamConfig){
		"url must be":           func(c *UpstreamConfig) { c.URL = "llm.example/" + secret },
		"user info":             func(c *UpstreamConfig) { c.URL = "https://me:" + secret + "@llm.example" },
		"a query":               func(c *UpstreamConfig) { c.URL = "https://llm.example?key=" + secret },
		`"Host" cannot carry`:   func(c *UpstreamConfig) { c.Header = "Host" },
		`"a b" cannot carry`:    func(c *UpstreamConfig) { c.Header = "a b" },
		"line break":            func(c *UpstreamConfig) { c.Secret += "\n" },
		"no routes":             func(c *UpstreamConfig) { c.Routes = nil },
		"a method in capitals":  route("/v1/messages"),
		"TRACE could reveal":    route("TRACE /"),
		"must be a whole":       route("GET /v1/m*"),
		"has a dot segment":     route("GET /v1/../x"),
		"must start with /":     route("GET v1"),
		"the path holds one of": route("GET /v1?x=1"),
	} {
		cfg := modelAt("https://llm.example")
		spoil(&cfg)
		_, err := NewUpstream(cfg)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), secret)
	}
}
