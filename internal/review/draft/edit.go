package draft

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/skillhold/skillhold/internal/read/document"
	"github.com/skillhold/skillhold/internal/read/script"
	"github.com/skillhold/skillhold/manifest"
)

// editor finds the one place in a manifest's text at which to insert
// capabilities. It may guess, as [Write] reads the result back.
type editor struct {
	text     string
	root     *document.Node // nil without frontmatter
	markdown bool
	newline  string
	// starts holds the offset of each line, from line 1.
	starts []int
}

func newEditor(name string, data []byte) (*editor, error) {
	e := &editor{text: string(data), markdown: script.ByName(name) == script.Markdown, newline: "\n"}
	reader := document.Reader{Guarded: func(key string) bool { return key == "metadata" || key == "capabilities" }}
	var doc document.Document
	var problem *document.Problem
	if e.markdown {
		doc, problem = reader.Frontmatter(data)
	} else {
		doc, problem = reader.Parse(name, data)
	}
	if problem != nil {
		return nil, errUnsafe
	}
	e.root = doc.Root
	if end := strings.IndexAny(e.text, "\r\n"); end >= 0 && e.text[end] == '\r' {
		e.newline = "\r"
		if strings.HasPrefix(e.text[end:], "\r\n") {
			e.newline = "\r\n"
		}
	}
	e.starts = []int{len(e.text) - len(strings.TrimLeft(e.text, "\uFEFF"))}
	for i := range min(len(e.text), document.MaxHead) {
		if e.text[i] == '\n' || e.text[i] == '\r' && !strings.HasPrefix(e.text[i:], "\r\n") {
			e.starts = append(e.starts, i+1)
		}
	}
	return e, nil
}

// keys returns the way to the capabilities.
func (e *editor) keys() []string {
	if e.markdown {
		return []string{"metadata", "capabilities"}
	}
	return []string{"capabilities"}
}

func (e *editor) startOf(line int) int {
	if line < 1 || line > len(e.starts) {
		return len(e.text)
	}
	return e.starts[line-1]
}

func (e *editor) offset(n *document.Node) int {
	at := e.startOf(n.Line)
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(e.text[at:])
		at += size
	}
	return at
}

func (e *editor) opensWith(n *document.Node, marks string) bool {
	at := e.offset(n)
	return at < len(e.text) && strings.IndexByte(marks, e.text[at]) >= 0
}

func (e *editor) endOfLine(at int) int {
	if length := strings.IndexAny(e.text[at:], "\r\n"); length >= 0 {
		return at + length
	}
	return len(e.text)
}

// margin returns what stands before a node on its line.
func (e *editor) margin(n *document.Node) string { return e.text[e.startOf(n.Line):e.offset(n)] }

// gap returns what sets an entry after n apart: a new line if n has one of its own.
func (e *editor) gap(n *document.Node) string {
	if margin := e.margin(n); strings.TrimSpace(margin) == "" {
		return e.newline + margin
	}
	return " "
}

// insertion returns where to insert which text.
func (e *editor) insertion(add []manifest.Declaration) (at int, text string, ok bool) {
	value := e.newValue(add)
	if e.root == nil {
		return e.starts[0], strings.Join([]string{"---", "metadata:", "  capabilities: " + value, "---", ""}, e.newline), true
	}
	owner, keys := e.root, e.keys()
	for {
		i := slices.IndexFunc(owner.Fields, func(f document.Field) bool { return f.Key.Text == keys[0] })
		if i < 0 {
			return e.newField(owner, keys, value)
		}
		field := owner.Fields[i]
		switch {
		case field.Value.Kind == document.Null:
			return e.fill(field.Key, keys[1:], value)
		case len(keys) > 1:
			owner, keys = field.Value, keys[1:]
		case field.Value.Kind == document.List:
			return e.extendList(field.Value, add)
		default:
			return e.extendString(field.Value, add)
		}
	}
}

// newValue returns a string for a SKILL.md, where the specification allows no
// list, and else a list. Both are JSON and YAML alike.
func (e *editor) newValue(add []manifest.Declaration) string {
	if e.markdown {
		return strconv.Quote(asString(add))
	}
	return "[" + strings.Join(asItems(add), ", ") + "]"
}

func asString(add []manifest.Declaration) string {
	var entries []string
	for _, d := range add {
		entry := Spelling(d)
		if strings.ContainsAny(entry, ", ") {
			entry = `"` + entry + `"`
		}
		entries = append(entries, entry)
	}
	return strings.Join(entries, " ")
}

func asItems(add []manifest.Declaration) []string {
	var items []string
	for _, d := range add {
		item := strconv.Quote(d.String())
		if d.Optional {
			item = `{"capability": ` + item + `, "optional": true}`
		}
		items = append(items, item)
	}
	return items
}

