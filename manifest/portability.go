package manifest

import (
	"fmt"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/skillhold/skillhold/internal/base/code"
	"github.com/skillhold/skillhold/internal/read/document"
	"github.com/skillhold/skillhold/internal/read/skillfile"
)

// The limits of the Agent Skills specification, in characters.
const (
	maxNameLength        = 64
	maxDescriptionLength = 1024
)

// readName reads a SKILL.md's name, and warns once if other tools would refuse it.
func (s *skill) readName(n *document.Node) {
	const form = "use lower-case letters, digits and single hyphens"
	if n != nil {
		s.Name = s.checkedName(n)
	}
	// A file under another name is a skill of its own, and not its folder's.
	inFolder := s.Folder != "" && skillfile.RoleOf(filepath.Base(s.file)) == skillfile.Markdown
	hint := form
	if inFolder && s.Name != s.Folder && isPortableName(s.Folder) {
		hint = `write "name: ` + s.Folder + `", as the folder is called`
	}
	switch length := utf8.RuneCountInString(s.Name); {
	case n != nil && n.Kind != document.Scalar:
		s.warn(code.Portability, n, `"name" is `+n.Describe()+", where Agent Skills requires text", hint)
	case s.Name == "":
		s.warnAt(code.Portability, Position{s.file, 1, 1}, `"name" is missing, and Agent Skills requires it`, hint)
	case length > maxNameLength:
		s.warn(code.Portability, n, fmt.Sprintf("the name has %d characters, and Agent Skills allows 64", length),
			"shorten it, and the folder's name with it")
	case !isPortableName(s.Name):
		s.warn(code.Portability, n, "name "+document.Quote(s.Name)+
			" breaks the Agent Skills rule of lower-case letters, digits and single hyphens", hint)
	case inFolder && s.Name != s.Folder && norm.NFKC.String(s.Name) != norm.NFKC.String(s.Folder):
		s.warn(code.Portability, n, "name "+document.Quote(s.Name)+" differs from its folder's, "+document.Quote(s.Folder)+
			", and Agent Skills requires them to match", "rename the folder or the skill")
	}
}

func isPortableName(name string) bool {
	for _, r := range name {
		letter := unicode.IsLetter(r) && unicode.ToLower(r) == r
		if !letter && r != '-' && !unicode.IsNumber(r) && !unicode.IsMark(r) {
			return false
		}
	}
	return !strings.HasPrefix(name, "-") && !strings.HasSuffix(name, "-") && !strings.Contains(name, "--")
}

// readDescription is like readName, for the description.
func (s *skill) readDescription(n *document.Node) {
	setOnce(&s.Description, n)
	switch {
	case n != nil && n.Kind != document.Scalar:
		s.warn(code.Portability, n, `"description" is `+n.Describe()+", where Agent Skills requires text", "quote it")
	case s.Description == "":
		s.warnAt(code.Portability, Position{s.file, 1, 1}, `"description" is missing, and Agent Skills requires it`,
			"say what the skill does, and when to use it")
	case len(s.Description) > maxDescriptionLength:
		if length := utf8.RuneCountInString(s.Description); length > maxDescriptionLength {
			s.warn(code.Portability, n, fmt.Sprintf("the description has %d characters, and Agent Skills allows 1,024", length),
				"shorten it, and move the detail below the frontmatter")
		}
	}
}
