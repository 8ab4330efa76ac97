package document

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v4"
)

// syntaxProblem words an error of the YAML library for a file's author.
func syntaxProblem(text string, err error) *Problem {
	if problem := debris(text); problem != nil {
		return problem
	}
	if i := strings.Index(text, ":\u00a0"); i >= 0 {
		return problemAtOffset(text, i+1, "invalid YAML: this colon is followed by a no-break space", "replace it with an ordinary space")
	}
	var load *yaml.LoadError
	if !errors.As(err, &load) {
		return &Problem{Line: 1, Column: 1, Message: "invalid YAML: " + Quote(err.Error())}
	}
	mark, cause := load.Mark, load.Message
	hint := "check the indentation, and quote a value that has punctuation in it"
	says := func(words string) bool { return strings.Contains(load.Message, words) }
	switch {
	case strings.HasPrefix(strings.TrimLeft(textFrom(text, mark.Line, 1), " "), "\t"):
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

// debris finds what another tool left in a text that failed to parse. Parsers
// notice it late, and blame something else.
func debris(text string) *Problem {
	if i := strings.Index("\n"+text, "\n<<<<<<< "); i >= 0 {
		return problemAtOffset(text, i, "the file has an unresolved merge conflict", "resolve it, and remove the markers")
	}
	if rest := strings.TrimLeft(text, whiteSpace); strings.HasPrefix(rest, "```") {
		return problemAtOffset(text, len(text)-len(rest), "the file is wrapped in a Markdown code fence", "remove the lines of backticks")
	}
	return nil
}
