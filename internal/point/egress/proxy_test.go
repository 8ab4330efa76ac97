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

func TestProxyReachesOnlyWhatIsGranted(t *testing.T) {
	for name, newServer := range map[string]func(http.Handler) *httptest.Server{"plain": httptest.NewServer, "tunnel": httptest.NewTLSServer} {
		t.Run(name, func(t *testing.T) {
			other := newSite(t, newServer, hello)
			granted := newSite(t, newServer, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/away" {
					http.Redirect(w, r, other.URL, http.StatusFound)
					return
				}
				hello(w, r)
			})
			client := through(t, startProxy(t, granting(granted.addr)), granted.Server)
			assert.Equal(t, "hello", get(t, client, granted.URL).body)

			for _, url := range []string{other.URL, granted.URL + "/away", strings.Replace(granted.URL, "127.0.0.1", "localhost", 1)} {
				if name == "tunnel" {
					_, err := client.Get(url) //nolint:bodyclose // there is no reply
					assert.ErrorContains(t, err, "Forbidden", url)
					continue
				}
				refused := get(t, client, url)
				assert.Equal(t, http.StatusForbidden, refused.status, url)
				assert.Contains(t, refused.body, "lacks network:connect:")
			}
			assert.Empty(t, other.requests())
			assert.Equal(t, "hello", get(t, granted.Client(), granted.URL+"/away").body, "the control, with no proxy")
		})
	}
}

func TestProxyWithoutACheckDenies(t *testing.T) {
	s := newSite(t, httptest.NewServer, hello)
	proxy := startProxy(t, ProxyConfig{})
	assert.Equal(t, http.StatusForbidden, ask(t, proxy, "GET "+s.URL).status)
}

func TestProxyChecksEachRequestOnAConnection(t *testing.T) {
	granted, other := newSite(t, httptest.NewServer, hello), newSite(t, httptest.NewServer, hello)
	w := dialWire(t, startProxy(t, granting(granted.addr)))
	for _, step := range []struct {
		url  string
		want int
	}{{granted.URL, 200}, {other.URL, 403}, {granted.URL, 200}} {
		assert.Equal(t, step.want, w.send(t, request("GET "+step.url)).status)
	}
	assert.Empty(t, other.requests())
}

func TestProxyForwardsTheRequestAsWritten(t *testing.T) {
	s := newSite(t, httptest.NewServer, hello)
	ask(t, startProxy(t, granting(s.addr)), "GET "+s.URL+"/a%2Fb?z=1;a=2",
		"Authorization: own", "Proxy-Authorization: hop", "Connection: Upgrade", "Upgrade: h2c")
	require.Len(t, s.requests(), 1)
	got := s.requests()[0]
	assert.Equal(t, "/a%2Fb?z=1;a=2", got.RequestURI)
	assert.Equal(t, s.addr, got.Host, "the skill's Host header could pick another site at that address")
	assert.Equal(t, http.Header{"Authorization": {"own"}}, got.Header)
}

func TestServerIsToldTheHostThatWasChecked(t *testing.T) {
	s := newSite(t, httptest.NewServer, hello)
	checked := strings.Replace(s.addr, "127.0.0.1", "localhost", 1)
	ask(t, startProxy(t, granting(checked)), "GET http://"+strings.ToUpper(checked)+"/")
	require.Len(t, s.requests(), 1)
	assert.Equal(t, checked, s.requests()[0].Host)
}

func TestProxyVerifiesAnHTTPSURL(t *testing.T) {
	s := newSite(t, httptest.NewTLSServer, hello)
	s.Config.ErrorLog = silent()
	assert.Contains(t, ask(t, startProxy(t, granting(s.addr)), "GET "+s.URL).body, "certificate does not verify")

	trusting := NewProxy(granting(s.addr))
	defer trusting.Close()
	trusting.transport.TLSClientConfig = s.Client().Transport.(*http.Transport).TLSClientConfig
	assert.Equal(t, "hello", ask(t, start(t, trusting), "GET "+s.URL).body)
}

