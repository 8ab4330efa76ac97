package egress

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"strings"
	"time"

	"github.com/skillhold/skillhold/internal/base/kinds"
)

// ProxyConfig says what one skill may connect to.
type ProxyConfig struct {
	// Check returns nil if the grant covers a canonical destination, or else
	// the reason that the skill is told. Nil denies everything.
	Check func(hostport string) error
	// Own holds the skill's other services, by their canonical address inside the
	// sandbox. Clients disagree on NO_PROXY, so some send those requests here too.
	// Such a request goes to its handler, which decides; nothing is dialled.
	Own map[string]http.Handler
	// Log receives each decision. It may be nil.
	Log *slog.Logger
	// Lookup and Dial default to the machine's resolver and dialer.
	Lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
}

// A Proxy is an HTTP and CONNECT proxy that reaches only granted destinations.
type Proxy struct {
	cfg           ProxyConfig
	transport     *http.Transport
	forwarder     httputil.ReverseProxy
	tunnelTimeout time.Duration
}

// checkedKey carries a request's checked addresses to the transport's dialer.
type checkedKey struct{}

// NewProxy makes a Proxy for one skill. Close it after its Server.
func NewProxy(cfg ProxyConfig) *Proxy {
	if cfg.Check == nil {
		cfg.Check = func(dest string) error { return errors.New("the skill lacks network:connect:" + dest) }
	}
	if cfg.Lookup == nil {
		cfg.Lookup = net.DefaultResolver.LookupNetIP
	}
	if cfg.Dial == nil {
		cfg.Dial = new(net.Dialer).DialContext
	}
	p := &Proxy{cfg: cfg, tunnelTimeout: tunnelTimeout}
	p.transport = newTransport(func(ctx context.Context, _, _ string) (net.Conn, error) {
		addrs, _ := ctx.Value(checkedKey{}).([]netip.AddrPort)
		return p.dial(ctx, addrs)
	})
	p.forwarder = newForwarder(p.transport)
	return p
}

// Close drops the connections kept for reuse.
func (p *Proxy) Close() { p.transport.CloseIdleConnections() }

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx := r.Context()
	a := newAttempt(p.cfg.Log, kinds.Connect, r.Method)
	if r.Method == http.MethodConnect {
		// If it is refused, bytes meant for the tunnel must not be read as a request.
		w.Header().Set("Connection", "close")
	}
	dest, err := destination(r)
	if err != nil {
		a.deny(ctx, w, http.StatusBadRequest, err.Error())
		return
	}
	a.Capability += ":" + dest
	a.Request += " " + dest
	if own := p.cfg.Own[dest]; own != nil {
		p.serveOwn(w, r, a, own)
		return
	}
	// Before DNS: looking up a name that the skill chose would carry data out.
	if err := p.cfg.Check(dest); err != nil {
		a.deny(ctx, w, http.StatusForbidden, err.Error())
		return
	}
	addrs, err := p.resolve(ctx, dest)
	var private *privateError
	switch {
	case errors.As(err, &private):
		a.deny(ctx, w, http.StatusForbidden, err.Error())
	case err != nil:
		a.failed(ctx, w, dest, err)
	case r.Method == http.MethodConnect:
		a.allow(ctx)
		if server, err := p.dial(ctx, addrs); err != nil {
			a.failed(ctx, w, dest, err)
		} else {
			p.tunnel(w, r, a, server)
		}
	default:
		a.allow(ctx)
		p.forward(w, r.WithContext(context.WithValue(ctx, checkedKey{}, addrs)), a, dest)
	}
}

func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, a attempt, dest string) {
	forwarder := p.forwarder
	forwarder.Rewrite = func(pr *httputil.ProxyRequest) {
		pr.Out.URL.Host = dest
		pr.Out.URL.RawQuery = pr.In.URL.RawQuery
		pr.Out.Host = strings.TrimSuffix(dest, ":"+defaultPort(pr.In.URL.Scheme))
		// Another protocol belongs in a tunnel, which has an idle limit.
		pr.Out.Header.Del("Connection")
		pr.Out.Header.Del("Upgrade")
	}
	forwarder.ErrorHandler = func(w http.ResponseWriter, r *http.Request, err error) {
		a.failed(r.Context(), w, dest, err)
	}
	forwarder.ServeHTTP(w, r)
}
