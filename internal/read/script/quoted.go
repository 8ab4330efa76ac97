package script

import (
	"strconv"
	"strings"
)

// quoted takes a string, after a prefix such as Python's f.
func (l *lexer) quoted(prefix string) {
	quote := l.rest()[:1]
	if rest := l.rest(); l.python && len(rest) >= 3 && rest[1] == rest[0] && rest[2] == rest[0] {
		quote = rest[:3]
	}
	l.at += len(quote)
	raw := strings.Contains(prefix, "r")
	switch {
	case quote == "`":
		l.nested(templateToken, "", func() { l.content(quote, "${", raw) })
	case strings.ContainsAny(prefix, "ft"):
		l.nested(templateToken, "", func() { l.content(quote, "{", raw) })
	default:
		l.content(quote, "", raw)
	}
	l.operand = true
}

// content takes a string's text, and the expressions that follow an opener in it.
func (l *lexer) content(quote, opener string, raw bool) {
	start, line := l.at, l.line
	flush := func() {
		text := l.source[start:l.at]
		if !raw {
			text = unescape(text)
		}
		l.tokens = append(l.tokens, token{text: text, line: int32(line), kind: stringToken})
	}
	for l.at < len(l.source) {
		switch c := l.source[l.at]; {
		case c == quote[0] && strings.HasPrefix(l.rest(), quote):
			flush()
			l.at += len(quote)
			return
		case c == '\n' && len(quote) == 1 && quote != "`":
			flush()
			return
		case c == '\\' && l.at+1 < len(l.source) && (opener != "{" || l.source[l.at+1] != '{'):
			l.line += strings.Count(l.rest()[:2], "\n")
			l.at += 2
		case c == '\n':
			l.at, l.line = l.at+1, l.line+1
		case opener == "{" && strings.HasPrefix(l.rest(), "{{"):
			l.at += 2
		case opener != "" && c == opener[0] && strings.HasPrefix(l.rest(), opener):
			flush()
			l.at += len(opener)
			l.nested(groupToken, "(", l.interpolation)
			start, line = l.at, l.line
		default:
			l.at++
		}
	}
	flush()
}

// interpolation takes an expression in a string. A Python format such as
// {n:#x} is no code, and could start a comment.
func (l *lexer) interpolation() {
	const longest = 200
	if l.python {
		near := l.rest()[:min(len(l.rest()), longest)]
		end := strings.IndexAny(near, "{}\n")
		if end >= 0 && near[end] == '}' && strings.Contains(near[:end], ":") && !strings.Contains(near[:end], "(") {
			l.at += end + 1
			return
		}
	}
	l.code()
}

// unescape decodes the escapes that the two languages share.
func unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(s, `\`)
		out.WriteString(before)
		if !found || after == "" {
			return out.String()
		}
		c, _, tail, err := strconv.UnquoteChar(s[len(before):], 0)
		switch {
		case err == nil:
			out.WriteRune(c)
			s = tail
			continue
		case strings.IndexByte("'\"`$/", after[0]) >= 0:
			out.WriteByte(after[0])
		case after[0] != '\n':
			out.WriteString(`\` + after[:1])
		}
		s = after[1:]
	}
}
