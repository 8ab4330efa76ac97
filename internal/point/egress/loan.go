package egress

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/point/audit"
)

// A Loan lets some requests to one server through the proxy, which adds the user's login.
// The client uses the server's own address, so that is what it writes into a lock file.
type Loan struct {
	Capability string
	// Granted is false for a loan that only names what a request lacks.
	Granted bool
	// Server has a scheme and a host.
	Server *url.URL
	// IsInferred says that the user has named only the server's host. On the loopback, its port then needs a grant.
	IsInferred bool
	// Alias, if set, is the plain HTTP host that the client uses in its place.
	Alias  string
	Covers func(Request) bool
	// Login returns the headers to add, which may be none. It may be nil.
	Login func(context.Context) (http.Header, error)
	// Route, if set, says where a request goes, in place of Login and of its own path.
	Route func(context.Context, Request) (Route, error)
}

// A Route says where one request goes. Any server but the loan's own must be public or granted.
type Route struct {
	URL   *url.URL
	Login http.Header
	// Seal is set if the address is itself a login. The client then sees no error page, and only the
	// headers that describe the content. For a redirect it gets the address by which Seal lets it take that route.
	Seal func(Route) string
	// Edit, if set, replaces the body of a successful reply.
	Edit func([]byte) ([]byte, error)
}

// Request is what a loan decides by.
type Request struct {
	Method string
	// Path has the decoded segments. A path that servers read in different ways is never put to a loan.
	Path  []string
	Query url.Values
	// Body returns one of that media type and of up to 1 MiB, or nil.
	Body func(mediaType string) []byte
}

// Destination returns the canonical host and port by which a client asks for the loan's server.
func (l Loan) Destination() (string, error) {
	if l.Alias != "" {
		return l.Alias + ":80", nil
	}
	return hostPort(l.Server)
}

// IsSecure reports whether the client speaks TLS to it.
func (l Loan) IsSecure() bool { return l.Alias == "" && l.Server.Scheme == "https" }

// loansFor returns the loans that decide a request, or nil. Where none is granted they only name
// a denial, and only to git: no other client trusts the proxy's certificate then.
func (p *Proxy) loansFor(r *http.Request, dest string) []Loan {
	loans := p.loans[dest]
	isGranted := slices.ContainsFunc(loans, func(l Loan) bool { return l.Granted })
	isGit := strings.HasPrefix(r.UserAgent(), "git/") || strings.HasPrefix(r.UserAgent(), "git-lfs/")
	if !isGranted && (!isGit || p.cfg.Check(dest) == nil) {
		return nil
	}
	return loans
}

// serveLoans ends a client's TLS here, if it has any, since a loan must see each request.
func (p *Proxy) serveLoans(w http.ResponseWriter, r *http.Request, a attempt, dest string, loans []Loan) {
	if r.Method != http.MethodConnect {
		p.decide(w, r, dest, loans)
		return
	}
	identity, scheme := p.cfg.Identity, "https"
	if !loans[0].IsSecure() {
		identity, scheme = nil, "http"
	}
	p.serveInside(w, r, a, identity, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.Scheme, r.URL.Host = scheme, dest // whatever the request says
		p.decide(w, r, dest, loans)
	}))
}

func (p *Proxy) decide(w http.ResponseWriter, r *http.Request, dest string, loans []Loan) {
	ctx := r.Context()
	a := newAttempt(p.cfg.Log, kinds.Connect+":"+dest, r.Method+" "+dest+r.URL.EscapedPath())
	request, isPlain := requestOf(r)
	var lacking string
	for _, loan := range loans {
		switch {
		case !isPlain || !loan.Covers(request):
		case loan.Granted:
			a.Capability = loan.Capability
			p.lend(w, r, a, loan, request)
			return
		case lacking == "":
			lacking = loan.Capability
		}
	}
	if r.Method != http.MethodConnect && p.cfg.Check(dest) == nil {
		p.serveGranted(w, r, a, dest) // with no login
		return
	}
	if lacking == "" {
		lacking = p.instead(r, dest) // one server may serve several tools
	}
	if lacking != "" {
		a.Capability = lacking
		a.deny(ctx, w, http.StatusForbidden, "the skill lacks "+lacking)
		return
	}
	a.Needs = a.Capability
	a.deny(ctx, w, http.StatusForbidden, fmt.Sprintf("%s does not cover %s", loans[0].Capability, audit.Clip(a.Request)))
}

func requestOf(r *http.Request) (_ Request, isPlain bool) {
	segments, pathErr := splitPath(r.URL.EscapedPath())
	query, queryErr := url.ParseQuery(r.URL.RawQuery)
	var body []byte
	readBody := func(mediaType string) []byte {
		const limit = 1 << 20
		isOfType := strings.TrimSuffix(strings.ToLower(strings.Join(r.Header["Content-Type"], ",")), "; charset=utf-8") == mediaType
		if !isOfType || r.Header.Get("Content-Encoding") != "" || r.Header.Get("Connection") != "" && !isKeptOrClosed(r.Header) {
			return nil
		}
		if body != nil {
			return body
		}
		start, err := io.ReadAll(io.LimitReader(r.Body, limit+1))
		r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(start), r.Body))
		if err == nil && len(start) <= limit {
			body = start
		}
		return body
	}
	// Some servers take the method from the query, or from the body of a GET.
	isPlain = pathErr == nil && queryErr == nil && !query.Has("_method") && (!isRead(r) || r.ContentLength == 0)
	return Request{Method: r.Method, Path: segments, Query: query, Body: readBody}, isPlain
}

func isRead(r *http.Request) bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }

// isKeptOrClosed is false where Connection names a header, which would then be dropped after it was checked.
func isKeptOrClosed(h http.Header) bool {
	return slices.Contains([]string{"close", "keep-alive"}, strings.ToLower(strings.Join(h["Connection"], ",")))
}