// blockField returns keys with their value as YAML, one key a line.
func (e *editor) blockField(margin string, keys []string, value string) string {
	var lines []string
	for _, key := range keys {
		lines, margin = append(lines, margin+key+":"), margin+"  "
	}
	return strings.Join(lines, e.newline) + " " + value
}

func (e *editor) newField(owner *document.Node, keys []string, value string) (at int, text string, ok bool) {
	isFlow := owner.Kind == document.Map && e.opensWith(owner, "{")
	switch {
	case isFlow:
		for _, key := range slices.Backward(keys) {
			text = strconv.Quote(key) + ": " + value
			value = "{" + text + "}"
		}
		if len(owner.Fields) == 0 {
			return e.offset(owner) + 1, text, true
		}
		first := owner.Fields[0].Key
		return e.offset(first), text + "," + e.gap(first), true
	case owner != e.root && owner.Kind == document.Map:
		first := owner.Fields[0].Key
		return e.startOf(first.Line), e.blockField(e.margin(first), keys, value) + e.newline, true
	case owner != e.root:
		return 0, "", false
	}
	margin := ""
	if len(owner.Fields) > 0 {
		margin = e.margin(owner.Fields[0].Key)
	}
	at, text = e.endOfDocument(), e.blockField(margin, keys, value)
	if at > 0 && !strings.ContainsAny(e.text[at-1:at], "\r\n") {
		return at, e.newline + text, true
	}
	return at, text + e.newline, true
}

// endOfDocument returns the offset of the closing fence, or of the end of a native file.
func (e *editor) endOfDocument() int {
	fences := 0
	for _, start := range e.starts {
		if e.markdown && strings.TrimRight(e.text[start:e.endOfLine(start)], " \t") == "---" {
			fences++
		}
		if fences == 2 {
			return start
		}
	}
	return len(e.text)
}

// fill gives a value to a key that has none.
func (e *editor) fill(key *document.Node, keys []string, value string) (at int, text string, ok bool) {
	at = e.offset(key)
	if len(keys) > 0 {
		return e.endOfLine(at), e.newline + e.blockField(e.margin(key)+"  ", keys, value), true
	}
	colon := strings.IndexByte(e.text[at:], ':')
	return at + colon + 1, " " + value, colon >= 0
}

func (e *editor) extendList(list *document.Node, add []manifest.Declaration) (at int, text string, ok bool) {
	items := asItems(add)
	if len(list.Items) == 0 {
		return e.offset(list) + 1, strings.Join(items, ", "), true
	}
	first, last := list.Items[0], list.Items[len(list.Items)-1]
	if e.opensWith(list, "[") {
		separator := "," + e.gap(last)
		if last.Kind != document.Scalar {
			return e.offset(first), strings.Join(items, separator) + separator, true
		}
		at, ok = e.endOfScalar(last)
		return at, separator + strings.Join(items, separator), ok
	}
	if len(last.Fields) > 0 {
		last = last.Fields[len(last.Fields)-1].Value
	}
	dash := e.newline + strings.Repeat(" ", max(strings.IndexByte(e.margin(first), '-'), 0)) + "- "
	at, ok = e.endOfScalar(last)
	return e.endOfLine(at), dash + strings.Join(items, dash), ok
}

func (e *editor) extendString(n *document.Node, add []manifest.Declaration) (at int, text string, ok bool) {
	at, ok = e.endOfScalar(n)
	if text = asString(add); n.Text != "" {
		text = " " + text
	}
	switch {
	case e.opensWith(n, `"`):
		text = strconv.Quote(text)
		return at - 1, text[1 : len(text)-1], ok
	case e.opensWith(n, "'"):
		return at - 1, strings.ReplaceAll(text, "'", "''"), ok
	}
	return at, text, ok
}

// endOfScalar returns the offset after a scalar's closing quote, or its last word.
func (e *editor) endOfScalar(n *document.Node) (int, bool) {
	at := e.offset(n)
	if e.opensWith(n, `"'`) {
		quote := e.text[at]
		for at++; at < len(e.text); at++ {
			if quote == '"' && e.text[at] == '\\' || quote == '\'' && strings.HasPrefix(e.text[at:], "''") {
				at++
			} else if e.text[at] == quote {
				return at + 1, true
			}
		}
		return len(e.text), false
	}
	if e.opensWith(n, "|>") {
		at = e.endOfLine(at)
	}
	for word := range strings.FieldsSeq(n.Text) {
		distance := strings.Index(e.text[at:], word)
		if distance < 0 {
			return at, false
		}
		at += distance + len(word)
	}
	return at, true
}
