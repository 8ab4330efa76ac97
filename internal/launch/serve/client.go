package serve

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/point/audit"
	"github.com/skillhold/skillhold/internal/point/egress"
)

// RoundTrip sends one request of the host's own through a proxy for the grant, with
// no socket between them. A destination that the grant lacks is an [*enforce.DeniedError].
func (s *Services) RoundTrip(grant *enforce.Grant, request *http.Request) (*http.Response, error) {
	chain, err := s.company.chain()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(request.Context())
	body, pipe := io.Pipe()
	reply := &pipedReply{header: http.Header{}, pipe: pipe, begun: make(chan *http.Response, 1)}
	var lastDenial error
	proxy := egress.NewProxy(egress.ProxyConfig{
		Check: func(dest string) error {
			err := grant.Check(kinds.Connect, dest)
			lastDenial = cmp.Or(lastDenial, err)
			return err
		},
		Chain: chain,
		Log: audit.Witnessed(s.log, func(e audit.Event) {
			switch {
			case e.Outcome == audit.Denied && lastDenial != nil:
				reply.refusal = lastDenial
			case e.Outcome != audit.Allowed:
				reply.refusal = errors.New(e.Reason)
			}
		}),
	})
	served := make(chan struct{})
	go func() {
		defer close(served)
		defer proxy.Close()
		defer reply.finish(request.Body)
		// Under a server, a reply that is cut short is a panic and not a silent end.
		proxy.ServeHTTP(reply, request.Clone(context.WithValue(ctx, http.ServerContextKey, new(http.Server))))
	}()
	// The proxy may be waiting for the caller to read.
	context.AfterFunc(ctx, func() { _ = pipe.CloseWithError(context.Cause(ctx)) })
	end := func() {
		cancel()
		<-served
	}
	response := <-reply.begun
	if response == nil {
		end()
		return nil, cmp.Or(context.Cause(request.Context()), reply.refusal)
	}
	response.Request, response.Body = request, closingBody{body, end}
	return response, nil
}

// pipedReply turns what a handler writes into a response.
type pipedReply struct {
	header http.Header
	pipe   *io.PipeWriter
	begin  sync.Once
	begun  chan *http.Response // nil for a refusal
	// refusal is set before an answer of the proxy's own.
	refusal error
}

func (r *pipedReply) Header() http.Header { return r.header }

func (r *pipedReply) WriteHeader(status int) {
	if status < http.StatusOK {
		return
	}
	r.begin.Do(func() {
		if r.refusal != nil {
			r.begun <- nil
			return
		}
		r.begun <- &http.Response{
			Status: strconv.Itoa(status) + " " + http.StatusText(status), StatusCode: status,
			Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: r.header.Clone(), ContentLength: -1,
		}
	})
}

func (r *pipedReply) Write(p []byte) (int, error) {
	r.WriteHeader(http.StatusOK)
	return r.pipe.Write(p)
}

// finish must be deferred.
func (r *pipedReply) finish(requestBody io.Closer) {
	var err error
	if cause := recover(); cause == http.ErrAbortHandler { //nolint:errorlint // net/http panics with this very value
		err = io.ErrUnexpectedEOF
	} else if cause != nil {
		panic(cause)
	}
	if requestBody != nil {
		_ = requestBody.Close()
	}
	r.WriteHeader(http.StatusOK)
	_ = r.pipe.CloseWithError(err)
}

type closingBody struct {
	io.Reader
	end func()
}

func (b closingBody) Close() error {
	b.end()
	return nil
}
