package egress

import (
	"bufio"
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/selector"
)

// targets maps a request line to its destination, or to "" if it is refused.
func targets() map[string]string {
	return map[string]string{
		"GET http://api.example/x":                 "api.example:80",
		"GET HTTP://API.Example.:80":               "api.example:80",
		"GET http://api.example:/":                 "api.example:80",
		"GET https://api.example/":                 "api.example:443",
		"GET http://bücher.example/":               "xn--bcher-kva.example:80",
		"GET http://[::ffff:10.0.0.5]:8080/":       "10.0.0.5:8080",
		"GET http://[2001:DB8:0::1]/":              "[2001:db8::1]:80",
		"CONNECT api.example:443":                  "api.example:443",
		"CONNECT [::1]:443":                        "[::1]:443",
		"GET /x":                                   "",
		"OPTIONS *":                                "",
		"GET ftp://api.example/":                   "",
		"GET http:api.example":                     "",
		"GET http://api.example@other.example/":    "",
		"GET http://*.example.com/":                "",
		"GET http://0x7f.1/":                       "",
		"GET http://2130706433/":                   "",
		"GET http://127.1/":                        "",
		"GET http://[fe80::1%25eth0]/":             "",
		"GET http://$HOME/":                        "",
		"CONNECT api.example":                      "",
		"CONNECT api.example:0":                    "",
		"CONNECT api.example:65536":                "",
		"CONNECT api.example:443/x":                "",
		"CONNECT api.example:443?x":                "",
		"CONNECT /x":                               "",
		"CONNECT :443":                             "",
		"CONNECT other.example@api.example:443":    "",
		"CONNECT https://api.example:443":          "",
		"CONNECT api.example:443:other.example:80": "",
	}
}

func parseRequest(text string) (*http.Request, error) {
	return http.ReadRequest(bufio.NewReader(strings.NewReader(text)))
}

func TestDestination(t *testing.T) {
	for line, want := range targets() {
		got := ""
		r, err := parseRequest(request(line))
		if err == nil {
			got, err = destination(r)
		}
		assert.Equal(t, want, got, line)
		assert.Equal(t, want == "", err != nil, line)
	}
}

// FuzzTarget sends any request line to a proxy with a fake resolver and dialer.
// However the target is spelt, only the granted name and address may get to them.
func FuzzTarget(f *testing.F) {
	for line := range targets() {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		r, err := parseRequest(request(line))
		if err != nil {
			return
		}
		dest, err := destination(r)
		if err == nil {
			again, err := new(selector.Resolver).Query(selector.Host, dest)
			require.NoError(t, err)
			require.Equal(t, dest, again.String())
			require.NotContains(t, dest, "*", "a pattern could match a pattern in the grant")
		}

		reached := make(chan string, 8)
		cfg := granting("api.example:80", "api.example:443")
		cfg.Lookup = func(_ context.Context, _, host string) ([]netip.Addr, error) {
			reached <- host
			return []netip.Addr{netip.MustParseAddr("10.0.0.5"), netip.MustParseAddr("203.0.113.7")}, nil
		}
		cfg.Dial = func(_ context.Context, _, address string) (net.Conn, error) {
			reached <- address
			return nil, errors.New("no network")
		}
		w := httptest.NewRecorder()
		NewProxy(cfg).ServeHTTP(w, r)

		if cfg.Check(dest) != nil {
			require.Empty(t, reached)
			require.Contains(t, []int{http.StatusBadRequest, http.StatusForbidden}, w.Code)
			return
		}
		require.Equal(t, "api.example", <-reached)
		if len(reached) > 0 { // net/http may refuse a header before it dials
			require.Equal(t, strings.Replace(dest, "api.example", "203.0.113.7", 1), <-reached)
		}
		require.Empty(t, reached)
	})
}
