package report

import (
	"io"
	"io/fs"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/afero"
	"golang.org/x/text/width"

	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/read/document"
	"github.com/skillhold/skillhold/internal/read/tree"
)

// Source reads back the lines that findings point at. It keeps the start of the
// last file, since a file's findings come together. The zero Source is ready.
type Source struct {
	file   string
	head   string
	whole  bool
	buffer []byte
}

// firstRead holds nearly every frontmatter.
const firstRead = 2 << 10

// Line returns a line of a regular file, counting from 1.
func (s *Source) Line(file string, number int) (line string, ok bool) {
	if number < 1 {
		return "", false
	}
	if file != s.file {
		s.read(file, firstRead)
	}
	line, ended, ok := nthLine(s.head, number)
	if !ended && !s.whole {
		s.read(file, document.MaxHead)
		line, _, ok = nthLine(s.head, number)
	}
	return line, ok
}

// read leaves the head empty if it fails: a finding stands without its snippet.
func (s *Source) read(name string, limit int) {
	s.file, s.head, s.whole = name, "", true
	files := tree.Afero(afero.NewOsFs())
	var regular fs.FileMode
	file, err := files.Open(name, regular)
	if err != nil {
		return
	}
	defer file.Close()
	if len(s.buffer) < limit {
		s.buffer = make([]byte, limit)
	}
	n, _ := io.ReadFull(file, s.buffer[:limit])
	s.head, s.whole = document.SourceText(s.buffer[:n]), n < limit || limit == document.MaxHead
}

func nthLine(text string, number int) (line string, ended, ok bool) {
	for line := range strings.Lines(text) {
		if number--; number == 0 {
			line, ended = strings.CutSuffix(line, "\n")
			return line, ended, true
		}
	}
	return "", false, false
}

const (
	excerptBefore = 72
	excerptLength = 120
	ellipsis      = "..."
)

// excerpt returns the part of a line around a column, made plain, and how many
// cells of a terminal come before that column.
func excerpt(line string, column int) (shown string, caret int) {
	line = strings.ReplaceAll(line, "\t", " ")
	at, start, prefix, suffix := offsetOf(line, column-1), 0, "", ""
	if column > excerptLength-excerptBefore/3 {
		start, prefix = offsetOf(line, column-1-excerptBefore), ellipsis
	}
	end := start + offsetOf(line[start:], excerptLength)
	if end < len(line) {
		suffix = ellipsis
	}
	return prefix + plain.Text(line[start:end]) + suffix, len(prefix) + cells(plain.Text(line[start:at]))
}

// offsetOf returns where the character with an index starts, or the line's end.
func offsetOf(line string, index int) int {
	for offset := range line {
		if index <= 0 {
			return offset
		}
		index--
	}
	return len(line)
}

func cells(text string) int {
	n := 0
	for _, c := range text {
		switch {
		case c < utf8.RuneSelf:
			n++
		case unicode.Is(unicode.Mn, c):
		case width.LookupRune(c).Kind() == width.EastAsianWide, width.LookupRune(c).Kind() == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}
