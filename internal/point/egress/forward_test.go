package egress

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// eachForwarder runs test through a Proxy and through an Upstream. target is a request's way to h.
func eachForwarder(t *testing.T, h http.HandlerFunc, test func(t *testing.T, addr, target string)) {
	s := newSite(t, httptest.NewServer, h)
	t.Run("proxy", func(t *testing.T) { test(t, startProxy(t, granting(s.addr)), s.URL+"/v1/messages") })
	t.Run("upstream", func(t *testing.T) { test(t, start(t, newUpstream(t, modelAt(s.URL))), "/v1/messages") })
}

func TestQueryIsForwardedAsWritten(t *testing.T) {
	const query = "fields=id;name&q=100%&b=2&a=1"
	eachForwarder(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.RawQuery) },
		func(t *testing.T, addr, target string) {
			assert.Equal(t, query, ask(t, addr, "POST "+target+"?"+query).body)
		})
}

// A streaming server may send its headers before it reads the request's body.
func TestReplyMayBeginBeforeTheBodyEnds(t *testing.T) {
	eachForwarder(t, func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).EnableFullDuplex()
		_ = http.NewResponseController(w).Flush()
		_, _ = io.Copy(w, r.Body)
	}, func(t *testing.T, addr, target string) {
		w := dialWire(t, addr)
		_, err := io.WriteString(w, request("POST "+target, "Transfer-Encoding: chunked")+"5\r\nfirst\r\n")
		require.NoError(t, err)
		resp, err := http.ReadResponse(w.in, nil)
		require.NoError(t, err)
		_, err = io.WriteString(w, "5\r\n last\r\n0\r\n\r\n")
		assert.Equal(t, "first last", readReply(t, resp, err).body)
	})
}

func TestConnectionIsReusedAfterAWholeBody(t *testing.T) {
	eachForwarder(t, hello, func(t *testing.T, addr, target string) {
		w := dialWire(t, addr)
		for range 3 {
			assert.Equal(t, "hello", w.send(t, request("POST "+target, "Content-Length: 2")+"hi").body)
		}
	})
}

func TestSecretIsKeptOutOfEveryHeaderSection(t *testing.T) {
	s := newSite(t, httptest.NewServer, func(w http.ResponseWriter, r *http.Request) {
		c, _, _ := http.NewResponseController(w).Hijack()
		defer c.Close()
		section := "X-Debug: " + r.Header.Get("X-Model-Key") + "\r\nSet-Cookie: as-good-as-the-key\r\nX-Harmless: kept\r\n\r\n"
		fmt.Fprint(c, "HTTP/1.1 103 Early Hints\r\n", section,
			"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nTrailer: ", r.URL.RawQuery, "\r\n", section, "2\r\nhi\r\n0\r\n", section)
	})
	addr := start(t, newUpstream(t, modelAt(s.URL)))
	for _, announced := range []string{"X-Debug,Set-Cookie,X-Harmless", "X-Harmless"} {
		w := dialWire(t, addr)
		_, err := io.WriteString(w, request("GET /?"+announced, "Connection: close"))
		require.NoError(t, err)
		all, err := io.ReadAll(w)
		require.NoError(t, err)
		assert.NotContains(t, string(all), secret)
		assert.NotContains(t, string(all), "as-good-as-the-key")
		assert.Regexp(t, `(?s)103 .*kept.*200 .*kept.*hi.*kept`, string(all), "the control")
	}
}
