package manifest

import (
	"path"
	"strings"

	"github.com/skillhold/skillhold/internal/read/document"
)

// readEntrypoint checks the path as text. Where its links lead is for whoever runs it to check.
func (s *skill) readEntrypoint(n *document.Node) {
	const hint = `give a path relative to the skill's folder, as in "scripts/run.py"`
	if n == nil || !s.exact(n) {
		return
	}
	text := strings.TrimSpace(n.Text)
	clean := path.Clean(strings.ReplaceAll(text, `\`, "/"))
	first, _, _ := strings.Cut(clean, "/")
	switch hidden := hiddenCharacter("entrypoint", text, text); {
	case !isText(n):
		s.wrongType(n, `"entrypoint"`, "text", hint)
	case hidden != nil:
		s.fail(s.at(n), hidden)
	case first == "" || first == ".." || first == "~" || hasDrive(first):
		s.invalid(n, "entrypoint "+document.Quote(text)+" is outside the skill's folder", hint)
	case clean == ".":
		s.invalid(n, "entrypoint "+document.Quote(text)+" names no file", hint)
	case s.Entrypoint != "" && s.Entrypoint != clean:
		s.invalid(n, "entrypoint "+document.Quote(text)+" differs from the SKILL.md's, "+document.Quote(s.Entrypoint), "keep one of the two")
	default:
		s.Entrypoint = clean
	}
}

func hasDrive(path string) bool { return len(path) >= 2 && path[1] == ':' }
