// Package plain keeps text from a manifest or a file name from acting on the
// terminal or log that shows it.
package plain

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text returns text as one line, with a Go escape for each control character,
// invisible formatting character and byte that is not UTF-8.
func Text(text string) string {
	if !strings.ContainsFunc(text, isActive) {
		return text
	}
	var escaped strings.Builder
	for len(text) > 0 {
		c, size := utf8.DecodeRuneInString(text)
		switch {
		case c == utf8.RuneError && size == 1:
			fmt.Fprintf(&escaped, `\x%02x`, text[0])
		case c != utf8.RuneError && isActive(c):
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(c), "'"))
		default:
			escaped.WriteRune(c)
		}
		text = text[size:]
	}
	return escaped.String()
}

func isActive(c rune) bool {
	if c < utf8.RuneSelf {
		return c < ' ' || c == '\x7f'
	}
	return c == utf8.RuneError || unicode.In(c, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}
