package script

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// hole stands in a text for a part that only a run would show.
const hole = "\x00"

const (
	maxOptions = 16
	valueBytes = 64 // about what a value takes
)

type form uint8

const (
	opaque   form = iota // nothing is known
	text                 // a string or a path, perhaps with holes
	number               // its text is as written
	symbol               // something imported or built in, by its full name
	function             // a function or class of this file, by its name
	list                 // its items may have keys
	choice               // one of its items
)

// value is what the reader knows of an expression. It is never changed.
type value struct {
	form  form
	text  string
	items []value
	key   string // where it is a keyword argument or a field
}

func textOf(s string) value   { return value{form: text, text: s} }
func symbolOf(s string) value { return value{form: symbol, text: s} }

// options returns all that v may be.
func (v value) options() []value {
	if v.form == choice {
		return v.items
	}
	return []value{v}
}

// first returns the first option that is known.
func (v value) first() value {
	for _, option := range v.options() {
		if option.form != opaque {
			return option
		}
	}
	return value{}
}

// asText returns an option as it would stand in a string.
func (v value) asText() string {
	if v.form == text || v.form == number {
		return v.text
	}
	return hole
}

// literal returns v's text, if it has just one and that has no hole.
func (v value) literal() (string, bool) {
	return v.text, v.form == text && !strings.Contains(v.text, hole)
}

// field returns the item that has one of the keys.
func (v value) field(keys ...string) (value, bool) {
	for _, item := range v.items[:min(len(v.items), maxFields)] {
		if item.key != "" && slices.Contains(keys, item.key) {
			item.key = ""
			return item, true
		}
	}
	return value{}, false
}

// maxFields is how far into a list the reader looks.
const maxFields = 256

// either returns a value that may be a or b. Past maxOptions, the rest is opaque.
func either(a, b value) value {
	items := slices.Clip(a.options())
	for _, option := range b.options() {
		if len(items) >= maxOptions {
			option = value{}
		}
		if !slices.ContainsFunc(items, option.same) {
			items = append(items, option)
		}
	}
	if len(items) == 1 {
		return items[0]
	}
	return value{form: choice, items: items}
}

func (v value) same(w value) bool {
	shallow := func(a, b value) bool {
		return a.form == b.form && len(a.items) == len(b.items) && len(a.text) == len(b.text) &&
			a.text[:min(len(a.text), maxText)] == b.text[:min(len(b.text), maxText)]
	}
	const compared = 4
	n := min(len(v.items), compared)
	return shallow(v, w) && slices.EqualFunc(v.items[:n], w.items[:n], shallow)
}

// each returns the choice of what change makes of each option.
func (v value) each(change func(value) value) value {
	if v.form != choice {
		return change(v)
	}
	result := change(v.items[0])
	for _, option := range v.items[1:] {
		result = either(result, change(option))
	}
	return result
}

// maxText is the length past which joining texts gives a hole.
const maxText = 16 << 10

// combine joins each text that a may be with each that b may be.
func (r reader) combine(line int, a, b value, join func(a, b string) string) value {
	return a.each(func(a value) value {
		return b.each(func(b value) value {
			const overhead = 16
			left, right := a.asText(), b.asText()
			switch {
			case a.form != text && b.form != text, !r.spend(line, overhead+min(len(left)+len(right), maxText)/8):
				return value{}
			case left != "" && len(left)+len(right) > maxText:
				left, right = left[:min(len(left), maxText)], hole
			}
			return textOf(join(left, right))
		})
	})
}

func concat(a, b string) string { return a + b }

// extend takes an empty text before a slash for a folder that is yet to be set, as in DIR="".
func extend(a, b string) string {
	if a == "" && strings.HasPrefix(b, "/") {
		return hole + b
	}
	return a + b
}

// joinPath joins as Python does, where an absolute part starts afresh.
func joinPath(a, b string) string {
	if strings.HasPrefix(b, "/") || isAnchored(b) {
		return b
	}
	return appendPath(a, b)
}

// appendPath takes an empty folder, which is also what None is, for one that is yet to be set.
func appendPath(a, b string) string { return strings.TrimSuffix(cmp.Or(a, hole), "/") + "/" + b }

// parent returns the folder of each path that v may be.
func parent(v value) value {
	return v.each(func(v value) value {
		if v.form != text || len(v.text) > maxText || strings.HasSuffix(v.text, hole) {
			return value{}
		}
		if isAnchored(v.text) && (!strings.Contains(v.text, "/") || path.Base(v.text) == "..") {
			return textOf(v.text + "/..")
		}
		cut := strings.LastIndexByte(v.text, '/')
		if cut < 0 {
			return textOf(".")
		}
		return textOf(v.text[:max(cut, 1)])
	})
}
