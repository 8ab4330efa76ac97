package selector

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/skillhold/skillhold/internal/base/plain"
)

// Words returns a command's program and arguments without their quotes. Leading
// assignments and the star of a prefix are left out. It is nil for any other
// resource.
func (r Resource) Words() []string {
	words := withoutAssignments(r.key.name)
	if r.typ != Command || words == "" {
		return nil
	}
	return splitWords(strings.ReplaceAll(words, string(active), ""))
}

// Parts returns each of the commands that a query joins, as in "a | b". Any other
// resource is its own only part.
func (r Resource) Parts() []Resource {
	first := r
	first.also = nil
	parts := []Resource{first}
	for _, k := range r.also {
		parts = append(parts, exactly(r.typ, k.name))
	}
	return parts
}

func splitWords(words string) []string {
	return strings.Split(strings.TrimSuffix(words, string(wordEnd)), string(wordEnd))
}

func withoutAssignments(words string) string {
	for {
		word, rest, _ := strings.Cut(words, string(wordEnd))
		if !strings.Contains(word, activeEquals) {
			return words
		}
		words = rest
	}
}

// bareCommand is what is left of A=1 /usr/bin/git push: git push.
func bareCommand(k key) key {
	program, rest, found := strings.Cut(withoutAssignments(k.name), string(wordEnd))
	if !found {
		return k
	}
	return key{name: strings.ReplaceAll(path.Base(program)+string(wordEnd)+rest, string(active), "")}
}

func (r Resource) commandText() string {
	commands := []string{quoteCommand(r.key.name)}
	for _, k := range r.also {
		commands = append(commands, quoteCommand(k.name))
	}
	if r.form == Prefix {
		return commands[0] + " *"
	}
	return strings.Join(commands, "; ")
}

func quoteCommand(key string) string {
	words := splitWords(key)
	program := len(words) - strings.Count(withoutAssignments(key), string(wordEnd))
	for i, word := range words {
		words[i] = quoteWord(word, i == program)
	}
	return strings.Join(words, " ")
}

// quoteWord leaves the active characters bare, and quotes the text between them.
func quoteWord(word string, isProgram bool) string {
	if word == "" {
		return "''"
	}
	var text strings.Builder
	for i, run := range strings.Split(word, string(active)) {
		if i > 0 {
			text.WriteByte(run[0])
			run = run[1:]
		}
		// A first word that starts as NAME[ would be read as an array's element.
		subscripted := isProgram && i == 0 && strings.HasPrefix(word[len(run):], activeBracket)
		if run != "" && (subscripted || needsQuotes(run, isProgram)) {
			run = plain.ShellWord(run)
		}
		text.WriteString(run)
	}
	return text.String()
}

// needsQuotes is syntax.Quote's question with a milder answer: --name=value is
// fine anywhere but first.
func needsQuotes(word string, isProgram bool) bool {
	for i := range len(word) {
		c := word[i]
		switch {
		case isLetter(c) || isDigit(c) || strings.IndexByte("_-./,:@%+^", c) >= 0:
		case c == '=' && !isProgram:
		default:
			return true
		}
	}
	return word == "" || isProgram && startsClause(word)
}

// startsClause reports a first word that makes something other than a simple
// command.
func startsClause(word string) bool {
	switch word {
	case "declare", "export", "let", "local", "nameref", "readonly", "typeset", "elif":
		return true
	}
	return syntax.IsKeyword(word)
}
