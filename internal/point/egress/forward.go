package egress

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"sync"
)

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// newTransport never uses a proxy of the host's environment, and leaves bodies as they are.
func newTransport(dial dialFunc) *http.Transport {
	return &http.Transport{
		DialContext:            dial,
		ForceAttemptHTTP2:      true,
		DisableCompression:     true,
		MaxIdleConns:           maxConnections,
		MaxIdleConnsPerHost:    maxConnections,
		MaxResponseHeaderBytes: 1 << 20,
		IdleConnTimeout:        idleTimeout,
		TLSHandshakeTimeout:    dialTimeout,
		ResponseHeaderTimeout:  replyTimeout,
	}
}

// newForwarder streams a request out and its reply back. It follows no redirect.
func newForwarder(t *http.Transport) httputil.ReverseProxy {
	return httputil.ReverseProxy{Transport: t, BufferPool: &bufferPool{}, ErrorLog: silent(), ModifyResponse: keepReceiving}
}

// keepReceiving lets a body go on to a server that has begun its reply. To reuse
// the connection, net/http would throw the rest away before it sent any of that reply.
func keepReceiving(reply *http.Response) error {
	if bodyPending(reply.Request.Context()) {
		reply.Header.Set("Connection", "close")
	}
	return nil
}

const bufferSize = 32 << 10

type bufferPool struct{ pool sync.Pool }

func (p *bufferPool) Get() []byte {
	if b, ok := p.pool.Get().(*[bufferSize]byte); ok {
		return b[:]
	}
	return make([]byte, bufferSize)
}

func (p *bufferPool) Put(b []byte) { p.pool.Put((*[bufferSize]byte)(b)) }

// failed tells the skill why its request to peer did not get through.
func (a attempt) failed(ctx context.Context, w http.ResponseWriter, peer string, err error) {
	var tooLarge *http.MaxBytesError
	switch bodyErr := bodyError(ctx); {
	case errors.As(err, &tooLarge):
		a.deny(ctx, w, http.StatusRequestEntityTooLarge, fmt.Sprintf("the request's body is over %d bytes", tooLarge.Limit))
	case errors.Is(bodyErr, os.ErrDeadlineExceeded):
		a.deny(ctx, w, http.StatusRequestTimeout, "the request's body stopped arriving")
	case bodyErr != nil:
		a.deny(ctx, w, http.StatusBadRequest, "the request's body is malformed or cut short")
	case ctx.Err() != nil:
		a.fail(ctx, w, http.StatusBadGateway, "the request was cancelled before "+peer+" answered")
	case timedOut(err):
		a.fail(ctx, w, http.StatusGatewayTimeout, peer+" did not answer in time")
	default:
		a.fail(ctx, w, http.StatusBadGateway, peer+" cannot be reached: "+cause(err))
	}
}

func timedOut(err error) bool {
	var netErr net.Error
	return errors.As(err, &netErr) && netErr.Timeout()
}

// cause names a fault without the error's own text, which can quote the reply
// (and so an echoed secret) or the addresses of the host's network.
func cause(err error) string {
	var (
		dns     *net.DNSError
		cert    *tls.CertificateVerificationError
		syscall *os.SyscallError
		chain   chainError
	)
	switch {
	case errors.As(err, &chain):
		return chain.Error()
	case errors.As(err, &dns):
		return "its name does not resolve"
	case errors.As(err, &cert):
		return "its certificate does not verify"
	case errors.As(err, &syscall):
		return syscall.Err.Error()
	}
	return "the connection ended without a valid reply"
}
