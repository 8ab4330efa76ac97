package plain

import (
	"fmt"
	"io"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// WriteJSON writes a value as indented JSON, with maps sorted, in which all that [Text] would
// escape has a JSON escape. Only bytes that are not UTF-8, as a file's name may
// have, do not decode to what they were.
func WriteJSON[T any](w io.Writer, value *T) error {
	return json.MarshalEncode(jsontext.NewEncoder(&jsonEscaper{w: w}, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)), value, json.Deterministic(true))
}

// jsonEscaper rewrites an encoder's output, which comes in whole tokens. What it
// looks for can only be inside a string.
type jsonEscaper struct {
	w       io.Writer
	escaped []byte
}

func (e *jsonEscaper) Write(tokens []byte) (int, error) {
	e.escaped = e.escaped[:0]
	done := 0
	for i, b := range tokens {
		if b < '\x7f' && b != '#' || !utf8.RuneStart(b) {
			continue
		}
		c, size := utf8.DecodeRune(tokens[i:])
		if secondHash := c == '#' && i > 0 && tokens[i-1] == '#'; secondHash || isActive(c) {
			e.escaped = append(e.escaped, tokens[done:i]...)
			for _, unit := range utf16.AppendRune(nil, c) {
				e.escaped = fmt.Appendf(e.escaped, `\u%04x`, unit)
			}
			done = i + size
		}
	}
	if done == 0 {
		return e.w.Write(tokens)
	}
	e.escaped = append(e.escaped, tokens[done:]...)
	if _, err := e.w.Write(e.escaped); err != nil {
		return 0, err
	}
	return len(tokens), nil
}
