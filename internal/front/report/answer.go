package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/review/result"
	"github.com/skillhold/skillhold/manifest"
)

// Answer is what a skill's grant said to one question.
type Answer struct {
	Skill          *result.Skill
	Kind, Argument string
	// Refused is set if the skill did not load, and Denied if its grant said no.
	Refused bool
	Denied  *enforce.DeniedError
}

// Allowed reports whether the answer is yes.
func (a Answer) Allowed() bool { return !a.Refused && a.Denied == nil }

func (a Answer) question() string {
	return manifest.Declaration{Kind: a.Kind, Selector: a.Argument}.String()
}

func (a Answer) whyRefused() string { return fmt.Sprintf("%s is %s", a.Skill.Path, a.Skill.Verdict) }

// WriteText writes the answer for a person.
func (a Answer) WriteText(w io.Writer, style Text) error {
	var text strings.Builder
	switch {
	case a.Refused:
		fmt.Fprintf(w, "no: %s\n\n", plain.Text(a.whyRefused()))
		return style.WriteSkill(w, a.Skill)
	case a.Denied != nil:
		fmt.Fprintf(&text, "no: %v\n", a.Denied)
		for _, capability := range a.Denied.Missing {
			fmt.Fprintf(&text, "  missing: %s\n", plain.Text(capability))
		}
	default:
		fmt.Fprintf(&text, "yes: %s is granted\n", plain.Text(a.question()))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// The fields are kept for good: add, and never rename or remove.
type jsonAnswer struct {
	Version    int            `json:"version"`
	Skill      string         `json:"skill"`
	Verdict    result.Verdict `json:"verdict"`
	Capability string         `json:"capability"`
	Kind       string         `json:"kind"`
	Argument   string         `json:"argument"`
	Allowed    bool           `json:"allowed"`
	Missing    []string       `json:"missing"`
	Reason     string         `json:"reason,omitempty"`
}

// WriteJSON writes the answer for a program.
func (a Answer) WriteJSON(w io.Writer) error {
	answer := jsonAnswer{
		Version: jsonVersion, Skill: a.Skill.Name, Verdict: a.Skill.Verdict,
		Capability: a.question(), Kind: a.Kind, Argument: a.Argument, Allowed: a.Allowed(),
	}
	if a.Denied != nil {
		answer.Missing, answer.Reason = a.Denied.Missing, a.Denied.Reason
	}
	if a.Refused {
		answer.Reason = a.whyRefused()
		for _, finding := range a.Skill.Findings {
			if finding.Severity == manifest.SeverityError {
				answer.Reason += "; " + finding.Message
			}
		}
	}
	return plain.WriteJSON(w, &answer)
}
