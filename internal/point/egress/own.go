package egress

import (
	"net"
	"net/http"
)

// serveOwn hands a request, or the requests in a tunnel, to another service of the same skill.
func (p *Proxy) serveOwn(w http.ResponseWriter, r *http.Request, a attempt, own http.Handler) {
	if r.Method != http.MethodConnect {
		own.ServeHTTP(w, r)
		return
	}
	near, far := net.Pipe()
	defer far.Close()
	inner := Serve(&singleListener{conn: far, addr: far.LocalAddr()}, own)
	defer inner.Close()
	p.tunnel(w, r, a, near, established)
}

// singleListener yields one connection, and then acts as closed.
type singleListener struct {
	conn net.Conn
	addr net.Addr
}

func (l *singleListener) Accept() (net.Conn, error) {
	c := l.conn
	if c == nil {
		return nil, net.ErrClosed
	}
	l.conn = nil
	return c, nil
}

func (l *singleListener) Close() error   { return nil }
func (l *singleListener) Addr() net.Addr { return l.addr }
