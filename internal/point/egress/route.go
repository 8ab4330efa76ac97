package egress

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A route is a method and a path pattern. In the pattern, * stands for one
// segment, or at the end for one or more.
type route struct {
	text     string
	method   string
	segments []string
}

func parseRoute(text string) (route, error) {
	fields := strings.Fields(text)
	if len(fields) != 2 || strings.Trim(fields[0], "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != "" {
		return route{}, errors.New(`write a method in capitals and a path, as in "POST /v1/messages"`)
	}
	method, path := fields[0], fields[1]
	if method == http.MethodTrace || method == "TRACK" || method == http.MethodConnect {
		return route{}, fmt.Errorf("%s could reveal the secret, and is never forwarded", method)
	}
	segments, err := splitPath(path)
	if err != nil {
		return route{}, err
	}
	for _, s := range segments {
		if s != "*" && strings.Contains(s, "*") {
			return route{}, errors.New("a * must be a whole segment")
		}
	}
	return route{text: method + " " + path, method: method, segments: segments}, nil
}

func (r route) matches(method string, segments []string) bool {
	open := r.segments[len(r.segments)-1] == "*"
	if method != r.method || len(segments) < len(r.segments) || (!open && len(segments) > len(r.segments)) {
		return false
	}
	for i, want := range r.segments {
		if got := segments[i]; got != want && (want != "*" || got == "" || hasSlash(got)) {
			return false
		}
	}
	return !slices.ContainsFunc(segments[len(r.segments):], hasSlash)
}

// hasSlash finds a segment that some servers take for several. Only a route that spells it out matches it.
func hasSlash(segment string) bool { return strings.Contains(segment, "/") }

// splitPath decodes an escaped path into segments. It refuses each spelling
// that some server takes for another path, since the upstream's reading is the
// one that counts. A final slash gives a final empty segment.
func splitPath(escaped string) ([]string, error) {
	rest, ok := strings.CutPrefix(escaped, "/")
	if !ok {
		return nil, errors.New("the path must start with /")
	}
	segments := strings.Split(rest, "/")
	for i, raw := range segments {
		s, err := url.PathUnescape(raw)
		switch {
		case err != nil || !utf8.ValidString(s) || strings.ContainsFunc(s, unicode.IsControl):
			return nil, errors.New("the path has a bad escape or a control character")
		case strings.ContainsAny(s, `\%?#;`): // a second decoding, or a servlet's "..;"
			return nil, errors.New(`a segment of the path holds one of \ % ? # ;`)
		case s == "" && i == len(segments)-1:
			continue
		}
		for part := range strings.SplitSeq(s, "/") {
			if strings.Trim(part, ". ") == "" {
				return nil, errors.New("the path has a dot segment, or an empty one")
			}
		}
		segments[i] = s
	}
	return segments, nil
}
