package document

import "strings"

// simpleParser reads the YAML that nearly all files keep to, many times faster
// than the library. It never judges syntax: at anything that it is unsure of, it
// gives up, and the library reads the file. A fuzz test holds the two equal.
type simpleParser struct {
	cursor
	*builder
	unsure bool
}

// readSimpleYAML returns false if it gave up. Otherwise it has read the text,
// or reached a limit, which it leaves in b.
func readSimpleYAML(b *builder, text string) (*Node, bool) {
	if strings.IndexByte(text, '\t') >= 0 || strings.Contains(text, byteOrderMark) {
		return nil, false
	}
	p := simpleParser{cursor: newCursor(text), builder: b}
	if p.skip(); p.keyEnd() < 0 {
		return nil, false
	}
	root := p.blockMap()
	if p.problem != nil {
		return nil, p.problem.Limit && !p.unsure
	}
	return root, !p.unsure && p.peek() == 0
}

func (p *simpleParser) giveUp() *Node {
	p.unsure = p.unsure || p.problem == nil
	return &Node{}
}

func (p *simpleParser) going() bool { return !p.unsure && p.problem == nil }

// indent returns the cursor's offset in its line, or -1 at the text's end.
func (p *simpleParser) indent() int {
	if p.peek() == 0 {
		return -1
	}
	return p.pos - p.lineStart
}

func (p *simpleParser) skipSpaces() {
	for p.peek() == ' ' {
		p.pos++
	}
}

// atLineEnd passes over spaces and a comment, and reports whether the line ends there.
func (p *simpleParser) atLineEnd() bool {
	p.skipSpaces()
	if p.peek() == '#' && (p.pos == p.lineStart || p.text[p.pos-1] == ' ') {
		p.pos = p.lineEnd()
	}
	return p.peek() == '\n' || p.peek() == 0
}

// skip passes over spaces, comments and line breaks.
func (p *simpleParser) skip() {
	for p.atLineEnd() && p.peek() != 0 {
		p.nextLine()
	}
}

func isSeparator(c byte) bool { return c == ' ' || c == '\n' || c == 0 }

func (p *simpleParser) atDash() bool { return p.peek() == '-' && isSeparator(p.at(p.pos+1)) }

// longestKey is well short of the 1,024 characters that YAML allows.
const longestKey = 128

// keyEnd returns the offset of the colon after a one-word key, or -1.
func (p *simpleParser) keyEnd() int {
	end := p.pos
	for isWordByte(p.at(end)) {
		end++
	}
	if end == p.pos || end-p.pos > longestKey || p.at(end) != ':' || !isSeparator(p.at(end+1)) {
		return -1
	}
	return end
}

// block reads a value that starts its line or follows a dash, and moves to the
// start of what comes next. Parent is the indent of the enclosing list or map.
func (p *simpleParser) block(parent int) *Node {
	switch {
	case p.atDash():
		return p.blockList()
	case p.keyEnd() >= 0:
		return p.blockMap()
	}
	return p.inline(parent)
}

func (p *simpleParser) blockMap() *Node {
	indent := p.indent()
	n, mark := p.open(Map, p.line, p.column())
	for p.going() && p.indent() >= indent {
		colon := p.keyEnd()
		if colon < 0 || p.indent() > indent {
			return p.giveUp()
		}
		key := p.node(Scalar, p.line, p.column())
		key.Text, p.pos = p.text[p.pos:colon], colon+1
		setBare(key)
		key.Kind = Scalar
		p.addField(key, p.fieldValue(key, indent))
	}
	return p.close(n, mark)
}

func (p *simpleParser) fieldValue(key *Node, indent int) *Node {
	if !p.atLineEnd() {
		return p.inline(indent)
	}
	if p.skip(); p.indent() > indent || p.indent() == indent && p.atDash() {
		return p.block(indent)
	}
	return p.node(Null, key.Line, key.Column+len(key.Text)+len(":"))
}

func (p *simpleParser) blockList() *Node {
	indent := p.indent()
	n, mark := p.open(List, p.line, p.column())
	for p.going() && p.indent() == indent && p.atDash() {
		if p.pos++; p.atLineEnd() {
			return p.giveUp()
		}
		p.addItem(p.block(indent))
	}
	return p.close(n, mark)
}

// inline is like block, for a value that may follow its key on the same line.
func (p *simpleParser) inline(parent int) *Node {
	var n *Node
	switch p.peek() {
	case '|', '>':
		return p.blockScalar(parent)
	case '"', '\'', '[', '{':
		n = p.flow(parent)
	default:
		return p.plain(parent)
	}
	if !p.atLineEnd() {
		return p.giveUp()
	}
	p.skip()
	return n
}

func (p *simpleParser) flow(parent int) *Node {
	kind, closer := List, byte(']')
	switch p.peek() {
	case '"', '\'':
		return p.quoted()
	case '{':
		kind, closer = Map, '}'
	case '[':
	default:
		return p.flowPlain()
	}
	n, mark := p.open(kind, p.line, p.column())
	n.Flow = true
	p.pos++
	for p.skipInFlow(parent) && p.peek() != closer {
		if kind == List {
			p.addItem(p.flow(parent))
		} else {
			p.flowField(parent)
		}
		if !p.skipInFlow(parent) || p.peek() != ',' {
			break
		}
		p.pos++
	}
	if !p.going() || p.peek() != closer {
		return p.giveUp()
	}
	p.pos++
	return p.close(n, mark)
}

func (p *simpleParser) skipInFlow(parent int) bool {
	if p.skip(); p.indent() <= parent {
		p.giveUp()
	}
	return p.going()
}

func (p *simpleParser) flowField(parent int) {
	start := p.pos
	key := p.flow(parent)
	if key.Kind != Scalar || key.Text == "<<" || startsWithOddSpace(key.Text) ||
		p.peek() != ':' || p.pos-start > longestKey {
		p.giveUp()
		return
	}
	if p.pos++; p.skipInFlow(parent) {
		p.addField(key, p.flow(parent))
	}
}
