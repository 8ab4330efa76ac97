package manifest

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skillhold/skillhold/internal/base/code"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/read/dialect"
	"github.com/skillhold/skillhold/internal/read/document"
)

const (
	maxCapabilities  = 10_000
	maxSelectorBytes = 4096
)

const capabilityExample = `write domain:action or domain:action:selector, as in "mail:read" or "env:read:TZ"`

// Declaration is one capability that a skill asks for.
type Declaration struct {
	// Kind is "domain:action", in lower case.
	Kind string
	// Selector names the resources, as declared. It is empty for a bare kind.
	Selector string
	// Optional is set if the skill can run without the capability.
	Optional bool
	// Reason is the author's explanation, if any.
	Reason   string
	Position Position
	// Pattern is set if the capability comes from a rule that an agent matches in a
	// way of its own: a path as gitignore would and in any letter case, or a command
	// in which a quoted star is any text. It is spelled like a selector. It may
	// reach more than Selector does, and it is what policy judges.
	Pattern string
}

// String returns the native spelling, "domain:action[:selector]".
func (d Declaration) String() string {
	if d.Selector == "" {
		return d.Kind
	}
	return d.Kind + ":" + d.Selector
}

// ParseCapability reads "domain:action[:selector]" as a manifest would. It
// trims each part, lowers the kind's case, and reads "tool:call:Bash" as
// "shell:run:*". A question mark before it makes it optional. An empty part, a
// control character or a selector of over 4,096 bytes is an error. Whether
// the kind exists is for a host to say.
func ParseCapability(text string) (Declaration, error) {
	declaration, flaw := parseMarked(text)
	if flaw != nil {
		return Declaration{}, flaw
	}
	return declaration, nil
}

// flaw is an error finding that does not know its position yet.
type flaw struct{ code, message, hint string }

func (f *flaw) Error() string { return f.message + "; " + f.hint }

func parseMarked(text string) (Declaration, *flaw) {
	text, optional := strings.CutPrefix(strings.TrimSpace(text), "?")
	d, flaw := parseCapability(text)
	d.Optional = optional
	return d, flaw
}

func parseCapability(text string) (Declaration, *flaw) {
	domain, rest, _ := strings.Cut(text, ":")
	action, selector, hasSelector := strings.Cut(rest, ":")
	kind := text[:min(len(text), len(domain)+len(":")+len(action))]
	domain, action, selector = strings.TrimSpace(domain), strings.TrimSpace(action), strings.TrimSpace(selector)
	if len(kind) != len(domain)+len(":")+len(action) {
		kind = domain + ":" + action
	}
	d, flaw := newDeclaration(text, kind, selector)
	switch {
	case flaw != nil:
		return d, flaw
	case domain == "" && rest == "":
		flaw = malformed(text, "is empty", capabilityExample)
	case domain == "":
		flaw = malformed(text, "has no domain", capabilityExample)
	case action == "":
		flaw = malformed(text, "has no action", capabilityExample)
	case hasSelector && selector == "":
		flaw = malformed(text, "has an empty selector", "add a selector after the last colon, or remove that colon")
	}
	return d, flaw
}

// newDeclaration checks the parts of a capability that was written as text.
func newDeclaration(text, kind, selector string) (Declaration, *flaw) {
	for _, part := range [...]string{kind, selector} {
		if len(part) > maxSelectorBytes {
			return Declaration{}, &flaw{code.LimitExceeded,
				"capability " + document.Quote(text) + " has a part that is over the limit of 4,096 bytes",
				"name a folder, a host or a prefix that covers what the skill needs"}
		}
		if flaw := hiddenCharacter("capability", text, part); flaw != nil {
			return Declaration{}, flaw
		}
	}
	kind = strings.ToLower(kind)
	if kind == kinds.Tool && selector == dialect.Shell {
		kind, selector = kinds.Shell, "*"
	}
	return Declaration{Kind: kind, Selector: selector}, nil
}

func malformed(text, cause, hint string) *flaw {
	return &flaw{code.MalformedCapability, "capability " + document.Quote(text) + " " + cause, hint}
}

// hiddenCharacter refuses a part of text that would not show a reviewer what it is.
func hiddenCharacter(what, text, part string) *flaw {
	for i, r := range part {
		var cause string
		switch {
		case r >= ' ' && r <= '~':
			continue
		case r == utf8.RuneError && !strings.HasPrefix(part[i:], "\uFFFD"):
			cause = "a byte that is not UTF-8"
		case r == utf8.RuneError:
			cause = "U+FFFD, which stands for a character that was lost"
		case unicode.IsControl(r), r == '\u2028', r == '\u2029':
			cause = fmt.Sprintf("the control character %U", r)
		case unicode.Is(unicode.Bidi_Control, r):
			cause = fmt.Sprintf("the bidirectional control character %U", r)
		default:
			continue
		}
		return &flaw{code.InvalidManifest, what + " " + document.Quote(text) + " contains " + cause,
			"remove it: it can make the text look like something else"}
	}
	return nil
}
