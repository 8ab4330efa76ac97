package egress

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/point/audit"
)

// UpstreamConfig describes the one service that a capability reaches.
type UpstreamConfig struct {
	// Capability names the grant in the audit log and in refusals.
	Capability string
	// URL is the service. If it has a path, that goes before each request's.
	URL string
	// Routes lists what is forwarded, each as "METHOD /path", relative to URL.
	Routes []string
	// Header, by default Authorization, is set to Prefix and Secret on each
	// forwarded request. With no Secret, the service gets no credential at all.
	Header, Prefix, Secret string
	// Log receives each decision. It may be nil.
	Log *slog.Logger
}

// An Upstream forwards listed routes to one service, and adds its secret.
type Upstream struct {
	capability string
	log        *slog.Logger
	base       *url.URL
	routes     []route
	credential credential
	transport  *http.Transport
	forwarder  httputil.ReverseProxy
}

// NewUpstream checks cfg, and makes an Upstream without connecting to it. No
// error holds the secret or the URL. Close the Upstream after its Server.
func NewUpstream(cfg UpstreamConfig) (*Upstream, error) {
	u := &Upstream{capability: cfg.Capability, log: cfg.Log}
	var err error
	if u.base, err = parseBase(cfg.URL); err != nil {
		return nil, err
	}
	if u.credential, err = newCredential(cfg.Header, cfg.Prefix, cfg.Secret); err != nil {
		return nil, err
	}
	if len(cfg.Routes) == 0 {
		return nil, errors.New("it lists no routes, so nothing would be forwarded")
	}
	for _, text := range cfg.Routes {
		r, err := parseRoute(text)
		if err != nil {
			return nil, fmt.Errorf("route %q: %w", text, err)
		}
		u.routes = append(u.routes, r)
	}
	u.transport = newTransport((&net.Dialer{Timeout: dialTimeout}).DialContext)
	u.forwarder = newForwarder(u.transport)
	u.forwarder.Rewrite = u.rewrite
	u.forwarder.ErrorHandler = func(w http.ResponseWriter, r *http.Request, err error) {
		u.attempt(r).failed(r.Context(), w, "the upstream of "+u.capability, err)
	}
	return u, nil
}

func parseBase(text string) (*url.URL, error) {
	base, err := url.Parse(text)
	switch {
	case err != nil || (base.Scheme != "http" && base.Scheme != "https") || base.Hostname() == "":
		return nil, errors.New("its url must be http://HOST or https://HOST, with an optional port and path")
	case base.User != nil || base.RawQuery != "" || base.Fragment != "":
		return nil, errors.New("its url has user info, a query or a fragment: give a secret in secret_env")
	}
	return base, nil
}

// Close drops the connections kept for reuse.
func (u *Upstream) Close() { u.transport.CloseIdleConnections() }

func (u *Upstream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, a := r.Context(), u.attempt(r)
	segments, err := splitPath(r.URL.EscapedPath())
	switch {
	case err != nil:
		a.deny(ctx, w, http.StatusBadRequest, err.Error())
	case len(r.Header["Upgrade"]) > 0:
		a.deny(ctx, w, http.StatusForbidden, u.capability+" does not cover a protocol upgrade")
	case !slices.ContainsFunc(u.routes, func(rt route) bool { return rt.matches(r.Method, segments) }):
		a.deny(ctx, w, http.StatusForbidden,
			fmt.Sprintf("%s does not cover %s; its routes are %s", u.capability, audit.Clip(a.Request), u.routeList()))
	case r.ContentLength > maxUpstreamBody:
		a.failed(ctx, w, "", &http.MaxBytesError{Limit: maxUpstreamBody})
	default:
		a.allow(ctx)
		if r.ContentLength < 0 {
			r.Body = http.MaxBytesReader(nil, r.Body, maxUpstreamBody)
		}
		u.forwarder.ServeHTTP(discreetWriter{w, u.credential}, r)
		u.credential.removeFrom(w.Header()) // by now, the trailers
	}
}

func (u *Upstream) attempt(r *http.Request) attempt {
	return newAttempt(u.log, u.capability, r.Method+" "+r.URL.EscapedPath())
}

func (u *Upstream) routeList() string {
	texts := make([]string, len(u.routes))
	for i, r := range u.routes {
		texts[i] = r.text
	}
	return strings.Join(texts, ", ")
}

// rewrite runs after hop-by-hop headers are gone, so "Connection: Authorization" cannot remove the secret.
func (u *Upstream) rewrite(pr *httputil.ProxyRequest) {
	pr.SetURL(u.base)
	pr.Out.URL.RawQuery = pr.In.URL.RawQuery // httputil drops each parameter that Go would not parse
	pr.Out.Trailer = nil
	u.credential.addTo(pr.Out.Header)
}
