package egress

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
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
	// Loans come before Check. Identity is [NewIdentity] of them.
	Loans    []Loan
	Identity *Identity
	// Roots are the authorities for the servers of loans. Nil means the system's.
	Roots *x509.CertPool
	// Instead, if set, may name a narrower capability than network:connect for a client that is denied.
	Instead func(hostport string, client http.Header) string
	// Chain is the way out. Nil connects directly.
	Chain *Chain
	// Log receives each decision. It may be nil.
	Log *slog.Logger
	// Lookup and Dial default to the machine's resolver and dialer.
	Lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
}

// A Proxy is an HTTP and CONNECT proxy that reaches only granted destinations.
type Proxy struct {
	cfg           ProxyConfig
	transport     *http.Transport // dials checked addresses
	chained       *http.Transport // dials the company's proxy
	lent          *http.Transport // dials the servers that the user has named, wherever they are
	loans         map[string][]Loan
	forwarder     httputil.ReverseProxy
	tunnelTimeout time.Duration
}

// checkedKey carries a request's checked addresses to the transport's dialer.
type checkedKey struct{}

// NewProxy makes a Proxy for one skill. Close it after its Server.
func NewProxy(cfg ProxyConfig) *Proxy {
	if cfg.Check == nil {
		cfg.Check = lacksConnect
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
	p.chained = newTransport((&net.Dialer{Timeout: dialTimeout}).DialContext)
	p.chained.Proxy = func(*http.Request) (*url.URL, error) { return cfg.Chain.url, nil }
	p.lent = newTransport((&net.Dialer{Timeout: dialTimeout}).DialContext)
	p.lent.Proxy = func(r *http.Request) (*url.URL, error) { return cfg.Chain.proxyFor(r.URL.Host), nil }
	if cfg.Roots != nil {
		for _, transport := range []*http.Transport{p.transport, p.chained, p.lent} {
			transport.TLSClientConfig = &tls.Config{RootCAs: cfg.Roots, MinVersion: tls.VersionTLS12}
		}
	}
	p.loans = map[string][]Loan{}
	for _, loan := range cfg.Loans {
		if dest, err := loan.Destination(); err == nil { // no client could ask for any other
			p.loans[dest] = append(p.loans[dest], loan)
		}
	}
	p.forwarder = newForwarder(p.transport)
	return p
}

func lacksConnect(dest string) error { return errors.New("the skill lacks network:connect:" + dest) }

// Close drops the connections kept for reuse.
func (p *Proxy) Close() {
	p.transport.CloseIdleConnections()
	p.chained.CloseIdleConnections()
	p.lent.CloseIdleConnections()
}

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
	if loans := p.loansFor(r, dest); loans != nil {
		p.serveLoans(w, r, a, dest, loans)
		return
	}
	// Before DNS: looking up a name that the skill chose would carry data out.
	if err := p.cfg.Check(dest); err != nil {
		reason := err.Error()
		if a.Needs = p.instead(r, dest); a.Needs != "" {
			reason = "the skill lacks " + a.Needs
		}
		a.deny(ctx, w, http.StatusForbidden, reason)
		return
	}
	p.serveGranted(w, r, a, dest)
}

func (p *Proxy) instead(r *http.Request, dest string) string {
	if p.cfg.Instead == nil {
		return ""
	}
	return p.cfg.Instead(dest, r.Header)
}

func (p *Proxy) serveGranted(w http.ResponseWriter, r *http.Request, a attempt, dest string) {
	ctx := r.Context()
	if p.cfg.Chain.proxyFor(dest) != nil {
		p.serveChained(w, r, a, dest)
		return
	}
	addrs, err := p.resolve(ctx, dest)
	if private, ok := errors.AsType[*privateError](err); ok {
		a.Needs = kinds.Connect + ":" + private.addr.String()
		a.deny(ctx, w, http.StatusForbidden, err.Error())
		return
	} else if err != nil {
		a.failed(ctx, w, dest, err)
		return
	}
	if !a.allow(ctx, w) {
		return
	}
	if r.Method != http.MethodConnect {
		p.forward(w, r.WithContext(context.WithValue(ctx, checkedKey{}, addrs)), a, dest, p.transport)
		return
	}
	server, err := p.dial(ctx, addrs)
	if err != nil {
		a.failed(ctx, w, dest, err)
		return
	}
	p.tunnel(w, r, a, server, established)
}

func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, a attempt, dest string, way *http.Transport) {
	forwarder := p.forwarder
	forwarder.Transport = way
	forwarder.Rewrite = func(pr *httputil.ProxyRequest) {
		pr.Out.URL.Scheme, pr.Out.URL.Host = webScheme(pr.In.URL.Scheme), dest
		pr.Out.URL.RawQuery = pr.In.URL.RawQuery
		pr.Out.Host = strings.TrimSuffix(dest, ":"+defaultPort(pr.Out.URL.Scheme))
		declineUpgrade(pr.Out.Header)
		if wantsWebSocket(pr.In.Header) {
			pr.Out.Header.Set("Connection", "Upgrade")
			pr.Out.Header.Set("Upgrade", "websocket")
		}
	}
	forwarder.ModifyResponse = func(reply *http.Response) error {
		server, switched := reply.Body.(io.ReadWriteCloser)
		if !switched || !wantsWebSocket(reply.Request.Header) {
			return keepReceiving(reply)
		}
		// httputil would join the two itself, but with no idle limit.
		p.tunnel(w, r, a, server, switchingProtocols(reply.Header))
		return errTunnelled
	}
	forwarder.ErrorHandler = func(w http.ResponseWriter, r *http.Request, err error) {
		if !errors.Is(err, errTunnelled) {
			a.failed(r.Context(), w, dest, err)
		}
	}
	forwarder.ServeHTTP(w, r)
}
