package document

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	byteOrderMark = "\uFEFF"
	saveAsUTF8    = "save the file as UTF-8"
)

// AsUTF8 reads data as its byte-order mark says, and as UTF-8 if it has none. Data may be cut short.
func AsUTF8(data []byte) (_ []byte, err error) {
	if len(data) > 0 && data[0] >= utf8.RuneSelf { // the copy would be a tenth of a check
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	return data, err
}

// toUTF8 is [AsUTF8] for a file that must be text.
func toUTF8(data []byte) ([]byte, *Problem) {
	data, err := AsUTF8(data)
	// Such a file would otherwise seem to have no frontmatter, and so to declare nothing.
	if err != nil || bytes.IndexByte(data[:min(len(data), 4)], 0) >= 0 {
		return nil, &Problem{Line: 1, Column: 1, Hint: saveAsUTF8,
			Message: "the file has NUL bytes: it is binary, UTF-32, or UTF-16 without a byte-order mark"}
	}
	return bytes.TrimLeft(data, byteOrderMark), nil
}

// While YAML is parsed, a private-use character stands in for each of unicodeBreaks, which
// the parser must not see. It is this plus the break's index, and as wide, so columns stay true.
const maskedBreaks = 0x10FF00

// unicodeBreaks end a line in YAML 1.1, but not in YAML 1.2 or in an editor.
const unicodeBreaks = "\u0085\u2028\u2029"

// cleaned is valid UTF-8 whose lines end in "\n".
type cleaned struct {
	text   string
	masked bool
	repair *Problem
}

func cleanText(text string, isYAML bool) (cleaned, *Problem) {
	c := cleaned{text: unixLines(text)}
	var out strings.Builder
	copied := 0
	for i := skipOrdinary(c.text, 0); i < len(c.text); i = skipOrdinary(c.text, i) {
		r, size := utf8.DecodeRuneInString(c.text[i:])
		var mask rune
		switch {
		case r == utf8.RuneError && size == 1:
			mask = utf8.RuneError
			if c.repair == nil {
				c.repair = problemAtOffset(c.text, i, "this byte is not UTF-8, and was read as \uFFFD", saveAsUTF8)
			}
		case isYAML && (r == '\u0085' || r == '\u2028' || r == '\u2029'):
			mask = maskedBreaks + rune(strings.IndexRune(unicodeBreaks, r))
		case r < ' ', isYAML && (r < 0xA0 || r == 0xFFFE || r == 0xFFFF):
			return c, problemAtOffset(c.text, i, fmt.Sprintf("the control character %U is not allowed", r), "remove it")
		}
		if mask != 0 {
			out.WriteString(c.text[copied:i])
			out.WriteRune(mask)
			copied = i + size
		}
		i += size
	}
	if copied == 0 {
		return c, nil
	}
	c.text, c.masked = out.String()+c.text[copied:], true
	return c, ambiguousBreak(c.text)
}

// skipOrdinary passes over printable ASCII, tabs and newlines.
func skipOrdinary(text string, i int) int {
	for ; i < len(text); i++ {
		if c := text[i]; c-' ' > '~'-' ' && c != '\n' && c != '\t' {
			break
		}
	}
	return i
}

func unixLines(text string) string {
	if strings.IndexByte(text, '\r') < 0 {
		return text
	}
	// Two returns are what a second conversion to CRLF leaves.
	for _, ending := range [...]string{"\r\r\n", "\r\n", "\r"} {
		text = strings.ReplaceAll(text, ending, "\n")
	}
	return text
}

// ambiguousBreak refuses a Unicode line break that, to a YAML 1.1 reader, could
// end a comment or start a key.
func ambiguousBreak(text string) *Problem {
	isBreak := func(r rune) bool { return r >= maskedBreaks && unmaskRune(r) != r }
	offset := 0
	for line := range strings.Lines(text) {
		first, last := strings.IndexFunc(line, isBreak), strings.LastIndexFunc(line, isBreak)
		if first >= 0 && (strings.Contains(line[:last], "#") || strings.Contains(line[first:], ":")) {
			r, _ := utf8.DecodeRuneInString(line[first:])
			return problemAtOffset(text, offset+first,
				fmt.Sprintf("the invisible character %U ends the line for some YAML readers, and not for others", unmaskRune(r)),
				"replace it with a space or an ordinary line break")
		}
		offset += len(line)
	}
	return nil
}

func unmaskRune(r rune) rune {
	if r >= maskedBreaks && r < maskedBreaks+rune(len(unicodeBreaks)) {
		r, _ = utf8.DecodeRuneInString(unicodeBreaks[r-maskedBreaks:])
	}
	return r
}

func unmask(root *Node) {
	seen := map[*Node]bool{} // aliases could repeat a long scalar many times
	var visit func(n *Node)
	visit = func(n *Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		n.Text = strings.Map(unmaskRune, n.Text)
		for _, item := range n.Items {
			visit(item)
		}
		for _, field := range n.Fields {
			visit(field.Key)
			visit(field.Value)
		}
	}
	visit(root)
}
