package egress

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/skillhold/skillhold/internal/point/audit"
	"github.com/skillhold/skillhold/selector"
)

// destination gives the canonical host:port that a proxy request is for: the
// one spelling that is checked and then dialled. It reads the request line
// alone: a Host header decides nothing, and is replaced.
func destination(r *http.Request) (string, error) {
	u := r.URL
	if u.User != nil {
		return "", errors.New("the target has user info: send credentials in a header")
	}
	switch {
	case r.Method == http.MethodConnect:
		if u.Port() == "" || r.RequestURI != u.Host {
			return "", errors.New("CONNECT takes HOST:PORT and nothing else")
		}
	case u.Host == "" || (webScheme(u.Scheme) != "http" && webScheme(u.Scheme) != "https"):
		return "", errors.New("this is a proxy: send a whole http:// or https:// URL, or CONNECT")
	}
	return hostPort(u)
}

// hostPort gives the canonical host:port of a URL.
func hostPort(u *url.URL) (string, error) {
	text := u.Host
	if u.Port() == "" {
		text = strings.TrimSuffix(text, ":") + ":" + defaultPort(webScheme(u.Scheme))
	}
	dest, err := new(selector.Resolver).Query(selector.Host, text)
	if err != nil {
		return "", fmt.Errorf("bad destination %q: %w", audit.Clip(text), err)
	}
	return dest.String(), nil
}

// webScheme gives the scheme in which a WebSocket's handshake is made.
func webScheme(scheme string) string {
	switch scheme {
	case "ws":
		return "http"
	case "wss":
		return "https"
	}
	return scheme
}

func defaultPort(scheme string) string {
	if scheme == "http" {
		return "80"
	}
	return "443"
}
