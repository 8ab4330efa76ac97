package manifest

import (
	"iter"
	"strings"
	"unicode"

	"github.com/skillhold/skillhold/internal/read/document"
)

// entries yields the parts of a string, as [split] finds them, with their positions.
func (s *skill) entries(doc *document.Document, n *document.Node, opener, closer rune) iter.Seq2[string, Position] {
	return func(yield func(string, Position) bool) {
		if !s.exact(n) {
			return
		}
		s.expect(1 + strings.Count(n.Text, " "))
		// Finding the columns costs a pass over the file, so only so many strings get it.
		columns := document.ColumnOf(n)
		if s.stringsSplit++; s.stringsSplit <= maxFindings {
			columns = doc.Columns(n)
		}
		for offset, entry := range split(n.Text, opener, closer) {
			if s.moreErrors || s.full || !yield(entry, Position{s.file, n.Line, columns.At(offset)}) {
				return
			}
		}
	}
}

// split yields the offset and text of each part between commas and white space,
// which do not count from an opener to its closer.
func split(text string, opener, closer rune) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start, depth := -1, 0
		for i, r := range text {
			switch {
			case r == closer && depth > 0:
				depth--
			case r == opener:
				depth++
			case depth == 0 && (r == ',' || unicode.IsSpace(r)):
				if start >= 0 && !yield(start, text[start:i]) {
					return
				}
				start = -1
				continue
			}
			if start < 0 {
				start = i
			}
		}
		if start >= 0 {
			yield(start, text[start:])
		}
	}
}
