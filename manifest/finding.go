package manifest

import (
	"errors"
	"strconv"
	"strings"
)

// Position is a place in a file. Lines and columns count from 1, in
// characters; zero means unknown.
type Position struct {
	File         string
	Line, Column int
}

// String returns "file:line:column", without the parts that are unknown.
func (p Position) String() string {
	text := p.File
	for _, n := range [...]int{p.Line, p.Column} {
		if n <= 0 {
			break
		}
		if text != "" {
			text += ":"
		}
		text += strconv.Itoa(n)
	}
	return text
}

// Severity says whether a finding stops a skill from loading.
type Severity string

// The severities of a finding.
const (
	SeverityError   Severity = "error"   // the skill does not load
	SeverityWarning Severity = "warning" // the skill may still load
)

// Finding is one thing to tell a skill's author.
type Finding struct {
	// Code is a stable name, such as "invalid-manifest".
	Code     string
	Severity Severity
	// Capability is the capability concerned, in its native spelling, if any.
	Capability string
	Position   Position
	// Message gives the cause, and Hint a fix. Their wording may change.
	Message, Hint string
}

// ErrNoSkill is wrapped by the error for a path that holds no skill.
var ErrNoSkill = errors.New("no skill found")

// InvalidError is the error for a skill whose files were read, but do not
// say clearly what it needs.
type InvalidError struct {
	// Path is the skill's SKILL.md, else its native file.
	Path string
	// Name is the skill's name if it could be read, else its folder's.
	Name string
	// Type is empty for a skill.
	Type ComponentType
	// Findings holds at least one error, and any warnings, in the files' order.
	Findings []Finding
}

// Error gives the place, cause and fix of each finding that is an error.
func (e *InvalidError) Error() string {
	var lines []string
	for _, f := range e.Findings {
		if f.Severity != SeverityError {
			continue
		}
		lines = append(lines, f.Position.String()+": "+f.Message)
		if f.Hint != "" {
			lines = append(lines, "  hint: "+f.Hint)
		}
	}
	if len(lines) == 0 {
		return e.Path + ": invalid manifest"
	}
	return strings.Join(lines, "\n")
}
