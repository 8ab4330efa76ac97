package claudecode

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// MaxFileBytes is the most of a file that is searched for inline commands.
const MaxFileBytes = 16 << 20

// ErrTooLarge is for a file over [MaxFileBytes].
var ErrTooLarge = errors.New("the file is over the limit of 16 MiB, so its inline commands cannot be listed")

// Inline is a command in a file's body, which Claude Code runs as it loads the file.
type Inline struct {
	Command string
	Line    int
}

// ReadInline returns the inline commands of a whole file, in its order. They are
// written !`command`, or in a fence that opens with ```!. A comment or an ordinary
// code fence around one does not stop it.
func ReadInline(r io.Reader) ([]Inline, error) {
	file, err := io.ReadAll(io.LimitReader(r, MaxFileBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(file) > MaxFileBytes:
		return nil, ErrTooLarge
	}
	offset := divide(file).body
	spans := append(fenced(file[offset:]), backticked(file[offset:])...)
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })

	var commands []Inline
	line, counted := 1, 0
	for _, s := range spans {
		line, counted = line+bytes.Count(file[counted:offset+s.start], []byte("\n")), offset+s.start
		text := strings.ReplaceAll(string(file[offset+s.start:offset+s.end]), "\r\n", "\n")
		if text = strings.TrimFunc(text, isSpace); text != "" {
			commands = append(commands, Inline{Command: text, Line: line})
		}
	}
	return commands, nil
}

type span struct{ start, end int }

func fenced(body []byte) []span { return between(body, "```!", "```", func(int) bool { return true }) }

func backticked(body []byte) []span {
	if !bytes.Contains(body, []byte("!`")) {
		return nil
	}
	body = withoutCodeSpans(body)
	return between(body, "!`", "`", func(at int) bool {
		before, _ := utf8.DecodeLastRune(body[:at])
		return (at == 0 || isSpace(before)) && !bytes.HasPrefix(body[at:], []byte("!``"))
	})
}

// between finds what lies between each opener that counts and the next closer.
func between(text []byte, opener, closer string, counts func(at int) bool) (spans []span) {
	for from := 0; ; {
		distance := bytes.Index(text[from:], []byte(opener))
		if distance < 0 {
			return spans
		}
		at := from + distance
		if from = at + len(opener); !counts(at) {
			continue
		}
		length := bytes.Index(text[from:], []byte(closer))
		if length < 0 {
			return spans
		}
		spans = append(spans, span{from, from + length})
		from += length + len(closer)
	}
}

var codeSpan = regexp.MustCompile("`[^`\n]+`")

// withoutCodeSpans blanks what is in `single backticks`, in a copy of the body.
func withoutCodeSpans(body []byte) []byte {
	blanked := bytes.Clone(body)
	for _, match := range codeSpan.FindAllIndex(body, -1) {
		if start := match[0]; start == 0 || body[start-1] != '!' && body[start-1] != '`' {
			copy(blanked[start+1:], bytes.Repeat([]byte(" "), match[1]-start-2))
		}
	}
	return blanked
}
