package shelltext

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/skillhold/skillhold/internal/base/lazy"
)

// Bash cuts a here-document out by lines, joins and unindents them, and only then looks
// for expansions. The parser does all that in one pass. Only text on which both agree is taken.

var delimiter = lazy.Regexp(`^(?:([\w.-]+)|\\([\w.-]+)|'([\w.-]+)'|"([\w.-]+)")$`)

func (r *reader) readHereDocument(redirect *syntax.Redirect) {
	match := delimiter().FindStringSubmatch(r.source(redirect.Word))
	switch {
	case match == nil:
		r.refuse(redirect.Word, "shells differ on where it ends; use a plain word such as EOF")
		return
	case r.inHereDocument:
		r.refuse(redirect.Word, "shells differ on a here-document inside another; put its output in a variable first")
		return
	case redirect.Hdoc == nil:
		return
	}
	// The parser counts the closing line as part of the body.
	body := strings.TrimSuffix(r.source(redirect.Hdoc), "\n")
	end, expands := strings.Join(match[1:], ""), match[1] != ""
	isClear := endsAtLastLine(body, end, redirect.Op)
	if expands {
		isClear = isClear && endsAtLastLine(joinLines.Replace(body), end, redirect.Op)
		r.readExpansions(redirect.Hdoc.Parts)
	}
	if !isClear {
		r.refuse(redirect.Word, "bash may end this here-document at another line; end it with a word that is not in it, on a line of its own")
	}
}

// joinLines leaves a line break after an escaped backslash alone.
var joinLines = strings.NewReplacer(`\\`, `\\`, "\\\n", "")

func endsAtLastLine(body, end string, op syntax.RedirOperator) bool {
	lines := strings.Split(body, "\n")
	for i, line := range lines {
		if op == syntax.DashHdoc {
			line = strings.TrimLeft(line, "\t")
		}
		// Inside a substitution, bash also ends one at "EOF)".
		rest, found := strings.CutPrefix(line, end)
		if found && (rest == "" || strings.Contains(rest, ")")) {
			return rest == "" && i == len(lines)-1
		}
	}
	return false
}

func (r *reader) readExpansions(parts []syntax.WordPart) {
	for _, part := range parts {
		if _, isText := part.(*syntax.Lit); !isText && strings.Contains(r.source(part), "\\\n") {
			r.refuse(part, "in a here-document, bash joins continued lines even inside quotes; write it on one line")
		}
	}
	r.inHereDocument = true
	r.readQuoted(parts)
	r.inHereDocument = false
}
