package document

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v4"
)

// syntaxProblem words an error of the YAML library for a file's author.
func syntaxProblem(text string, err error) *Problem {
	var load *yaml.LoadError
	if !errors.As(err, &load) {
		return &Problem{Line: 1, Column: 1, Message: "invalid YAML: " + Quote(err.Error())}
	}
	mark, cause := load.Mark, load.Message
	hint := "check the indentation, and quote a value that has punctuation in it"
	says := func(words string) bool { return strings.Contains(load.Message, words) }
	line := textFrom(text, mark.Line, 1)
	switch {
	case strings.HasPrefix(line, "<<<<<<<"), strings.HasPrefix(textFrom(text, load.ContextMark.Line, 1), "<<<<<<<"):
		if !strings.HasPrefix(line, "<<<<<<<") {
			mark = load.ContextMark
		}
		cause, hint = "the file has an unresolved merge conflict", "resolve it, and remove the markers"
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		cause, hint = "this line is indented with a tab", "indent with spaces"
	case says("mapping values are not allowed"):
		cause, hint = "this colon would start a map inside a value", "quote the value; if this is a key, check its indentation"
	case says("could not find expected ':'"):
		mark, cause = load.ContextMark, `this line is not "key: value"`
		hint = "put a colon and a space after the key; if the line continues a value, indent it"
	case strings.Contains(load.ContextMsg, "quoted scalar") && says("unexpected"):
		mark, cause, hint = load.ContextMark, "this quote is never closed", "add the closing quote"
	case says("escape"), says("hexdecimal"), says("hexadecimal"):
		hint = `write a backslash as \\, or use single quotes`
	case says("did not find expected ','"):
		mark, cause = load.ContextMark, "this bracket is not closed, or a comma is missing inside it"
		hint = "close the bracket; if it is part of a text, quote the value"
	case says("cannot start any token"), says("unknown anchor"), strings.Contains(load.ContextMsg, "alias"):
		hint = "quote a value that starts with one of * & @ ` % !"
	}
	return &Problem{Line: max(mark.Line, 1), Column: max(mark.Column, 1), Message: "invalid YAML: " + cause, Hint: hint}
}
