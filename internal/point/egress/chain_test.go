package egress

import (
	"context"
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestACompanysProxyGetsOnlyWhatIsGranted(t *testing.T) {
	company := newSite(t, httptest.NewServer, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("me:p@ss")):
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Method == http.MethodConnect:
			c, _, _ := http.NewResponseController(w).Hijack()
			defer c.Close()
			_, _ = io.WriteString(c, "HTTP/1.1 200 OK\r\n\r\ntunnel to "+r.RequestURI)
		default:
			_, _ = io.WriteString(w, "company: "+r.URL.Hostname()+r.URL.Path)
		}
	})
	local := newSite(t, httptest.NewServer, hello)
	chained := func(login string) (*Chain, string) {
		chain, err := NewChain(company.URL, login, []string{".inside.test"})
		require.NoError(t, err)
		cfg := granting("site.test:80", "site.test:443", "wiki.inside.test:80", local.addr)
		cfg.Chain = chain
		cfg.Lookup = func(_ context.Context, _, host string) ([]netip.Addr, error) {
			assert.Equal(t, "wiki.inside.test", host, "other names are the company proxy's to look up")
			return nil, &net.DNSError{IsNotFound: true}
		}
		return chain, startProxy(t, cfg)
	}
	chain, addr := chained("me:p@ss")

	assert.Equal(t, http.StatusForbidden, ask(t, addr, "GET http://other.test/").status)
	assert.Equal(t, http.StatusForbidden, ask(t, addr, "CONNECT other.test:443").status)
	assert.Equal(t, http.StatusForbidden, ask(t, addr, "TRACE http://site.test/").status)
	assert.Equal(t, http.StatusForbidden, ask(t, addr, "GET "+company.URL).status)
	assert.Equal(t, "hello", ask(t, addr, "GET "+local.URL).body)
	assert.Contains(t, ask(t, addr, "GET http://wiki.inside.test/").body, "does not resolve")
	assert.Empty(t, company.requests())

	assert.Equal(t, "company: site.test/a", ask(t, addr, "GET http://site.test/a", "Proxy-Authorization: mine").body)
	w := dialWire(t, addr)
	require.Equal(t, http.StatusOK, w.send(t, request("CONNECT site.test:443")).status)
	said, err := io.ReadAll(w.in)
	require.NoError(t, err)
	assert.Equal(t, "tunnel to site.test:443", string(said))

	cfg := modelAt("http://llm.test")
	cfg.Chain = chain
	assert.Equal(t, "company: llm.test/v1/models/m", ask(t, start(t, newUpstream(t, cfg)), "GET /v1/models/m").body)

	_, addr = chained("me:wrong")
	assert.Contains(t, ask(t, addr, "CONNECT site.test:443").body, "the company's proxy answered 407")
}
