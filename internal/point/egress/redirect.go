package egress

import (
	"net/http"
	"net/url"
	"strings"
)

// relocate points a redirect within the service back at this proxy, where the
// client's next request is checked like any other.
func (u *Upstream) relocate(reply *http.Response) {
	to, err := reply.Location()
	if err != nil {
		return
	}
	location := to.String()
	below, ok := strings.CutPrefix(to.EscapedPath(), strings.TrimSuffix(u.base.EscapedPath(), "/")+"/")
	if ok && origin(to) == origin(u.base) && !strings.HasPrefix(below, "/") {
		location = "/" + below + (&url.URL{RawQuery: to.RawQuery, Fragment: to.Fragment}).String()
	}
	reply.Header.Set("Location", location)
}

func origin(u *url.URL) string {
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), ":"+defaultPort(u.Scheme))
}
