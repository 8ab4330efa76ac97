package egress

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// A Server serves one skill's HTTP requests on one listener.
type Server struct {
	http     *http.Server
	cancel   context.CancelFunc
	accepted chan struct{} // closed once no more connections can arrive
	listener *listener
}

// patience is what a Server puts up with from a client.
type patience struct {
	connections  int
	header, body time.Duration
}

// Serve answers requests on ln until Close, and takes ln over. A request that
// is malformed, too large or stalled, or one connection too many, gets an HTTP
// error that says so.
func Serve(ln net.Listener, h http.Handler) *Server {
	return serve(ln, h, patience{connections: maxConnections, header: headerTimeout, body: bodyTimeout})
}

func serve(ln net.Listener, h http.Handler, p patience) *Server {
	ctx, cancel := context.WithCancel(context.Background())
	s := &Server{cancel: cancel, accepted: make(chan struct{}), listener: newListener(ln, p)}
	s.http = &http.Server{
		Handler:                      watchBody(outlastHalfClose(ctx, h), p.body),
		MaxHeaderBytes:               maxHeaderBytes,
		ReadHeaderTimeout:            p.header,
		IdleTimeout:                  idleTimeout,
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     silent(),
		BaseContext:                  func(net.Listener) context.Context { return ctx },
		ConnContext: func(ctx context.Context, c net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, c)
		},
		ConnState: s.listener.track,
	}
	go func() {
		defer close(s.accepted)
		_ = s.http.Serve(s.listener) // if the listener breaks, the skill's connections fail: closed, not open
	}()
	return s
}

// Close ends every request and tunnel, and returns once their handlers have.
func (s *Server) Close() error {
	s.cancel()
	err := s.http.Close()
	<-s.accepted
	s.listener.busy.Wait()
	if errors.Is(err, net.ErrClosed) {
		return nil
	}
	return err
}

// silent keeps net/http from writing what a skill or an upstream sent to the host's standard error.
func silent() *log.Logger { return log.New(io.Discard, "", 0) }

type (
	connKey struct{}
	bodyKey struct{}
)

// watchBody fails a request whose body stops arriving. A deadline for the
// whole body would cut off a slow upload that is still making progress.
func watchBody(h http.Handler, timeout time.Duration) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := r.Context().Value(connKey{}).(*conn)
		c.listener.busy.Add(1) // a tunnel outlives net/http's interest in its connection
		defer c.listener.busy.Done()
		c.beginRequest()
		if r.ContentLength != 0 {
			// This also bounds net/http's draining of a body that h leaves unread.
			_ = c.SetReadDeadline(time.Now().Add(timeout))
			body := &watchedBody{ReadCloser: r.Body, conn: c, timeout: timeout}
			// On a copy: net/http looks at the type of the original's Body.
			r = r.WithContext(context.WithValue(r.Context(), bodyKey{}, body))
			r.Body = body
		}
		h.ServeHTTP(w, r)
	})
}

type watchedBody struct {
	io.ReadCloser
	conn    *conn
	timeout time.Duration
	ended   atomic.Bool
	err     atomic.Pointer[error]
}

func (b *watchedBody) Read(p []byte) (int, error) {
	if b.ended.Load() {
		return 0, io.EOF // a deadline set now would cut the reply short
	}
	_ = b.conn.SetReadDeadline(time.Now().Add(b.timeout))
	n, err := b.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		b.ended.Store(true)
	} else if err != nil {
		b.err.Store(&err)
	}
	return n, err
}

// bodyPending reports whether some of the request's own body is still to be read.
func bodyPending(ctx context.Context) bool {
	b, ok := ctx.Value(bodyKey{}).(*watchedBody)
	return ok && !b.ended.Load()
}

// bodyError is why the request's own body could not be read, or nil. A
// transport reports that only as a cancelled request.
func bodyError(ctx context.Context) error {
	if b, ok := ctx.Value(bodyKey{}).(*watchedBody); ok {
		if err := b.err.Load(); err != nil {
			return *err
		}
	}
	return nil
}
