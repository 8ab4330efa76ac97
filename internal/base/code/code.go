// Package code names the findings that skillhold reports. The names are
// stable: baselines and code-scanning alerts are keyed on them.
package code

// Errors that make a manifest invalid.
const (
	InvalidManifest     = "invalid-manifest"
	MalformedCapability = "malformed-capability"
	LimitExceeded       = "limit-exceeded"
)

// Errors that refuse a load, in the order in which they apply.
const (
	MalformedSelector    = "malformed-selector"
	NoEnforcementPoint   = "no-enforcement-point"
	UnresolvableSelector = "unresolvable-selector"
	Forbidden            = "forbidden"
	Undeclared           = "undeclared"
	NotApproved          = "not-approved"
	Changed              = "changed"
)

// Warnings.
const (
	AdmittedWithGap   = "admitted-with-gap"
	OptionalDenied    = "optional-denied"
	Portability       = "portability"
	Repaired          = "repaired"
	RunsAnything      = "runs-anything"
	SelfWritable      = "self-writable"
	UndeclaredUse     = "undeclared-use"
	UnknownKey        = "unknown-key"
	UnknownTool       = "unknown-tool"
	UnreadDeclaration = "unread-declaration"
)