func TestProxyAudit(t *testing.T) {
	var log auditLog
	s, dead := newSite(t, httptest.NewServer, hello), newSite(t, httptest.NewServer, hangUp)
	cfg := granting(s.addr, dead.addr)
	cfg.Log = log.logger()
	proxy := startProxy(t, cfg)
	ask(t, proxy, "GET "+s.URL+"/hush?token=hush", "Authorization: hush")
	ask(t, proxy, "CONNECT 127.0.0.1:1")
	assert.Equal(t, http.StatusBadGateway, ask(t, proxy, "GET "+dead.URL).status)
	ask(t, proxy, "GET http://user:hush@"+s.addr)

	const point, kind = "egress-proxy", "network:connect"
	assert.Equal(t, []auditLine{
		{"allowed", point, kind + ":" + s.addr, "GET " + s.addr, ""},
		{"denied", point, kind + ":127.0.0.1:1", "CONNECT 127.0.0.1:1", "the skill lacks network:connect:127.0.0.1:1"},
		{"allowed", point, kind + ":" + dead.addr, "GET " + dead.addr, ""},
		{"failed", point, kind + ":" + dead.addr, "GET " + dead.addr, dead.addr + " cannot be reached: the connection ended without a valid reply"},
		{"denied", point, kind, "GET", "the target has user info: send credentials in a header"},
	}, log.lines(t))
	assert.NotContains(t, log.String(), "hush")

	before := len(log.String())
	ask(t, proxy, "GET http://"+strings.Repeat("a", 30_000)+"/")
	assert.Less(t, len(log.String())-before, 2000)
}

// echoAtEnd answers only once its client has finished sending.
func echoAtEnd(t *testing.T) string {
	ln := listen(t)
	go func() {
		c, err := ln.Accept()
		if err != nil {
			return
		}
		defer c.Close()
		all, _ := io.ReadAll(c)
		_, _ = c.Write(all)
	}()
	return ln.Addr().String()
}

func TestTunnelKeepsEarlyBytesAndHalfCloses(t *testing.T) {
	dest := echoAtEnd(t)
	w := dialWire(t, startProxy(t, granting(dest)))
	require.Equal(t, http.StatusOK, w.send(t, request("CONNECT "+dest)+"early ").status)
	_, err := io.WriteString(w, "late")
	require.NoError(t, err)
	require.NoError(t, w.CloseWrite())
	got, err := io.ReadAll(w.in)
	require.NoError(t, err)
	assert.Equal(t, "early late", string(got))
}

func TestRefusedTunnelEndsItsConnection(t *testing.T) {
	s := newSite(t, httptest.NewServer, hello)
	w := dialWire(t, startProxy(t, granting(s.addr)))
	assert.Equal(t, http.StatusForbidden, w.send(t, request("CONNECT 127.0.0.1:1")+request("GET "+s.URL)).status)
	rest, _ := io.ReadAll(w.in)
	assert.Empty(t, rest)
	assert.Empty(t, s.requests())
}

func TestTunnelEnds(t *testing.T) {
	for _, when := range []string{"idle", "closed"} {
		t.Run(when, func(t *testing.T) {
			dest, ln := listen(t).Addr().String(), listen(t)
			p := NewProxy(granting(dest))
			if when == "idle" {
				p.tunnelTimeout = 500 * time.Millisecond
			}
			s := Serve(ln, p)
			defer s.Close()
			w := dialWire(t, ln.Addr().String())
			require.Equal(t, http.StatusOK, w.send(t, request("CONNECT "+dest)).status)
			if when == "closed" {
				require.NoError(t, s.Close())
			}
			_, err := w.in.ReadByte()
			assert.ErrorIs(t, err, io.EOF)
		})
	}
}

func TestProxyHandsOnRequestsForTheSkillsOwnServices(t *testing.T) {
	onHost := newSite(t, httptest.NewServer, hello)
	cfg := granting()
	cfg.Own = map[string]http.Handler{onHost.addr: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = io.WriteString(w, r.URL.Path+" "+string(body))
	})}
	w := dialWire(t, startProxy(t, cfg))
	assert.Equal(t, "/plain hi", w.send(t, request("POST "+onHost.URL+"/plain", "Content-Length: 2")+"hi").body)
	require.Equal(t, http.StatusOK, w.send(t, request("CONNECT "+onHost.addr)).status)
	for range 2 {
		assert.Equal(t, "/tunnelled hi", w.send(t, request("POST /tunnelled", "Content-Length: 2")+"hi").body)
	}
	assert.Empty(t, onHost.requests(), "the same address on the host is another server")
}
