package egress

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// listener bounds the connections that one skill holds open. Unlike
// netutil.LimitListener it answers the excess instead of leaving it to hang.
type listener struct {
	net.Listener
	patience patience
	slots    chan struct{}
	busy     sync.WaitGroup // connections that net/http serves, and running handlers
}

func newListener(ln net.Listener, p patience) *listener {
	return &listener{Listener: ln, patience: p, slots: make(chan struct{}, p.connections)}
}

func (l *listener) Accept() (net.Conn, error) {
	for {
		c, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		select {
		case l.slots <- struct{}{}:
			return &conn{Conn: c, listener: l}, nil
		default:
			// In line, so that a flood costs one descriptor and delays only its sender.
			turnAway(c, http.StatusServiceUnavailable,
				fmt.Sprintf("%d connections are open already: close one first", cap(l.slots)))
			_ = c.Close()
		}
	}
}

func (l *listener) track(c net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		l.busy.Add(1)
	case http.StateIdle:
		c.(*conn).handling.Store(false)
	case http.StateHijacked, http.StateClosed:
		l.busy.Done()
	}
}

// turnAway answers a client that no handler will see.
func turnAway(c net.Conn, status int, reason string) {
	const linger = 250 * time.Millisecond
	body := errorPrefix + reason + "\n"
	_ = c.SetDeadline(time.Now().Add(linger))
	_, _ = fmt.Fprintf(c, "HTTP/1.1 %d %s\r\nContent-Type: text/plain; charset=utf-8\r\n"+
		"Content-Length: %d\r\nConnection: close\r\n\r\n%s", status, http.StatusText(status), len(body), body)
	// Closing with the request unread would reset the connection, and lose the answer.
	_ = closeWrite(c)
	_, _ = io.Copy(io.Discard, c)
}

func closeWrite(c io.Closer) error {
	if half, ok := c.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return c.Close()
}

// conn is a skill's connection. It holds one of its listener's slots until it is closed.
type conn struct {
	net.Conn
	listener *listener
	release  sync.Once
	handling atomic.Bool // a request's headers are in, and its reply is not yet out
	partial  atomic.Bool // some of the next request's headers are in
	sentAll  atomic.Bool // the client has closed its side, and perhaps the whole connection
	nudge    sync.Once
}

func (c *conn) beginRequest() {
	c.handling.Store(true)
	c.partial.Store(false)
}

// Read says why it gives up on stalled headers, where net/http would just hang up.
func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if errors.Is(err, io.EOF) {
		c.sentAll.Store(true)
	}
	switch {
	case c.handling.Load():
	case n > 0:
		c.partial.Store(true)
	case errors.Is(err, os.ErrDeadlineExceeded) && c.partial.Swap(false):
		turnAway(c.Conn, http.StatusRequestTimeout,
			fmt.Sprintf("the request's headers took over %v to arrive", c.listener.patience.header))
	}
	return n, err
}

func (c *conn) CloseWrite() error { return closeWrite(c.Conn) }

func (c *conn) Close() error {
	c.release.Do(func() { <-c.listener.slots })
	return c.Conn.Close()
}
