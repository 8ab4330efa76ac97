package script

import (
	"strings"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	nameToken
	numberToken
	stringToken
	operatorToken
	groupToken    // brackets; its text is the opening one
	templateToken // a string with expressions; inside are strings and groups
	lineToken     // the start of a line of Python; its text is the indentation
)

// token is a piece of Python or JavaScript. The size tokens after it are inside it.
type token struct {
	text string
	line int32
	size int32
	kind tokenKind
}

// lexer splits Python, JavaScript or TypeScript, which differ little at this
// level. It never gives up on a file for an error in it, such as JSX.
type lexer struct {
	source  string
	at      int
	line    int
	python  bool
	tokens  []token
	depth   int
	tooDeep int // the line at which it gave up
	// operand is set after a value, where a slash divides.
	operand bool
	// noRegexBefore keeps a line of slashes from being searched once for each.
	noRegexBefore int
}

func (l *lexer) add(kind tokenKind, text string) {
	l.tokens = append(l.tokens, token{text: text, line: int32(l.line), kind: kind})
}

func (l *lexer) rest() string { return l.source[l.at:] }

// skipTo moves past the next end, or to the end of the source.
func (l *lexer) skipTo(end string) {
	skipped, _, _ := strings.Cut(l.rest(), end)
	l.line += strings.Count(skipped, "\n")
	l.at += len(skipped)
}

// nested adds a token, with all that inside adds in it.
func (l *lexer) nested(kind tokenKind, text string, inside func()) {
	if l.depth == maxDepth {
		l.tooDeep, l.at = l.line, len(l.source)
		return
	}
	start := len(l.tokens)
	l.add(kind, text)
	l.depth++
	l.operand = false
	inside()
	l.depth--
	l.tokens[start].size = int32(len(l.tokens) - start - 1)
	l.operand = text != "{"
}

// code splits up to a closing bracket.
func (l *lexer) code() {
	for l.at < len(l.source) {
		c := l.source[l.at]
		switch {
		case c == ' ' || c == '\t' || c == '\r' || c == '\f':
			l.at++
		case c == '\n':
			l.newLine()
		case c == '\\' && strings.HasPrefix(l.rest(), "\\\n"):
			l.at, l.line = l.at+2, l.line+1
		case c == '#' && (l.python || l.at == 0), c == '/' && !l.python && strings.HasPrefix(l.rest(), "//"):
			l.skipTo("\n")
		case c == '/' && !l.python && strings.HasPrefix(l.rest(), "/*"):
			l.at += len("/*")
			l.skipTo("*/")
			l.at = min(l.at+len("*/"), len(l.source))
		case c == '"' || c == '\'' || c == '`' && !l.python:
			l.quoted("")
		case isNameByte(c) || c >= 0x80 || c == '$' || c == '#':
			l.word()
		case c == '(' || c == '[' || c == '{':
			l.at++
			l.nested(groupToken, l.source[l.at-1:l.at], l.code)
		case c == ')' || c == ']' || c == '}':
			l.at++
			if l.depth > 0 {
				return
			}
		case c == '/' && !l.python && !l.operand && l.regex():
		default:
			l.operator()
		}
	}
}

func (l *lexer) newLine() {
	l.at, l.line = l.at+1, l.line+1
	if !l.python || l.depth > 0 {
		return
	}
	rest := strings.TrimLeft(l.rest(), " \t")
	if rest != "" && rest[0] != '\n' && rest[0] != '#' {
		l.add(lineToken, l.source[l.at:len(l.source)-len(rest)])
	}
	l.at = len(l.source) - len(rest)
}

func (l *lexer) word() {
	start := l.at
	for l.at++; l.at < len(l.source) && (isNameByte(l.source[l.at]) || l.source[l.at] >= 0x80 || l.source[l.at] == '$'); {
		l.at++
	}
	word := l.source[start:l.at]
	switch {
	case isDigit(word[0]):
		l.add(numberToken, word)
	case l.python && len(word) <= 2 && l.at < len(l.source) && (l.source[l.at] == '"' || l.source[l.at] == '\'') && strings.Trim(word, "rRbBfFuUtT") == "":
		l.quoted(strings.ToLower(word))
	default:
		l.add(nameToken, word)
	}
	l.operand = l.python || !isOneOf(word, "return typeof case in of")
}

func (l *lexer) operator() {
	size := 1
	if l.at+1 < len(l.source) && strings.IndexByte("=>|&?.*/", l.source[l.at+1]) >= 0 {
		for _, long := range [...]string{"===", "!==", "...", "||=", "??=", "==", "!=", "<=", ">=", "=>", "->", "+=", "-=", "*=", "/=", "|=", ":=", "||", "&&", "??", "?.", "**"} {
			if strings.HasPrefix(l.rest(), long) {
				size = len(long)
				break
			}
		}
	}
	l.add(operatorToken, l.rest()[:size])
	// "</" closes a tag of JSX, and TypeScript's "!" follows a value.
	l.operand = l.source[l.at] == '<' || l.source[l.at] == '!' && size == 1 && l.operand
	l.at += size
}

// regex takes a regular expression, if one starts here.
func (l *lexer) regex() bool {
	if l.at < l.noRegexBefore {
		return false
	}
	inClass := false
	i := l.at + 1
	for ; i < len(l.source) && l.source[i] != '\n'; i++ {
		switch c := l.source[i]; {
		case c == '\\' && !strings.HasPrefix(l.source[i+1:], "\n"):
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			for i++; i < len(l.source) && isLetter(l.source[i]); {
				i++
			}
			l.add(numberToken, "")
			l.at, l.operand = i, true
			return true
		}
	}
	l.noRegexBefore = i
	return false
}

// tokens is what is left of a run of tokens.
type tokens []token

func (t tokens) peek() token {
	if len(t) == 0 {
		return token{}
	}
	return t[0]
}

// after returns what follows the first token and all that is inside it.
func (t tokens) after() tokens {
	if len(t) == 0 {
		return nil
	}
	return t[1+t[0].size:]
}

// next takes one token, and returns it with what is inside it.
func (t *tokens) next() (token, tokens) {
	first := t.peek()
	if first.kind == endToken {
		return first, nil
	}
	inside := (*t)[1 : 1+first.size]
	*t = t.after()
	return first, inside
}

// is reports whether the first token is a word, an operator or an opening bracket.
func (t tokens) is(text string) bool {
	return len(t) > 0 && t[0].text == text && t[0].kind != stringToken
}

// take takes the first token, if it is text.
func (t *tokens) take(text string) bool {
	if !t.is(text) {
		return false
	}
	*t = t.after()
	return true
}

// cut takes all before the next separator, and that.
func (t *tokens) cut(separator string) tokens {
	all := *t
	for len(*t) > 0 && !t.is(separator) {
		*t = t.after()
	}
	before := all[:len(all)-len(*t)]
	t.take(separator)
	return before
}
