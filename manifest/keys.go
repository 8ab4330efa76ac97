package manifest

import (
	"slices"
	"strings"
	"unicode"

	"github.com/skillhold/skillhold/internal/base/code"
	"github.com/skillhold/skillhold/internal/base/spell"
	"github.com/skillhold/skillhold/internal/read/document"
)

// meantKey returns the top-level permission key that key is a near miss of, or "".
func meantKey(key string) string {
	switch {
	case key == "capability", misspells(key, "capability"), misspells(key, "capabilities"):
		return "capabilities"
	case misspells(key, "metadata"):
		return "metadata"
	case misspells(key, "allowed-tools"):
		return "allowed-tools"
	case key != "hooks" && strings.EqualFold(key, "hooks"):
		return "hooks"
	}
	return ""
}

// misspells reports whether key differs from want, but only by letter case,
// separators and one typo.
func misspells(key, want string) bool {
	if key == want || len(key) < len(want)-2 || len(key) > 2*len(want) {
		return false
	}
	// One typo leaves the start or the end alone. Most keys stop here.
	if first, last := key[0]|0x20, key[len(key)-1]|0x20; isLetter(first) && isLetter(last) &&
		first != want[0] && last != want[len(want)-1] {
		return false
	}
	key = strings.ToLower(key)
	if spell.Near(key, want) {
		return true
	}
	key, joined := withoutSeparators(key), withoutSeparators(want)
	// Only a key of two words may have both a typo and another separator, so that
	// a vendor's "x-metadata" is no near miss.
	return key == joined || joined != want && spell.Near(key, joined)
}

func isLetter(c byte) bool { return c >= 'a' && c <= 'z' }

func withoutSeparators(key string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, key)
}

func (s *skill) warnIfUnknown(key *document.Node, known []string) {
	if slices.Contains(known, key.Text) {
		return
	}
	hint := `remove it, or move it under the top-level "metadata"`
	if nearest, likely := spell.Nearest(key.Text, known); likely {
		hint = "did you mean " + document.Quote(nearest) + "?"
	}
	s.warn(code.UnknownKey, key, "unknown key "+document.Quote(key.Text)+" is ignored", hint)
}

// refuseNearMiss refuses key, and returns true, unless meant is empty.
func (s *skill) refuseNearMiss(key *document.Node, meant string) bool {
	if meant != "" {
		s.invalid(key,
			"key "+document.Quote(key.Text)+" is not read, but is close to "+document.Quote(meant)+", so what it declares would be missed",
			"rename it to "+document.Quote(meant))
	}
	return meant != ""
}

// refuseEntryNearMiss is like refuseNearMiss, for one entry of a list of capabilities.
func (s *skill) refuseEntryNearMiss(entry *document.Node) (refused bool) {
	for _, field := range entry.Fields {
		key := field.Key.Text
		if key != "capability" && field.Value.Kind != document.Null && (key == "capabilities" || meantKey(key) == "capabilities") {
			refused = s.refuseNearMiss(field.Key, "capability")
		}
	}
	return refused
}

// refuseRunOnKeys refuses a permission key that has no space after its colon. In
// braces, YAML takes all of "capabilities:mail:read" for a key without a value.
func (s *skill) refuseRunOnKeys(n *document.Node) {
	for _, field := range n.Fields {
		if key, _, runsOn := strings.Cut(field.Key.Text, ":"); runsOn && (key == "capabilities" || key == "allowed-tools") {
			s.invalid(field.Key, document.Quote(field.Key.Text)+" is read as one key, so what it declares would be missed",
				"put a space after "+document.Quote(key+":"))
		}
	}
}

// unread warns of a key that looks like a declaration.
func (s *skill) unread(key *document.Node, name, hint string) {
	s.warn(code.UnreadDeclaration, key, document.Quote(name)+" looks like a declaration, but is not read", hint)
}
