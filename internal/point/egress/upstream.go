package egress

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/budget"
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
	// Model says what a request to a model's API may ask for.
	Model ModelConfig
	// Chain is the way out. Nil connects directly.
	Chain *Chain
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
	model      modelCheck
	bodies     *budget.Budget
	transport  *http.Transport
	forwarder  httputil.ReverseProxy
}

// NewUpstream checks cfg, and makes an Upstream without connecting to it. No
// error holds the secret or the URL. Close the Upstream after its Server.
func NewUpstream(cfg UpstreamConfig) (*Upstream, error) {
	u := &Upstream{capability: cfg.Capability, log: cfg.Log, bodies: allBodies.Share(maxUpstreamBody)}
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
	if u.model, err = newModelCheck(cfg, u.base, u.routes); err != nil {
		return nil, err
	}
	u.transport = newTransport((&net.Dialer{Timeout: dialTimeout}).DialContext)
	u.transport.Proxy = func(r *http.Request) (*url.URL, error) { return cfg.Chain.proxyFor(r.URL.Host), nil }
	u.forwarder = newForwarder(u.transport)
	u.forwarder.Rewrite = u.rewrite
	u.forwarder.ModifyResponse = func(reply *http.Response) error {
		u.relocate(reply)
		return keepReceiving(reply)
	}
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

// ReadsBodies reports whether the service is known for a model's API, so that each request's body is checked.
func (u *Upstream) ReadsBodies() bool { return u.model.always }

func (u *Upstream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, a := r.Context(), u.attempt(r)
	segments, err := splitPath(r.URL.EscapedPath())
	onRoute := err == nil && slices.ContainsFunc(u.routes, func(rt route) bool { return rt.matches(r.Method, segments) })
	switch {
	case err != nil:
		a.deny(ctx, w, http.StatusBadRequest, err.Error())
	case !onRoute && slices.ContainsFunc(segments, hasSlash):
		a.deny(ctx, w, http.StatusBadRequest, "the path has an escaped slash that no route spells out; the routes are "+u.routeList())
	case wantsWebSocket(r.Header):
		a.deny(ctx, w, http.StatusForbidden, u.capability+" does not cover an upgrade to WebSocket")
	case !onRoute:
		a.deny(ctx, w, http.StatusForbidden,
			fmt.Sprintf("%s does not cover %s; its routes are %s", u.capability, audit.Clip(a.Request), u.routeList()))
	case r.ContentLength > maxUpstreamBody:
		a.failed(ctx, w, "", &http.MaxBytesError{Limit: maxUpstreamBody})
	case u.model.reads(r.URL.Path):
		u.checkAndForward(w, r, a)
	default:
		if r.ContentLength < 0 {
			r.Body = http.MaxBytesReader(nil, r.Body, maxUpstreamBody)
		}
		u.forward(w, r, a)
	}
}

// checkAndForward sends nothing until it has read the whole body.
func (u *Upstream) checkAndForward(w http.ResponseWriter, r *http.Request, a attempt) {
	ctx := r.Context()
	body, release, err := u.bodies.Read(ctx, r.Body, r.ContentLength, maxUpstreamBody)
	if errors.Is(err, budget.ErrTooLarge) {
		err = &http.MaxBytesError{Limit: maxUpstreamBody}
	}
	if err != nil {
		a.failed(ctx, w, "the upstream of "+u.capability, err)
		return
	}
	defer release()
	err = u.model.check(r, body)
	if refused, ok := errors.AsType[*refusal](err); ok {
		a.Needs = refused.missing
		a.deny(ctx, w, http.StatusForbidden, refused.reason)
		return
	} else if err != nil {
		a.deny(ctx, w, http.StatusBadRequest, err.Error())
		return
	}
	r.ContentLength, r.TransferEncoding = int64(len(body)), nil
	r.Body = &heldBody{data: body, release: release}
	r.Header.Del("Expect")
	u.forward(w, r, a)
}

func (u *Upstream) forward(w http.ResponseWriter, r *http.Request, a attempt) {
	if !a.allow(r.Context(), w) {
		return
	}
	u.forwarder.ServeHTTP(discreetWriter{w, u.credential}, r)
	u.credential.removeFrom(w.Header()) // by now, the trailers
}

// heldBody lets go of its bytes once they are sent, since the reply may take minutes.
type heldBody struct {
	data    []byte
	sent    int
	release func()
}

func (b *heldBody) Read(p []byte) (int, error) {
	n := copy(p, b.data[b.sent:])
	b.sent += n
	if b.sent < len(b.data) {
		return n, nil
	}
	budget.Recycle(b.data) // only here: the transport may still read after the handler has returned
	b.data, b.sent = nil, 0
	b.release()
	return n, io.EOF
}

func (b *heldBody) Close() error { return nil }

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
	if types, ok := pr.In.Header["Content-Type"]; ok { // the body was checked as this, whatever Connection names
		pr.Out.Header["Content-Type"] = types
	}
	declineUpgrade(pr.Out.Header)
	u.credential.addTo(pr.Out.Header)
}
