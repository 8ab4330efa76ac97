package script

import (
	"cmp"
	"strings"
)

// interpret follows an interpreter to its code: an argument, a file or its input.
func (r reader) interpret(language Language, c command) {
	args := c.words[1:]
	for i := 0; i < len(args); i++ {
		word := args[i].first().asText()
		switch {
		case takesCode(language, word) && i+1 < len(args):
			r.code(cmp.Or(c.longWord, span{line: c.line}), language, args[i+1])
			return
		case language == Python && word == "-m" && i+1 < len(args):
			module := strings.ReplaceAll(args[i+1].text, ".", "/")
			if consistsOf(module, "/") {
				r.call(Call{Path: module, Line: c.line, Language: Python, Guess: true})
			}
			r.addresses(c.line, "", args[i+2:])
			return
		case isOneOf(word, "--version -V --help") || word == "-v" && language != Shell && language != Python:
			return
		case word == "-" || word == "-s" && language == Shell:
			i = len(args)
		case isOneOf(word, "-o -W -X -r --require --import --loader -ExecutionPolicy"):
			i++
		case strings.HasPrefix(word, "-"), word == "run" && language == JavaScript:
		default:
			// bun and deno have commands of their own, such as install.
			if language != JavaScript || strings.ContainsAny(word, "./"+hole) {
				r.script(c.line, language, args[i])
			}
			r.addresses(c.line, "", args[i+1:])
			return
		}
	}
	switch {
	case c.input.form != opaque:
		r.spanned(language, c.input.first().asText(), c.inputAt)
	case c.piped:
		r.unknown(c.line, "code that is piped to an interpreter")
	}
}

func takesCode(language Language, option string) bool {
	switch language {
	case Shell:
		return len(option) <= len("-euxc") && strings.HasPrefix(option, "-") && strings.HasSuffix(option, "c")
	case Python:
		return option == "-c"
	}
	return isOneOf(option, "-e --eval -p --print -pe -ne -c -Command eval")
}

// code reads a program that is given as a string.
func (r reader) code(at span, language Language, code value) {
	for _, option := range code.options() {
		source := option.asText()
		if source == hole {
			r.unknown(at.line, "a computed command")
			continue
		}
		r.spanned(language, source, at)
	}
}
