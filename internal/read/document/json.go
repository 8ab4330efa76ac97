package document

import (
	"cmp"
	"encoding/json"
	"strings"
	"unicode/utf8"
)

// jsonParser reads JSON with comments and trailing commas. It is written out
// because no library gives positions, comments and a bound on depth together;
// a fuzz test holds it to the libraries' reading.
type jsonParser struct {
	cursor
	*builder
	// The first use of each extension.
	comment, trailingComma *Problem
}

func parseJSON(b *builder, text string, extended bool) (root *Node, repairs []Problem, err *Problem) {
	p := jsonParser{cursor: newCursor(text), builder: b}
	if p.skip(); p.peek() == 0 && p.problem == nil {
		return nil, nil, &Problem{Line: 1, Column: 1, Message: "the file is empty", Hint: "write a JSON object, or remove the file"}
	}
	root = p.value()
	if p.skip(); p.peek() != 0 {
		p.fail(p.here("there is more text after the end of the JSON document", "remove it, or move it inside the outer braces"))
	}
	if p.problem != nil {
		return nil, nil, cmp.Or(debris(text), p.problem)
	}
	for _, repair := range [...]*Problem{p.comment, p.trailingComma} {
		if repair != nil && !extended {
			repairs = append(repairs, *repair)
		}
	}
	return root, repairs, nil
}

func (p *jsonParser) here(message, hint string) *Problem {
	return &Problem{Line: p.line, Column: p.column(), Message: message, Hint: hint}
}

func (p *jsonParser) expected(what, hint string) {
	if p.problem != nil {
		return
	}
	r, _ := utf8.DecodeRuneInString(p.text[p.pos:])
	r = unmaskRune(r)
	found := Quote(string(r))
	switch {
	case p.peek() == 0:
		found, hint = "the end of the file", "close every bracket and brace; the file may have been cut short"
	case strings.ContainsRune("'‘’“”", r):
		hint = `put text in straight double quotes (")`
	case r == '\u00a0':
		hint = "replace this no-break space with an ordinary one"
	case r == '#':
		hint = "remove the comment"
	}
	p.fail(p.here("invalid JSON: expected "+what+", but found "+found, hint))
}

// skip passes over white space and comments.
func (p *jsonParser) skip() {
	for {
		switch c := p.peek(); {
		case c == ' ', c == '\t':
			p.pos++
		case c == '\n':
			p.nextLine()
		case c == '/' && (p.at(p.pos+1) == '/' || p.at(p.pos+1) == '*') && p.problem == nil:
			p.skipComment()
		default:
			return
		}
	}
}

func (p *jsonParser) skipComment() {
	if p.comment == nil {
		p.comment = p.here("JSON has no comments; they were skipped", "remove them, or give the file the extension .jsonc")
	}
	if p.at(p.pos+1) == '/' {
		end := p.lineEnd()
		if strings.ContainsAny(p.text[p.pos:end], "\u2028\u2029") {
			p.fail(p.here("this comment holds an invisible line separator, where some readers end it", "remove the comment"))
		}
		p.pos = end
		return
	}
	length := strings.Index(p.text[p.pos+2:], "*/")
	if length < 0 {
		p.fail(p.here("invalid JSON: this comment is never closed", "end it with */"))
		return
	}
	for end := p.pos + len("/*") + length + len("*/"); p.pos < end; {
		if p.peek() == '\n' {
			p.nextLine()
		} else {
			p.pos++
		}
	}
}

func (p *jsonParser) value() *Node {
	switch p.peek() {
	case '{':
		return p.object()
	case '[':
		return p.array()
	case '"':
		return p.quoted()
	}
	return p.literal()
}

func (p *jsonParser) array() *Node {
	n, mark := p.open(List, p.line, p.column())
	n.Flow = true
	p.pos++
	for first := true; p.more(']', first); first = false {
		p.addItem(p.value())
	}
	return p.close(n, mark)
}

func (p *jsonParser) object() *Node {
	n, mark := p.open(Map, p.line, p.column())
	n.Flow = true
	p.pos++
	for first := true; p.more('}', first); first = false {
		if p.peek() != '"' {
			p.expected("a key", "put the key in double quotes")
			break
		}
		key := p.quoted()
		if p.skip(); p.peek() != ':' {
			p.expected("a colon", "put a colon between the key and its value")
			break
		}
		p.pos++
		p.skip()
		p.addField(key, p.value())
	}
	return p.close(n, mark)
}

// more moves to the next member of a list or map, or past its end.
func (p *jsonParser) more(closer byte, first bool) bool {
	if p.skip(); p.problem != nil {
		return false
	}
	if !first && p.peek() != closer {
		if p.peek() != ',' {
			p.expected("a comma or "+Quote(string(rune(closer))), "look for a missing comma, or a quote that needs a backslash")
			return false
		}
		comma := p.pos
		p.pos++
		if p.skip(); p.peek() == closer && p.trailingComma == nil {
			p.trailingComma = problemAtOffset(p.text, comma,
				"JSON has no trailing commas; they were skipped", "remove them, or give the file the extension .jsonc")
		}
	}
	if p.peek() == closer {
		p.pos++
		return false
	}
	return p.problem == nil
}

func (p *jsonParser) quoted() *Node {
	n := p.node(Scalar, p.line, p.column())
	end, plain := p.pos+1, true
	for c := p.at(end); c != '"'; c = p.at(end) {
		switch c {
		case 0, '\n':
			p.fail(problemAt(n, "invalid JSON: this string is not closed on its line", `end it with a quote, and write a line break as \n`))
			return n
		case '\\':
			end++
			plain = false
		case '\t':
			plain = false
		}
		end++
	}
	n.Text = p.text[p.pos+1 : end]
	if !plain && json.Unmarshal([]byte(p.text[p.pos:end+1]), &n.Text) != nil {
		p.fail(problemAt(n, "invalid JSON: this string has a tab, or a backslash that starts no escape",
			`write a backslash as \\ and a tab as \t`))
	}
	p.pos = end + 1
	return n
}

func (p *jsonParser) literal() *Node {
	n := p.node(Scalar, p.line, p.column())
	end := p.pos
	for c := p.at(end); isWordByte(c) || c == '+'; c = p.at(end) {
		end++
	}
	n.Text, n.Bare = p.text[p.pos:end], true
	switch n.Text {
	case "":
		p.expected("a value", "add the value, or remove the stray character")
	case "null":
		n.Kind, n.Text, n.Bare = Null, "", false
	case "true", "false":
	default:
		if !json.Valid([]byte(n.Text)) {
			p.fail(problemAt(n, "invalid JSON: "+Quote(n.Text)+" is not a value", "put text in double quotes, and true, false and null in lower case"))
		}
	}
	p.pos = end
	return n
}

func isWordByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '_' || c == '-' || c == '.'
}
