package selector

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/read/dialect"
)

// expansion looks up the variables of one selector, and remembers which.
type expansion struct {
	resolver *Resolver
	used     []string
	// asNamed leaves the links in the skill's folder.
	asNamed bool
}

func (e *expansion) lookup(name string) (string, error) {
	name = dialect.Variable(name)
	if !slices.Contains(e.used, name) {
		e.used = append(e.used, name)
	}
	if name == dialect.SkillDir && e.asNamed {
		return pathname.Clean(filepath.ToSlash(e.resolver.SkillDir)), nil
	}
	if name == dialect.SkillDir {
		return e.resolver.skillFolder()
	}
	value, bound := e.resolver.Variables[name]
	switch {
	case !bound:
		return "", unresolvable(
			fmt.Sprintf("the host does not bind %s, so the skill's own process would decide what it means", name),
			fmt.Sprintf("write the value out, or bind %s in the host's variables", name))
	case value == "":
		return "", unresolvable(fmt.Sprintf("the host binds %s to nothing", name), fmt.Sprintf("give %s a value", name))
	case strings.IndexByte(value, 0) >= 0:
		return "", unresolvable(fmt.Sprintf("the value of %s contains a NUL byte", name), "remove the byte")
	}
	return value, nil
}

// mentionsVariable reports whether a shell would expand something in text.
func mentionsVariable(text string) bool {
	i := strings.IndexByte(text, '$')
	return i >= 0 && i < len(text)-1
}

// wholeVariable returns V when text is exactly $V or ${V}.
func wholeVariable(text string) (name string, ok bool) {
	if name, ok = strings.CutPrefix(text, "${"); ok {
		name, ok = strings.CutSuffix(name, "}")
	} else {
		name, ok = strings.CutPrefix(text, "$")
	}
	return name, ok && isIdentifier(name)
}

func isIdentifier(name string) bool {
	for i := range len(name) {
		c := name[i]
		if c != '_' && !isLetter(c) && (i == 0 || !isDigit(c)) {
			return false
		}
	}
	return name != ""
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
