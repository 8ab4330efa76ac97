package enforcetest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/manifest"
)

// refusal is one that took place.
type refusal struct {
	Refusal
	text string
}

// refusalsIn takes a load's error apart, and returns it if any part is no refusal.
func refusalsIn(err error) ([]refusal, error) {
	var found []refusal
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			more, err := refusalsIn(part)
			if err != nil {
				return nil, err
			}
			found = append(found, more...)
		}
		return found, nil
	}
	if e, ok := errors.AsType[*enforce.UnverifiableCapabilityError](err); ok {
		return []refusal{{Refusal{e.Capability, e.Code}, e.Error()}}, nil
	}
	if e, ok := errors.AsType[*enforce.ForbiddenError](err); ok {
		return []refusal{{Refusal{e.Capability, e.Code}, e.Error()}}, nil
	}
	if e, ok := errors.AsType[*manifest.InvalidError](err); ok {
		for _, f := range e.Findings {
			if f.Severity == manifest.SeverityError {
				alone := manifest.InvalidError{Path: e.Path, Name: e.Name, Findings: []manifest.Finding{f}}
				found = append(found, refusal{Refusal{f.Capability, f.Code}, alone.Error()})
			}
		}
		return found, nil
	}
	return nil, err
}

func compareRefusals(expected []Refusal, actual []refusal, grant *enforce.Grant) []string {
	var failures []string
	for _, want := range expected {
		if !slices.ContainsFunc(actual, want.matches) {
			failures = append(failures, fmt.Sprintf("want %s, but %s", want.describe(), whyNotRefused(want, actual, grant)))
		}
	}
	for _, got := range actual {
		if !slices.ContainsFunc(expected, func(want Refusal) bool { return want.matches(got) }) {
			failures = append(failures, fmt.Sprintf("unexpected refusal [%s]: %s", got.Code, got.text))
		}
	}
	return failures
}

func (r Refusal) matches(got refusal) bool {
	return (r.Capability == "" || r.names(got.Capability)) && (r.Code == "" || r.Code == got.Code)
}

// names reports whether r is about capability, however r spells it.
func (r Refusal) names(capability string) bool {
	if declaration, err := manifest.ParseCapability(r.Capability); err == nil {
		return declaration.String() == capability
	}
	return r.Capability != "" && r.Capability == capability
}

func (r Refusal) describe() string {
	switch {
	case r.Capability == "":
		return "a refusal as " + r.Code
	case r.Code == "":
		return fmt.Sprintf("%q refused", r.Capability)
	}
	return fmt.Sprintf("%q refused as %s", r.Capability, r.Code)
}

func whyNotRefused(want Refusal, actual []refusal, grant *enforce.Grant) string {
	for _, got := range actual {
		if want.names(got.Capability) {
			return "it is refused as " + got.Code
		}
	}
	if len(actual) > 0 {
		return "the skills are refused only for other reasons"
	}
	for _, c := range grant.Capabilities() {
		switch {
		case !want.names(c.String()):
		case c.Status == enforce.Denied:
			return "it is optional, so the skills load without it: list a request for it under Deny"
		default:
			return "the skills load, with " + provenance(c)
		}
	}
	if want.Capability != "" {
		return "the skills load, and nothing declares it"
	}
	return "the skills load"
}
