package egress

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// A credential is the header that carries an upstream's secret.
type credential struct{ header, value, secret string }

func newCredential(header, prefix, secret string) (credential, error) {
	c := credential{header: http.CanonicalHeaderKey(cmp.Or(header, "Authorization")), value: prefix + secret, secret: secret}
	switch {
	case !httpguts.ValidHeaderFieldName(c.header) || framing(c.header):
		return credential{}, fmt.Errorf("header %q cannot carry a secret", header)
	case !httpguts.ValidHeaderFieldValue(c.value):
		return credential{}, errors.New("its prefix or secret has a line break or another control character")
	}
	return c, nil
}

// framing reports whether net/http writes that header itself, or drops it.
func framing(header string) bool {
	switch header {
	case "Host", "Connection", "Content-Length", "Transfer-Encoding", "Trailer", "Te", "Upgrade":
		return true
	}
	return false
}

// addTo makes the host's credential the only one in a request's headers.
func (c credential) addTo(h http.Header) {
	own := fold(c.header)
	for name := range h {
		if folded := fold(name); folded == own || steers(folded) {
			delete(h, name)
		}
	}
	if c.secret != "" {
		h[c.header] = []string{c.value}
	}
}

// fold spells a header as CGI-style servers see it, to which X_Api_Key is X-Api-Key.
func fold(name string) string { return http.CanonicalHeaderKey(strings.ReplaceAll(name, "_", "-")) }

// steers reports whether a header could move a request to another account or
// to a route other than the one checked.
func steers(header string) bool {
	switch header {
	case "Authorization", "Cookie", "Api-Key", "X-Api-Key", "X-Goog-Api-Key", "Private-Token",
		"Sudo", "Stripe-Context", "Anthropic-User-Profile-Id",
		"X-Http-Method", "X-Http-Method-Override", "X-Method-Override", "X-Original-Url", "X-Rewrite-Url":
		return true
	}
	// As in OpenAI-Organization, Anthropic-Workspace-Id and X-Goog-User-Project.
	for word := range strings.SplitSeq(header, "-") {
		switch word {
		case "Account", "Organization", "Organisation", "Org", "Project", "Workspace", "Tenant", "Impersonate":
			return true
		}
	}
	return strings.HasPrefix(header, "X-Forwarded-")
}

// removeFrom drops a reply's headers that repeat the secret, and its cookies, which can stand in for it.
func (c credential) removeFrom(h http.Header) {
	// A dummy such as "x" for a local model would match harmless headers.
	const shortestSecret = 8
	repeats := func(value string) bool { return len(c.secret) >= shortestSecret && strings.Contains(value, c.secret) }
	for key, values := range h {
		name := strings.TrimPrefix(key, http.TrailerPrefix)
		if name == "Set-Cookie" || name == c.header || slices.ContainsFunc(values, repeats) {
			delete(h, key)
		}
	}
}

// discreetWriter keeps a credential out of a reply's headers. Unlike
// ReverseProxy.ModifyResponse, it also sees those of a 1xx reply.
type discreetWriter struct {
	http.ResponseWriter
	credential credential
}

func (w discreetWriter) WriteHeader(status int) {
	w.credential.removeFrom(w.Header())
	w.ResponseWriter.WriteHeader(status)
}

func (w discreetWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
