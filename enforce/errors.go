package enforce

import (
	"fmt"

	"github.com/skillhold/skillhold/internal/base/code"
	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/manifest"
)

// UnverifiableCapabilityError refuses a capability that the host cannot hold the
// skill to. [Host.Load] joins one for each such capability.
type UnverifiableCapabilityError struct {
	Skill string
	// Capability is in native spelling: "env:read:HOME".
	Capability string
	Position   manifest.Position
	// Code is "malformed-selector", "no-enforcement-point" or
	// "unresolvable-selector".
	Code string
	// Enforced, Canonical and Enumerable are the three conditions of a
	// [Capability].
	Enforced, Canonical, Enumerable bool
	// MissingPoint describes the point that the host lacks. It is empty where the
	// selector is at fault, and no point would help.
	MissingPoint string
	// Reason gives the cause, and Hint a fix. Their wording may change.
	Reason, Hint string

	cause error
}

func (e *UnverifiableCapabilityError) Error() string { return errorText(e.Skill, e.finding()) }

// Unwrap returns what the points' Accept hooks returned, if they refused.
func (e *UnverifiableCapabilityError) Unwrap() error { return e.cause }

func (e *UnverifiableCapabilityError) finding() manifest.Finding {
	verdict := "has no enforcement point"
	switch e.Code {
	case code.MalformedSelector:
		verdict = "has a malformed selector"
	case code.UnresolvableSelector:
		verdict = "cannot be resolved"
	}
	return manifest.Finding{
		Code: e.Code, Severity: manifest.SeverityError, Capability: e.Capability, Position: e.Position,
		Message: fmt.Sprintf("capability %q %s: %s", e.Capability, verdict, e.Reason), Hint: e.Hint,
	}
}

// ForbiddenError refuses what the host could enforce, but will not grant.
type ForbiddenError struct {
	Skill string
	// Capability is in native spelling. It is empty if Code is "undeclared".
	Capability string
	Position   manifest.Position
	// Code is "forbidden", or "undeclared" where the host requires declarations.
	Code string
	// Reason gives the cause, and Hint a fix. Their wording may change.
	Reason, Hint string
}

func (e *ForbiddenError) Error() string { return errorText(e.Skill, e.finding()) }

func (e *ForbiddenError) finding() manifest.Finding {
	message := e.Reason
	if e.Capability != "" {
		message = fmt.Sprintf("capability %q is forbidden: %s", e.Capability, e.Reason)
	}
	return manifest.Finding{
		Code: e.Code, Severity: manifest.SeverityError, Capability: e.Capability, Position: e.Position,
		Message: message, Hint: e.Hint,
	}
}

// refusal is either of the two errors.
type refusal interface {
	error
	finding() manifest.Finding
}

// errorText is one line that is safe to print.
func errorText(skill string, f manifest.Finding) string {
	text := fmt.Sprintf("%s (hint: %s)", f.Message, f.Hint)
	if skill != "" {
		text = fmt.Sprintf("skill %q: %s", skill, text)
	}
	if f.Position.File != "" {
		text = fmt.Sprintf("%s: %s", f.Position, text)
	}
	return plain.Text(text)
}
