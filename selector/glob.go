package selector

import (
	"strings"
	"unicode/utf8"
)

func hasGlob(text string) bool {
	return strings.IndexByte(text, '*') >= 0 || strings.IndexByte(text, '?') >= 0
}

// globMatch knows * and ? alone. path.Match would not do: brackets and
// backslashes are literal here, and a star may span a slash in a tool's name.
func globMatch(glob, name string) bool {
	var afterStar, retry string
	starred := false
	for {
		if rest, ok := strings.CutPrefix(glob, "*"); ok {
			glob, afterStar, retry, starred = rest, rest, name, true
			continue
		}
		if name == "" {
			return glob == ""
		}
		if g, n, ok := matchOne(glob, name); ok {
			glob, name = g, n
			continue
		}
		if !starred {
			return false
		}
		_, size := utf8.DecodeRuneInString(retry)
		retry = retry[size:]
		glob, name = afterStar, retry
	}
}

// matchOne consumes the first character of name, which must have one.
func matchOne(glob, name string) (globRest, nameRest string, ok bool) {
	_, size := utf8.DecodeRuneInString(name)
	if globRest, ok = strings.CutPrefix(glob, "?"); !ok {
		globRest, ok = strings.CutPrefix(glob, name[:size])
	}
	return globRest, name[size:], ok
}

func globCovers(glob string, r Resource) bool {
	if r.form != Closed && !strings.HasSuffix(glob, "*") {
		return false
	}
	return globMatch(glob, r.key.name)
}

func globOverlaps(glob string, r Resource) bool {
	if r.form != Closed {
		return globAllowsPrefix(glob, r.key.name)
	}
	if r.typ == Tool {
		// A tool overlaps its own uses with arguments, either way round.
		bare, _, hasArguments := strings.Cut(r.key.name, "(")
		bareGlob, _, globHasArguments := strings.Cut(glob, "(")
		if hasArguments != globHasArguments && globMatch(bareGlob, bare) {
			return true
		}
	}
	return globMatch(glob, r.key.name)
}

// globAllowsPrefix reports whether glob matches some name that starts so.
func globAllowsPrefix(glob, prefix string) bool {
	for prefix != "" && !strings.HasPrefix(glob, "*") {
		var ok bool
		if glob, prefix, ok = matchOne(glob, prefix); !ok {
			return false
		}
	}
	return true
}
