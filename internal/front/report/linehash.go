package report

import (
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/skillhold/skillhold/internal/read/document"
)

// lineHashes gives the lines of a file the fingerprints that GitHub's uploader
// computes for them. It warns of each result that comes with another.
type lineHashes struct {
	source source
	hashes []string
}

// of returns "" for a line that the file does not have.
func (l *lineHashes) of(file string, line int) string {
	if file != l.source.file {
		l.source.read(file, document.MaxHead)
		l.hashes = nil
		if l.source.head != nil {
			l.hashes = hashLines(string(l.source.head))
		}
	}
	if line > len(l.hashes) {
		return ""
	}
	return l.hashes[line-1]
}

var hashedText = strings.NewReplacer(" ", "", "\t", "", "\r\n", "\n", "\r", "\n")

// hashLines takes for each line the 100 UTF-16 units from its start, without spaces
// and tabs, as the digits of a number in base 37. A mark and then zeros follow the
// text. Equal numbers are told apart by a count.
func hashLines(text string) []string {
	const digits, base, endMark = 100, 37, 0xFFFF
	units := append(utf16.Encode([]rune(hashedText.Replace(text))), endMark)
	length := len(units)
	units = append(units, make([]uint16, digits)...)

	var hashes []string
	repeats := map[uint64]int{}
	for start := range length {
		if start > 0 && units[start-1] != '\n' {
			continue
		}
		var hash uint64
		for _, unit := range units[start : start+digits] {
			hash = hash*base + uint64(unit)
		}
		repeats[hash]++
		hashes = append(hashes, fmt.Sprintf("%x:%d", hash, repeats[hash]))
	}
	return hashes
}
