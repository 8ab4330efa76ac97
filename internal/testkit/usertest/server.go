package usertest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Server starts a loopback server with TLS, for 127.0.0.1 and some names. It adds the server to what the user trusts.
func (u *User) Server(h http.Handler, names ...string) *httptest.Server {
	u.t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(u.t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "a test's server"}, NotAfter: time.Now().Add(time.Hour), NotBefore: time.Now().Add(-time.Hour),
		DNSNames: names, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(u.t, err)
	server := httptest.NewUnstartedServer(h)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}, MinVersion: tls.VersionTLS12}
	server.StartTLS()
	u.t.Cleanup(server.Close)

	// The user keeps more than the certificate in that file.
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	file := u.Write("certificates.pem", string(text)+"The key is "+Secret+"\n")
	for variable := range strings.FieldsSeq("SSL_CERT_FILE CURL_CA_BUNDLE GIT_SSL_CAINFO NODE_EXTRA_CA_CERTS PIP_CERT CARGO_HTTP_CAINFO") {
		u.Env[variable] = file
	}
	return server
}

// WithLogin answers 401 to a request that lacks the user's secret. To one that has it, it repeats that in a header.
func WithLogin(h http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		if password != Secret && !strings.HasSuffix(r.Header.Get("Authorization"), Secret) {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			http.Error(w, "log in", http.StatusUnauthorized)
			return
		}
		w.Header().Set("X-Seen", r.Header.Get("Authorization"))
		h.ServeHTTP(w, r)
	})
}

// LeadAllTo makes the host's way out a proxy that takes every name for one loopback server.
func (u *User) LeadAllTo(server *httptest.Server) {
	u.t.Helper()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		far, err := new(net.Dialer).DialContext(r.Context(), "tcp", server.Listener.Addr().String())
		if !assert.NoError(u.t, err) {
			return
		}
		near, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near); _ = far.Close() }()
		_, _ = io.Copy(near, far)
		_ = near.Close()
	}))
	u.t.Cleanup(proxy.Close)
	u.Profile.Proxy.URL = proxy.URL
}
