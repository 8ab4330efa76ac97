package selector

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A command's key is its words without their quotes, each followed by wordEnd.
// A character that still means something to the shell (a glob's, or the = of an
// assignment) has the byte active before it, so that rm '*' is not rm *.
const (
	wordEnd       = '\x00'
	active        = '\x01'
	activeStar    = string(active) + "*"
	activeEquals  = string(active) + "="
	activeBracket = string(active) + "["
	starWord      = activeStar + string(wordEnd)
)

var errNotLiteral = errors.New("the shell would expand a word")

// plainWords is the short way for words that no shell treats specially.
func plainWords(text string) (words string, ok bool) {
	var key strings.Builder
	key.Grow(len(text) + len(starWord))
	for word := range strings.SplitSeq(text, " ") {
		first := key.Len() == 0
		switch {
		case word == "*" && !first:
			key.WriteString(starWord)
		case needsQuotes(word, first):
			return "", false
		default:
			key.WriteString(word)
			key.WriteByte(wordEnd)
		}
	}
	return key.String(), true
}

// callWords returns a simple command's key. A nil expansion has no variables.
func (e *expansion) callWords(call *syntax.CallExpr) (string, error) {
	var key strings.Builder
	for _, assign := range call.Assigns {
		// The parser takes a/b=[ for an assignment, which no shell does.
		if assign.Append || assign.Naked || assign.Index != nil || assign.Array != nil || !isIdentifier(assign.Name.Value) {
			return "", errNotLiteral
		}
		key.WriteString(assign.Name.Value + activeEquals)
		if assign.Value != nil {
			if err := e.writeWord(&key, assign.Value); err != nil {
				return "", err
			}
		}
		key.WriteByte(wordEnd)
	}
	for _, word := range call.Args {
		if err := e.writeWord(&key, word); err != nil {
			return "", err
		}
		key.WriteByte(wordEnd)
	}
	return key.String(), nil
}

func (e *expansion) writeWord(key *strings.Builder, word *syntax.Word) error {
	var text strings.Builder
	if err := e.writeParts(&text, word); err != nil {
		return err
	}
	// A bracket that nothing closes is no glob.
	closed := strings.LastIndexByte(text.String(), ']') + 1
	key.WriteString(text.String()[:closed])
	key.WriteString(strings.ReplaceAll(text.String()[closed:], activeBracket, "["))
	return nil
}

func (e *expansion) writeParts(key *strings.Builder, word *syntax.Word) error {
	if expandsBraces(word) {
		return errNotLiteral
	}
	for i, part := range word.Parts {
		var err error
		switch part := part.(type) {
		case *syntax.Lit:
			err = e.writeUnquoted(key, part.Value, i == 0, len(word.Parts) == 1)
		case *syntax.SglQuoted:
			if part.Dollar {
				return errNotLiteral
			}
			err = writeLiteral(key, part.Value)
		case *syntax.DblQuoted:
			err = e.writeDoubleQuoted(key, part)
		default:
			err = e.writeParameter(key, part)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// expandsBraces tells {a,b} and {1..3} from the literal braces of HEAD@{1}.
func expandsBraces(word *syntax.Word) bool {
	var unquoted strings.Builder
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			unquoted.WriteString(lit.Value)
		}
	}
	text := unquoted.String()
	open, end := strings.IndexByte(text, '{'), strings.LastIndexByte(text, '}')
	return open >= 0 && end > open && (strings.Contains(text[open:end], ",") || isSequence(text[open:end]))
}

// isSequence is not fooled by the two pairs of braces in @{1}..@{2}.
func isSequence(text string) bool {
	for group := range strings.SplitSeq(text, "{") {
		if inner, _, _ := strings.Cut(group, "}"); strings.Contains(inner, "..") {
			return true
		}
	}
	return false
}

func (e *expansion) writeUnquoted(key *strings.Builder, text string, startsWord, wholeWord bool) error {
	if rest, ok := strings.CutPrefix(text, "~"); ok && startsWord {
		if isHome := strings.HasPrefix(rest, "/") || rest == "" && wholeWord; !isHome {
			return errNotLiteral
		}
		if err := e.writeVariable(key, "HOME"); err != nil {
			return err
		}
		text = rest
	}
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
		case c == '*' || c == '?' || c == '[':
			key.WriteByte(active)
		case c == '~' && endsInSeparator(key.String()):
			// Bash expands this one too, in what looks like an assignment.
			key.WriteByte(active)
		}
		if err := writeLiteral(key, text[i:i+1]); err != nil {
			return err
		}
	}
	return nil
}

// endsInSeparator looks at the word so far and not at its source, so that how
// the separator was quoted makes no difference.
func endsInSeparator(word string) bool {
	return strings.HasSuffix(word, ":") || strings.HasSuffix(word, "=")
}

func (e *expansion) writeDoubleQuoted(key *strings.Builder, quoted *syntax.DblQuoted) error {
	if quoted.Dollar {
		return errNotLiteral
	}
	for _, part := range quoted.Parts {
		var err error
		if lit, ok := part.(*syntax.Lit); ok {
			err = writeLiteral(key, unescapeDoubleQuoted(lit.Value))
		} else {
			err = e.writeParameter(key, part)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func unescapeDoubleQuoted(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	return strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, "\\`", "`").Replace(text)
}

// writeParameter takes $V and ${V}, and no other expansion.
func (e *expansion) writeParameter(key *strings.Builder, part syntax.WordPart) error {
	parameter, ok := part.(*syntax.ParamExp)
	if !ok || parameter.Param == nil || !isIdentifier(parameter.Param.Value) {
		return errNotLiteral
	}
	name := parameter.Param.Value
	plainLength := len("${}") + len(name)
	if parameter.Short {
		plainLength = len("$") + len(name)
	}
	if int(parameter.End().Offset()-parameter.Pos().Offset()) != plainLength || parameter.Index != nil {
		return errNotLiteral
	}
	return e.writeVariable(key, name)
}

func (e *expansion) writeVariable(key *strings.Builder, name string) error {
	if e == nil {
		return errNotLiteral
	}
	value, err := e.lookup(name)
	if err != nil {
		return err
	}
	return writeLiteral(key, value)
}

func writeLiteral(key *strings.Builder, text string) error {
	if strings.IndexByte(text, wordEnd) >= 0 || strings.IndexByte(text, active) >= 0 {
		return errNotLiteral
	}
	key.WriteString(text)
	return nil
}
