package egress

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// A Chain is a company's proxy. That proxy looks names up, so whether a name
// may lead to a private address is then for it to decide.
type Chain struct {
	url   *url.URL
	picks func(*url.URL) (*url.URL, error)
}

// NewChain checks a proxy's address. login is USER:PASSWORD or empty, and direct
// lists, as NO_PROXY does, what is reached without it; the loopback always is.
func NewChain(address, login string, direct []string) (*Chain, error) {
	proxy, err := parseBase(address)
	if err != nil {
		return nil, err
	}
	if strings.Trim(proxy.Path, "/") != "" {
		return nil, errors.New("its url has a path: write http://HOST:PORT")
	}
	if proxy.Port() == "" {
		proxy.Host = net.JoinHostPort(proxy.Hostname(), defaultPort(proxy.Scheme))
	}
	rules := httpproxy.Config{HTTPSProxy: proxy.String(), NoProxy: strings.Join(direct, ",")}
	if login != "" {
		user, password, _ := strings.Cut(login, ":")
		proxy.User = url.UserPassword(user, password)
	}
	return &Chain{url: proxy, picks: rules.ProxyFunc()}, nil
}

// proxyFor returns nil for a destination that is reached directly.
func (c *Chain) proxyFor(dest string) *url.URL {
	if c == nil {
		return nil
	}
	picked, _ := c.picks(&url.URL{Scheme: "https", Host: dest}) // it fails only under CGI
	if picked == nil {
		return nil
	}
	return c.url
}

// chainError is the status with which the company's proxy refused a tunnel.
type chainError int

func (e chainError) Error() string {
	return fmt.Sprintf("the company's proxy answered %d %s", int(e), http.StatusText(int(e)))
}

func (p *Proxy) serveChained(w http.ResponseWriter, r *http.Request, a attempt, dest string) {
	ctx := r.Context()
	if strings.EqualFold(r.Method, http.MethodTrace) {
		a.deny(ctx, w, http.StatusForbidden, "TRACE could reveal the login to the company's proxy")
		return
	}
	if !a.allow(ctx, w) {
		return
	}
	if r.Method != http.MethodConnect {
		p.forward(w, r, a, dest, p.chained)
		return
	}
	server, early, err := p.cfg.Chain.connect(ctx, dest)
	if err != nil {
		a.failed(ctx, w, dest, err)
		return
	}
	p.tunnel(w, r, a, server, established+early)
}

// connect opens a tunnel to dest. early is what dest said right behind the proxy's answer.
func (c *Chain) connect(ctx context.Context, dest string) (_ net.Conn, early string, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*dialTimeout) // the proxy's own look-up and dial are in it
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", c.url.Host)
	if err != nil {
		return nil, "", err
	}
	if c.url.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: c.url.Hostname(), MinVersion: tls.VersionTLS12})
	}
	keep := context.AfterFunc(ctx, func() { _ = conn.Close() })
	early, err = c.ask(conn, dest)
	if !keep() {
		err = ctx.Err()
	}
	if err != nil {
		_ = conn.Close()
		return nil, "", err
	}
	return conn, early, nil
}

func (c *Chain) ask(conn net.Conn, dest string) (early string, err error) {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: dest}, Host: dest, Header: http.Header{}}
	if user := c.url.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return "", err
	}
	in := bufio.NewReader(io.LimitReader(conn, maxHeaderBytes))
	reply, err := http.ReadResponse(in, request) //nolint:bodyclose // what follows is the tunnel
	if err != nil {
		return "", err
	}
	if reply.StatusCode/100 != 2 {
		return "", chainError(reply.StatusCode)
	}
	rest, _ := in.Peek(in.Buffered()) // it is there
	return string(rest), nil
}
