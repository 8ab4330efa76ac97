package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/skillhold/skillhold/internal/base/kinds"
)

// simple follows a command that has only assignments and words.
func (s *shell) simple(n *syntax.CallExpr, c command) {
	for _, assignment := range n.Assigns {
		if len(n.Args) == 0 {
			s.assign(assignment)
		} else {
			s.word(assignment.Value) // the command's own environment
		}
	}
	if len(n.Args) == 0 {
		return
	}
	c.line, c.words = lineOf(n.Args[0]), s.words(n.Args)
	if _, expands := n.Args[0].Parts[0].(*syntax.ParamExp); expands && len(c.words) > 0 {
		c.words = append(splitWords(c.words[0]), c.words[1:]...)
	}
	for _, word := range n.Args {
		if at := spanOf(word); c.longWord.ends == 0 && at.ends > 0 {
			c.longWord = at
		}
	}
	s.dispatch(c)
}

// splitWords splits the value of a variable without quotes.
func splitWords(v value) []value {
	if v.form != text {
		return []value{v.each(func(v value) value {
			v.text, _, _ = strings.Cut(v.text[:min(len(v.text), maxName)], " ")
			return v
		})}
	}
	var words []value
	for word := range strings.FieldsSeq(v.text[:min(len(v.text), maxName)]) {
		words = append(words, textOf(word))
	}
	return words
}

func (s *shell) dispatch(c command) {
	for len(c.words) > 1 && isOneOf(c.words[0].text, "exec command builtin") {
		c.words = c.words[1:]
		if isOneOf(c.words[0].text, "-v -V") {
			c.words[0] = textOf("type")
		}
	}
	if len(c.words) == 0 || s.builtin(c.words[0].text, c.words[1:], c.line) || s.prose && isProse(c.words) {
		return
	}
	s.commands = append(s.commands, waitingCommand{s.reader, c})
}

// isProse reports a line of a document's shell block that is output, a heading, a setting,
// a stray option or an agent's slash command.
func isProse(words []value) bool {
	name, ok := words[0].literal()
	switch {
	case !ok:
		return false
	case len(words) > 1 && words[1].text == "=":
		return true
	case strings.Contains(name, "/"):
		return strings.HasSuffix(name, "/") || name[0] == '/' && strings.Count(name, "/") == 1
	case !isProgramName(name):
		return true
	}
	return name[0] < 'a' && !isOneOf(name, "R Rscript STAR Xvfb 7z")
}

// builtin follows a command of the shell's own, and reports whether it is one.
func (s *shell) builtin(name string, args []value, line int) bool {
	switch name {
	case "eval":
		s.unknown(line, "eval")
	case "source", ".":
		s.Sources = true
		if len(args) > 0 {
			s.script(line, Shell, args[0])
		}
	case "cd", "pushd":
		s.changeDir(args)
	case "popd":
		s.dir = ""
	case "read", "mapfile", "readarray", "getopts":
		for _, arg := range operands(args, "-p -d -n -N -u") {
			s.variables[arg.text] = value{}
		}
	case "printf":
		if len(args) > 1 && args[0].text == "-v" {
			s.variables[args[1].text] = value{}
		}
	case "alias":
		for _, arg := range args {
			alias, _, _ := strings.Cut(arg.text, "=")
			s.functions[alias] = true
		}
	case "trap":
		if found := operands(args, ""); len(found) > 1 && found[0].text != "-" {
			s.trap(found[0].first().asText(), line)
		}
	case "type", "hash":
		for _, arg := range operands(args, "") {
			if !isBuiltin(arg.text) {
				s.commands = append(s.commands, waitingCommand{s.reader, command{line: line, words: []value{arg}}})
			}
		}
	case "test", "[":
		for i, arg := range args[:max(len(args), 1)-1] {
			if isOneOf(arg.text, "-f -d -e -r -s") && strings.HasPrefix(args[i+1].text, Home+"/") {
				s.path(line, kinds.Read, args[i+1])
			}
		}
	default:
		return isBuiltin(name)
	}
	return true
}

func isBuiltin(name string) bool {
	switch name {
	case ":", ".", "[", "alias", "bg", "bind", "break", "builtin", "caller", "cd", "command", "compgen", "complete", "continue",
		"declare", "dirs", "disown", "echo", "enable", "eval", "exec", "exit", "export", "false", "fc", "fg", "getopts", "hash", "help",
		"history", "jobs", "kill", "let", "local", "logout", "mapfile", "popd", "printf", "pushd", "pwd", "read", "readarray",
		"readonly", "return", "set", "setopt", "shift", "shopt", "source", "suspend", "test", "times", "trap", "true", "type",
		"typeset", "ulimit", "umask", "unalias", "unset", "unsetopt", "wait", "deactivate":
		return true
	}
	return false
}

func (s *shell) changeDir(args []value) {
	found := operands(args, "")
	switch {
	case len(found) == 0:
		s.dir = Home
	case found[0].text == "-":
		s.dir = ""
	default:
		cleaned, whole := s.clean(found[0].asText())
		if s.dir = cleaned; !whole || s.prose && isPlaceholder(cleaned) {
			s.dir = hole
		}
	}
}

// trap follows a handler, which shares the script's names.
func (s *shell) trap(handler string, line int) {
	if s.level >= maxEmbedded || !s.spend(line, 256+len(handler)) {
		s.unknown(line, "code that is nested too deeply")
		return
	}
	outer, inFunction := s.reader, s.inFunction
	s.reader, s.inFunction = s.at(line, true), true
	s.branch(func() { s.read(handler) })
	s.reader, s.inFunction = outer, inFunction
}

func (s *shell) assign(n *syntax.Assign) {
	if n.Name == nil {
		s.word(n.Value)
		return
	}
	s.assigning = n.Name.Value
	v := s.word(n.Value)
	s.assigning = ""
	if n.Array != nil {
		v = value{form: list}
		for _, element := range n.Array.Elems {
			v.items = append(v.items, s.word(element.Value))
		}
	}
	old, had := s.variables[n.Name.Value]
	switch {
	case n.Naked, n.Index != nil:
		v = value{}
	case n.Append && old.form == list && s.spend(lineOf(n), valueBytes*len(old.items)):
		v = value{form: list, items: slices.Concat(old.items[:min(len(old.items), maxFields)], v.items)}
	case n.Append:
		v = s.combine(lineOf(n), old, v, concat)
	case had && s.branches > 0 && (old.form != text || old.text != ""):
		v = either(old, v)
	}
	s.variables[n.Name.Value] = v
}
