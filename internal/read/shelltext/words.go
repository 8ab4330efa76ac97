package shelltext

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/skillhold/skillhold/internal/base/lazy"
)

// isKnown reports whether a word has no expansion but a glob's, which a rule can name.
func isKnown(word *syntax.Word) bool {
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
		case *syntax.SglQuoted:
			if part.Dollar {
				return false
			}
		case *syntax.DblQuoted:
			if part.Dollar || len(part.Parts) > 0 && (&syntax.Word{Parts: part.Parts}).Lit() == "" {
				return false
			}
		default:
			return false
		}
	}
	text := unquoted(word)
	return !strings.HasPrefix(text, "~") && !braces().MatchString(text)
}

// unquoted joins what a word has outside its quotes and expansions.
func unquoted(word *syntax.Word) string {
	var text strings.Builder
	for _, part := range word.Parts {
		if literal, ok := part.(*syntax.Lit); ok {
			text.WriteString(literal.Value)
		}
	}
	return text.String()
}

var braces = lazy.Regexp(`(?s)\{.*(,|\.\.).*\}`)

// fixed returns the one argument that a word is sure to become. Escapes stay in
// it, so a word that has one never passes for the name of a builtin or an option.
func fixed(word *syntax.Word) (value string, ok bool) {
	if !isKnown(word) {
		return "", false
	}
	var text strings.Builder
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if strings.ContainsAny(part.Value, `*?\`) || strings.Contains(part.Value, "[") && word.Lit() != "[" {
				return "", false
			}
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString((&syntax.Word{Parts: part.Parts}).Lit())
		}
	}
	return text.String(), true
}

// isOneArgument reports whether a word is a quoted one that the shell does not split.
func (r *reader) isOneArgument(word *syntax.Word) bool {
	_, quoted := word.Parts[0].(*syntax.DblQuoted)
	return quoted && len(word.Parts) == 1 && !strings.Contains(r.source(word), "@")
}

// matcher tells whether a word is fixed, and matches a pattern whole.
func matcher(pattern string) func(*syntax.Word) bool {
	whole := lazy.Regexp(`^(?:` + pattern + `)$`)
	return func(word *syntax.Word) bool {
		value, ok := fixed(word)
		return ok && whole().MatchString(value)
	}
}
