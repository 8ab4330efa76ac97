package egress

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnOfferOfHTTP2IsDeclinedAndAccountHeadersAreDropped(t *testing.T) {
	s := newSite(t, httptest.NewServer, hello)
	got := ask(t, start(t, newUpstream(t, modelAt(s.URL))), "GET /",
		"Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AAMAAABk", "Anthropic-Version: 1",
		"OpenAI-Organization: other", "openai_project: other", "Anthropic-Workspace-Id: other", "Anthropic-User-Profile-Id: other",
		"X-Goog-User-Project: other", "ChatGPT-Account-Id: other")
	require.Equal(t, "hello", got.body)
	assert.Equal(t, http.Header{"X-Model-Key": {"Key " + secret}, "Anthropic-Version": {"1"}}, s.requests()[0].Header)
}

func TestAnEscapedSlashPassesOnlyWhereARouteSpellsItOut(t *testing.T) {
	s := newSite(t, httptest.NewServer, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.RequestURI) })
	addr := start(t, newUpstream(t, UpstreamConfig{URL: s.URL + "/api", Routes: []string{"GET /projects/team%2Fapp/*", "GET /users/*/keys"}}))
	assert.Equal(t, "/api/projects/team%2Fapp/issues", ask(t, addr, "GET /projects/team%2Fapp/issues").body)
	assert.Equal(t, http.StatusOK, ask(t, addr, "GET /projects/team%2fapp/issues").status)
	for _, path := range []string{"/projects/team/app/issues", "/projects/team%2Fother/issues", "/projects/team%2Fapp/a%2Fb", "/projects/team%2Fapp/a/b%2Fc", "/users/a%2Fb/keys"} {
		assert.GreaterOrEqual(t, ask(t, addr, "GET "+path).status, 400, path)
	}
	assert.Len(t, s.requests(), 2)
}

func TestAClientCanFollowARedirectAmongListedRoutes(t *testing.T) {
	s := newSite(t, httptest.NewServer, func(w http.ResponseWriter, r *http.Request) {
		to := map[string]string{
			"/api/path": "/api/new?a=1", "/api/whole": "http://" + r.Host + "/api/new?a=1", "/api/relative": "new?a=1",
			"/api/unlisted": "/api/keys", "/api/above": "/apiary", "/api/slashes": "/api//other.test",
		}[r.URL.Path]
		if to != "" {
			w.Header().Set("Location", to)
			w.WriteHeader(http.StatusFound)
		}
		_, _ = io.WriteString(w, r.RequestURI+" "+r.Header.Get("Authorization"))
	})
	addr := start(t, newUpstream(t, UpstreamConfig{URL: s.URL + "/api", Secret: "key",
		Routes: []string{"GET /path", "GET /whole", "GET /relative", "GET /unlisted", "GET /above", "GET /slashes", "GET /new"}}))
	for _, path := range []string{"/path", "/whole", "/relative"} {
		assert.Equal(t, "/api/new?a=1 key", get(t, s.Client(), "http://"+addr+path).body, path)
	}
	assert.Equal(t, http.StatusForbidden, get(t, s.Client(), "http://"+addr+"/unlisted").status)
	assert.Equal(t, s.URL+"/apiary", ask(t, addr, "GET /above").header.Get("Location"))
	assert.Equal(t, s.URL+"/api//other.test", ask(t, addr, "GET /slashes").header.Get("Location"))
}

func TestAClientThatHalfClosesIsAnsweredAndOneThatLeavesIsNot(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a half-close ends the request here")
	}
	arrived, ended := make(chan struct{}), make(chan struct{})
	eachForwarder(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if r.URL.RawQuery == "" {
			time.Sleep(50 * time.Millisecond) // for the half-close to be seen first
			_, _ = io.WriteString(w, "hello")
			return
		}
		arrived <- struct{}{}
		<-r.Context().Done()
		ended <- struct{}{}
	}, func(t *testing.T, addr, target string) {
		w := dialWire(t, addr)
		_, err := io.WriteString(w, request("POST "+target, "Content-Length: 2")+"{}")
		require.NoError(t, err)
		require.NoError(t, w.CloseWrite())
		all, err := io.ReadAll(w)
		require.NoError(t, err)
		assert.Regexp(t, `(?s)^HTTP/1.1 200 OK\r\n[^\x00]*hello$`, string(all))

		w = dialWire(t, addr)
		_, err = io.WriteString(w, request("POST "+target+"?wait", "Content-Length: 2")+"{}")
		require.NoError(t, err)
		<-arrived
		require.NoError(t, w.Close())
		select {
		case <-ended:
		case <-time.After(time.Minute):
			t.Error("the request outlived its client")
		}
	})
}

func TestProxyPassesAWebSocket(t *testing.T) {
	s := newSite(t, httptest.NewServer, func(w http.ResponseWriter, r *http.Request) {
		c, _, _ := http.NewResponseController(w).Hijack()
		defer c.Close()
		fmt.Fprintf(c, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: %s\r\nSec-WebSocket-Accept: %s\r\n\r\nfirst ",
			r.Header.Get("Upgrade"), r.Header.Get("Sec-WebSocket-Key"))
		_, _ = io.Copy(c, c)
	})
	upgrade := []string{"Connection: keep-alive, Upgrade", "Upgrade: WebSocket", "Sec-WebSocket-Key: k"}
	assert.Equal(t, http.StatusForbidden, ask(t, startProxy(t, granting()), "GET "+s.URL, upgrade...).status)
	for _, scheme := range []string{"http", "ws"} {
		w := dialWire(t, startProxy(t, granting(s.addr)))
		got := w.send(t, request("GET "+scheme+"://"+s.addr+"/live", upgrade...))
		require.Equal(t, http.StatusSwitchingProtocols, got.status)
		assert.Equal(t, "k", got.header.Get("Sec-WebSocket-Accept"))
		_, err := io.WriteString(w, "second")
		require.NoError(t, err)
		require.NoError(t, w.CloseWrite())
		rest, err := io.ReadAll(w.in)
		require.NoError(t, err)
		assert.Equal(t, "first second", string(rest))
	}
}
