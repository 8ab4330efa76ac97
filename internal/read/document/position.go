package document

import (
	"strings"
	"unicode/utf8"
)

// cursor is a place in a text that a parser moves forward through.
type cursor struct {
	text      string
	pos       int
	line      int
	lineStart int
	// The column at an earlier offset, so that a long line is counted only once.
	counted, countedColumn int
}

func newCursor(text string) cursor { return cursor{text: text, line: 1, countedColumn: 1} }

// at returns the byte at an offset, or 0 past the end. A clean text has no NUL.
func (c *cursor) at(offset int) byte {
	if offset < len(c.text) {
		return c.text[offset]
	}
	return 0
}

func (c *cursor) peek() byte { return c.at(c.pos) }

// nextLine steps over the newline under the cursor.
func (c *cursor) nextLine() {
	c.pos++
	c.line++
	c.lineStart, c.counted, c.countedColumn = c.pos, c.pos, 1
}

// lineEnd returns the offset of the line's newline, or of the text's end.
func (c *cursor) lineEnd() int {
	if i := strings.IndexByte(c.text[c.pos:], '\n'); i >= 0 {
		return c.pos + i
	}
	return len(c.text)
}

func (c *cursor) column() int {
	c.countedColumn += utf8.RuneCountInString(c.text[c.counted:c.pos])
	c.counted = c.pos
	return c.countedColumn
}

func problemAtOffset(text string, offset int, message, hint string) *Problem {
	before := text[:offset]
	return &Problem{
		Line:    1 + strings.Count(before, "\n"),
		Column:  1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]),
		Message: message,
		Hint:    hint,
	}
}

// textFrom returns the rest of the line that starts at a position.
func textFrom(text string, line, column int) string {
	for ; line > 1 && text != ""; line-- {
		_, text, _ = strings.Cut(text, "\n")
	}
	text, _, _ = strings.Cut(text, "\n")
	for i := range text {
		if column--; column <= 0 {
			return text[i:]
		}
	}
	return ""
}

// Columns finds where in its line each part of a scalar was written.
type Columns struct {
	text, source   string // source is empty unless the scalar is on one line
	quote          byte
	offset, column int
}

// Columns returns the columns of n, a scalar of d.
func (d *Document) Columns(n *Node) Columns {
	c := Columns{text: n.Text, source: textFrom(d.source, n.Line, n.Column), column: n.Column}
	if !n.Bare && c.source != "" && (c.source[0] == '"' || c.source[0] == '\'') {
		c.quote, c.source = c.source[0], c.source[1:]
		end := c
		end.At(len(n.Text))
		if end.source != "" && end.source[0] == c.quote {
			c.column++
			return c
		}
	} else if strings.HasPrefix(c.source, n.Text) {
		return c
	}
	return ColumnOf(n)
}

// ColumnOf returns columns that are all the scalar's own.
func ColumnOf(n *Node) Columns { return Columns{column: n.Column} }

// At returns the column of a byte offset into the scalar's text. Offsets must
// not decrease. In a scalar of several lines, all have the scalar's own column.
func (c *Columns) At(offset int) int {
	for c.offset < offset && c.source != "" {
		_, size := utf8.DecodeRuneInString(c.text[c.offset:])
		c.offset += size
		width := 1
		switch first := c.source[0]; {
		case c.quote == '\'' && first == '\'':
			size, width = 2, 2
		case c.quote == '"' && first == '\\':
			size = escapeLength(c.source)
			width = size
		}
		c.source = c.source[min(size, len(c.source)):]
		c.column += width
	}
	return c.column
}

func escapeLength(source string) int {
	switch {
	case strings.HasPrefix(source, `\x`):
		return len(`\x00`)
	case strings.HasPrefix(source, `\u`):
		return len(`\u0000`)
	case strings.HasPrefix(source, `\U`):
		return len(`\U00000000`)
	}
	return len(`\n`)
}

// SourceText returns the start of a file with the lines and columns that
// positions count. It is empty for a file that is not text.
func SourceText(head []byte) string {
	data, _ := toUTF8(head)
	return unixLines(string(data))
}
