package document

import "strings"

// atPlain reports whether an unquoted scalar surely starts here.
func (p *simpleParser) atPlain() bool {
	return strings.IndexByte("-?:,[]{}#&*!|>'\"%@` \n\x00", p.peek()) < 0
}

// plain reads an unquoted scalar, which lines indented beyond parent continue.
func (p *simpleParser) plain(parent int) *Node {
	if !p.atPlain() {
		return p.giveUp()
	}
	n := p.node(Scalar, p.line, p.column())
	var folded []byte
	for {
		line := p.text[p.pos:p.lineEnd()]
		words := line
		if strings.IndexByte(line, '#') >= 0 {
			words, _, _ = strings.Cut(line, " #")
		}
		if strings.Contains(words, ": ") || strings.HasSuffix(words, ":") {
			return p.giveUp()
		}
		commented, lineNumber := len(words) < len(line), p.line
		words = strings.TrimRight(words, " ")
		p.pos += len(line)
		for ; p.peek() == '\n'; p.skipSpaces() {
			p.nextLine()
		}
		if commented || p.indent() <= parent || p.peek() == '#' {
			if n.Text = words; folded != nil {
				n.Text = string(folded) + words
			}
			setBare(n)
			p.skip()
			return n
		}
		folded = appendFold(append(folded, words...), p.line-lineNumber)
	}
}

// appendFold adds what YAML makes of line breaks in folded text.
func appendFold(text []byte, breaks int) []byte {
	if breaks == 1 {
		return append(text, ' ')
	}
	return append(text, strings.Repeat("\n", breaks-1)...)
}

// flowPlain reads an unquoted scalar of one line inside brackets.
func (p *simpleParser) flowPlain() *Node {
	if !p.atPlain() {
		return p.giveUp()
	}
	n := p.node(Scalar, p.line, p.column())
	start := p.pos
	for c := p.peek(); strings.IndexByte(",[]{}?#\n\x00", c) < 0; c = p.peek() {
		if next := p.at(p.pos + 1); c == ':' && isSeparator(next) {
			break
		} else if c == ':' && !isWordByte(next) && next != '/' {
			return p.giveUp()
		}
		p.pos++
	}
	n.Text = strings.TrimRight(p.text[start:p.pos], " ")
	setBare(n)
	return n
}

// quoted reads a quoted scalar of one line, with the commonest escapes.
func (p *simpleParser) quoted() *Node {
	n := p.node(Scalar, p.line, p.column())
	quote, start := p.peek(), p.pos+1
	var unescaped []byte
	for i := start; ; i++ {
		switch c := p.at(i); {
		case c == '\n', c == 0:
			return p.giveUp()
		case c == '\\' && quote == '"', c == '\'' && quote == c && p.at(i+1) == c:
			escaped := p.at(i + 1)
			if escaped == 'n' {
				escaped = '\n'
			} else if escaped != quote && escaped != '\\' {
				return p.giveUp()
			}
			unescaped = append(append(unescaped, p.text[start:i]...), escaped)
			i++
			start = i + 1
		case c == quote:
			if n.Text = p.text[start:i]; unescaped != nil {
				n.Text = string(unescaped) + n.Text
			}
			p.pos = i + 1
			return n
		}
	}
}

// blockScalar reads a | or > scalar whose first line sets its indent.
func (p *simpleParser) blockScalar(parent int) *Node {
	n := p.node(Scalar, p.line, p.column())
	folds, strips := p.peek() == '>', p.at(p.pos+1) == '-'
	if p.pos++; strips {
		p.pos++
	}
	if p.skipSpaces(); p.peek() != '\n' {
		return p.giveUp()
	}
	p.nextLine()
	p.skipSpaces()
	indent := p.indent()
	if indent <= parent || p.peek() == '\n' {
		return p.giveUp()
	}
	text := make([]byte, 0, 1024)
	for {
		if folds && p.indent() > indent {
			return p.giveUp()
		}
		lineNumber := p.line
		p.pos = p.lineEnd()
		text = append(text, p.text[p.lineStart+indent:p.pos]...)
		if p.peek() == 0 {
			return p.giveUp()
		}
		for p.peek() == '\n' {
			p.nextLine()
		}
		if p.skipSpaces(); p.pos > p.lineStart && isSeparator(p.peek()) {
			return p.giveUp() // a line of spaces may or may not be text
		}
		if p.indent() < indent {
			break
		}
		if folds {
			text = appendFold(text, p.line-lineNumber)
		} else {
			text = append(text, strings.Repeat("\n", p.line-lineNumber)...)
		}
	}
	if !strips {
		text = append(text, '\n')
	}
	n.Text = string(text)
	p.skip()
	return n
}
