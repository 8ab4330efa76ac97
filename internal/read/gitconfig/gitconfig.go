// Package gitconfig reads git's configuration files as git does. What git would refuse
// is marked as not understood, so that a caller never trusts it.
package gitconfig

import "strings"

// MaxSize is the most that a caller should read of one file.
const MaxSize = 1 << 20

// Kind is what a line is.
type Kind uint8

// The kinds.
const (
	NotUnderstood Kind = iota
	Blank              // or a comment
	Header
	Setting
)

// Line is a header, a setting with the lines that backslashes join to it, or a line that has
// neither. What follows a header, if only a line break, is a Line of its own.
type Line struct {
	Text string // as it stands
	Kind Kind
	// Section and Key are in lower case. Below a header that was not understood, no setting is.
	Section, Subsection, Key, Value string
}

// Parse returns every line of a file. Their texts add up to it. Unlike git it reads on
// after a mistake, since what follows will count once that is corrected.
func Parse(text string) []Line {
	var lines []Line
	var section, subsection string
	s := scanner{rest: strings.TrimPrefix(text, "\ufeff")}
	for text != "" {
		var line Line
		s.skip(" \t\r")
		switch {
		case s.isAt("\n#;"):
			line.Kind = Blank
		case s.last == '[':
			section, subsection = s.header()
			if section != "" {
				line.Kind = Header
			}
		default:
			key, value, ok := s.setting()
			if ok && section != "" {
				line.Kind, line.Key, line.Value = Setting, key, value
			}
		}
		if line.Kind != Header {
			s.endLine()
		}
		line.Text, line.Section, line.Subsection = text[:len(text)-len(s.rest)], section, subsection
		lines, text = append(lines, line), s.rest
	}
	return lines
}

// scanner gives a line break for CRLF, and for the end of the text.
type scanner struct {
	rest string
	last byte
}

func (s *scanner) next() byte {
	switch {
	case s.rest == "":
		s.last = '\n'
	case strings.HasPrefix(s.rest, "\r\n"):
		s.last, s.rest = '\n', s.rest[2:]
	default:
		s.last, s.rest = s.rest[0], s.rest[1:]
	}
	return s.last
}

func (s *scanner) isAt(set string) bool { return strings.IndexByte(set, s.last) >= 0 }

// skip reads up to the next byte that is not in the set.
func (s *scanner) skip(set string) {
	for s.next(); s.isAt(set); {
		s.next()
	}
}

func (s *scanner) endLine() {
	for s.last != '\n' {
		s.next()
	}
}

const (
	letters   = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	nameBytes = letters + "0123456789-"
)

// word reads, from the last byte on, those that are in the set.
func (s *scanner) word(set string) string {
	var word []byte
	for ; s.isAt(set); s.next() {
		word = append(word, s.last)
	}
	return strings.ToLower(string(word))
}

// header reads on from a bracket. The section is empty after a mistake.
func (s *scanner) header() (section, subsection string) {
	s.next()
	section, subsection, hasDot := strings.Cut(s.word(nameBytes+"."), ".")
	if s.isAt(" \t\r") {
		s.skip(" \t\r")
		quoted, ok := s.quoted()
		if !ok || hasDot {
			return "", ""
		}
		subsection = quoted
		s.next()
	}
	if s.last != ']' {
		return "", ""
	}
	return section, subsection
}

// quoted reads a subsection. To git a NUL in one ends the name of each setting below it.
func (s *scanner) quoted() (string, bool) {
	if s.last != '"' {
		return "", false
	}
	var text []byte
	for s.next() != '"' {
		if s.last == '\\' {
			s.next()
		}
		if s.isAt("\n\x00") {
			return "", false
		}
		text = append(text, s.last)
	}
	return string(text), true
}

// setting reads on from the first byte of a key.
func (s *scanner) setting() (key, value string, ok bool) {
	if !s.isAt(letters) {
		return "", "", false
	}
	key = s.word(nameBytes)
	s.word(" \t")
	if s.last != '=' {
		return key, "", s.last == '\n'
	}
	value, ok = s.value()
	return key, value, ok && !strings.Contains(value, "\x00")
}

var escapes = map[byte]string{'\n': "", 't': "\t", 'b': "\b", 'n': "\n", '\\': `\`, '"': `"`}

// value drops the spaces at either end that are outside quotes.
func (s *scanner) value() (string, bool) {
	var value []byte
	kept, isQuoted := 0, false
	for s.next() != '\n' {
		switch {
		case !isQuoted && s.isAt("#;"):
			return string(value[:kept]), true
		case !isQuoted && s.isAt(" \t\r"):
			if len(value) > 0 {
				value = append(value, s.last)
			}
			continue
		case s.last == '"':
			isQuoted = !isQuoted
		case s.last == '\\':
			escaped, known := escapes[s.next()]
			if !known {
				return "", false
			}
			value = append(value, escaped...)
		default:
			value = append(value, s.last)
		}
		kept = len(value)
	}
	return string(value[:kept]), !isQuoted
}

// Quote returns a value as it is written in a file.
func Quote(value string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value) + `"`
}
