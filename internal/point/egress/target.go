package egress

import (
	"errors"
	"fmt"
	"net/http"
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
	port := u.Port()
	switch {
	case r.Method == http.MethodConnect:
		if port == "" || r.RequestURI != u.Host {
			return "", errors.New("CONNECT takes HOST:PORT and nothing else")
		}
	case u.Host == "" || (u.Scheme != "http" && u.Scheme != "https"):
		return "", errors.New("this is a proxy: send a whole http:// or https:// URL, or CONNECT")
	}

	text := u.Host
	if port == "" {
		text = strings.TrimSuffix(text, ":") + ":" + defaultPort(u.Scheme)
	}
	dest, err := new(selector.Resolver).Query(selector.Host, text)
	if err != nil {
		return "", fmt.Errorf("bad destination %q: %w", audit.Clip(text), err)
	}
	return dest.String(), nil
}

func defaultPort(scheme string) string {
	if scheme == "http" {
		return "80"
	}
	return "443"
}
