package document

import (
	"bytes"
	"strings"
)

const (
	fence      = "---"
	whiteSpace = " \t\r\n"
)

// MaxHead is the most of a Markdown file that its frontmatter can depend on:
// the limit, and room for the fences.
const MaxHead = MaxBytes + 1024

// Frontmatter reads the YAML between the fences that open a Markdown file. The
// document has no root if there is no frontmatter. Positions are the file's.
//
// Head is the whole file, at least [MaxHead] bytes of it, or enough for
// [SettlesFrontmatter].
func (r Reader) Frontmatter(head []byte) (Document, *Problem) {
	whole := len(head) < MaxHead
	head, err := toUTF8(head[:min(len(head), MaxHead)])
	if err != nil {
		return Document{}, err
	}
	f := findFences(head, whole)
	switch {
	case !f.settled, f.closed && f.end-f.start > MaxBytes+len("\n"):
		return Document{}, tooLarge("the frontmatter")
	case f.misspelt:
		return Document{}, &Problem{Line: f.line, Column: 1,
			Message: "the line that opens the frontmatter has more than --- on it", Hint: "put --- on a line of its own"}
	case !f.opened:
		return Document{}, nil
	case !f.closed:
		return Document{}, &Problem{Line: f.line, Column: 1,
			Message: "the frontmatter that opens here is never closed", Hint: "end it with a line that has only --- on it"}
	}
	return r.parse(yamlFormat, strings.Repeat("\n", f.line-1)+string(head[f.start:f.end]))
}

// SettlesFrontmatter reports whether the rest of a file that starts with head
// cannot change its frontmatter, and so need not be read.
func SettlesFrontmatter(head []byte) bool {
	const longestMark = 4
	if len(head) < longestMark {
		return false
	}
	head, err := toUTF8(head)
	return err != nil || findFences(head, false).settled
}

// fences is what the start of a file shows of its frontmatter.
type fences struct {
	settled                  bool // more of the file would change nothing
	opened, misspelt, closed bool
	line                     int // of the opening fence
	start, end               int // from the end of that line to the closing fence
}

func findFences(head []byte, whole bool) fences {
	rest := bytes.TrimLeft(head, whiteSpace)
	if !bytes.HasPrefix(rest, []byte(fence)) {
		return fences{settled: whole || len(rest) >= len(fence)}
	}
	f := fences{line: 1 + strings.Count(unixLines(string(head[:len(head)-len(rest)])), "\n")}
	rest = rest[len(fence):]
	next := bytes.TrimLeft(rest, " \t\r")
	// A lone return ends lines only in a file that opens that way. Elsewhere it
	// could show a closing fence that other readers do not see.
	newline := byte('\n')
	switch padding := rest[:len(rest)-len(next)]; {
	case len(next) == 0:
		return fences{settled: whole, opened: true, line: f.line}
	case next[0] == '\n':
	case bytes.IndexByte(padding, '\r') >= 0:
		newline = '\r'
	default:
		// A longer row of dashes is a Markdown rule.
		return fences{settled: true, misspelt: rest[0] != '-', line: f.line}
	}
	f.opened = true
	f.start = len(head) - len(rest) + bytes.IndexByte(rest, newline)
	for f.end = f.start + 1; ; {
		length := bytes.IndexByte(head[f.end:], newline)
		line := head[f.end:]
		if length >= 0 {
			line = line[:length]
		}
		after, isFence := bytes.CutPrefix(line, []byte(fence))
		f.closed = isFence && len(bytes.TrimLeft(after, whiteSpace)) == 0
		if f.closed || length < 0 {
			f.settled = whole || length >= 0
			return f
		}
		f.end += length + 1
	}
}
