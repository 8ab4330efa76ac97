// Package gitconfig reads git's configuration files, in their plain forms only. A line
// in any other form is marked as not understood, so that a caller never trusts it.
package gitconfig

import (
	"regexp"
	"strings"
	"sync"
)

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

// Line is one line, with those that a backslash joins to it.
type Line struct {
	Text string // as it stands, with its line break
	Kind Kind
	// Section and Key are in lower case. Below a header that was not understood, no line is.
	Section, Subsection, Key, Value string
}

var (
	header  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\[([A-Za-z0-9-]+)(?: "([^"\\\x00]*)")?\]$`) })
	setting = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([A-Za-z][A-Za-z0-9-]*)[ \t]*(?:=(.*))?$`) })
)

// Parse returns every line of a file. Their texts add up to it.
func Parse(text string) []Line {
	var lines []Line
	var section, subsection string
	for text != "" {
		end := endOfLine(text)
		line := Line{Text: text[:end]}
		text = text[end:]
		bare := line.Text
		if len(lines) == 0 {
			bare = strings.TrimPrefix(bare, "\ufeff")
		}
		bare = strings.Trim(bare, " \t\r\n")
		switch {
		case strings.Contains(bare, "\n") || strings.HasSuffix(bare, `\`):
			// Git joins nothing to a comment, so a header may hide in here.
			section, subsection = "", ""
		case bare == "" || bare[0] == '#' || bare[0] == ';':
			line.Kind = Blank
		case bare[0] == '[':
			section, subsection = "", ""
			if parts := header().FindStringSubmatch(bare); parts != nil {
				line.Kind, section, subsection = Header, strings.ToLower(parts[1]), parts[2]
			}
		default:
			line.readSetting(bare, section)
		}
		line.Section, line.Subsection = section, subsection
		lines = append(lines, line)
	}
	return lines
}

func endOfLine(text string) (end int) {
	for line := range strings.Lines(text) {
		end += len(line)
		if !strings.HasSuffix(strings.TrimRight(line, "\r\n"), `\`) {
			break
		}
	}
	return end
}

func (l *Line) readSetting(bare, section string) {
	parts := setting().FindStringSubmatch(bare)
	if parts == nil || section == "" {
		return
	}
	if value, ok := unquote(parts[2]); ok {
		l.Kind, l.Key, l.Value = Setting, strings.ToLower(parts[1]), value
	}
}

func unquote(text string) (string, bool) {
	var value strings.Builder
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == 0, c == '\\' && (i+1 == len(text) || text[i+1] != '"' && text[i+1] != '\\'):
			return "", false
		case c == '\\':
			i++
			value.WriteByte(text[i])
		case c == '"':
			quoted = !quoted
		case !quoted && (c == '#' || c == ';'):
			i = len(text)
		default:
			value.WriteByte(c)
		}
	}
	return strings.TrimSpace(value.String()), !quoted
}

// Quote returns a value as it is written in a file. It must have no line break.
func Quote(value string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
}
