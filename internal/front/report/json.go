package report

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/review/result"
	"github.com/skillhold/skillhold/manifest"
)

// The fields of these types are kept for good: add, and never rename or remove.

const jsonVersion = 1

type jsonReport struct {
	Version  int              `json:"version"`
	Host     string           `json:"host"`
	Rule     enforce.Rule     `json:"rule"`
	Mode     result.Mode      `json:"mode"`
	Summary  result.Summary   `json:"summary"`
	Baseline *result.Baseline `json:"baseline,omitzero"`
	Skills   jsonSkills       `json:"skills"`
	// Components are counted apart, so that a program's counts of skills stay right.
	ComponentSummary result.Summary   `json:"component_summary"`
	Components       jsonSkills       `json:"components"`
	Excluded         *int             `json:"excluded,omitzero"`
	Problems         []result.Problem `json:"problems"`
}

type jsonSkill struct {
	Type         manifest.ComponentType `json:"type,omitempty"`
	Path         string                 `json:"path"`
	Name         string                 `json:"name"`
	Verdict      result.Verdict         `json:"verdict"`
	Capabilities []jsonCapability       `json:"capabilities"`
	Findings     []jsonFinding          `json:"findings"`
}

type jsonCapability struct {
	Capability string         `json:"capability"`
	Status     enforce.Status `json:"status"`
	Origin     enforce.Origin `json:"origin"`
	Optional   bool           `json:"optional"`
	Reason     string         `json:"reason,omitempty"`
	Point      string         `json:"point"`
	Boundary   string         `json:"boundary,omitempty"`
	Basis      string         `json:"basis,omitempty"`
	Resources  []string       `json:"resources"`
	Enforced   bool           `json:"enforced"`
	Canonical  bool           `json:"canonical"`
	Enumerable bool           `json:"enumerable"`
	Gap        bool           `json:"gap"`
	jsonPosition
}

type jsonFinding struct {
	Code       string            `json:"code"`
	Severity   manifest.Severity `json:"severity"`
	Capability string            `json:"capability,omitempty"`
	jsonPosition
	Message string `json:"message"`
	Hint    string `json:"hint"`
}

type jsonPosition struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitzero"`
	Column int    `json:"column,omitzero"`
}

// WriteJSON writes the report as one JSON document.
func WriteJSON(w io.Writer, r *result.Report) error {
	document := jsonReport{
		Version: jsonVersion, Host: r.Host.Name, Rule: r.Host.Rule, Mode: r.Host.Mode,
		Summary: r.Summary, Baseline: r.Baseline, Skills: r.Skills, Problems: r.Problems,
		ComponentSummary: r.ComponentSummary, Components: r.Components, Excluded: r.Excluded,
	}
	return plain.WriteJSON(w, &document)
}

// jsonSkills converts one skill at a time, so that a large report is never in
// memory twice.
type jsonSkills []result.Skill

func (skills jsonSkills) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if err := encoder.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	for i := range skills {
		if err := json.MarshalEncode(encoder, newJSONSkill(&skills[i])); err != nil {
			return err
		}
	}
	return encoder.WriteToken(jsontext.EndArray)
}

func newJSONSkill(s *result.Skill) *jsonSkill {
	skill := &jsonSkill{Type: s.Type, Path: s.Path, Name: s.Name, Verdict: s.Verdict}
	for i := range s.Capabilities {
		skill.Capabilities = append(skill.Capabilities, newJSONCapability(&s.Capabilities[i]))
	}
	skill.Findings = jsonFindings(s.Findings)
	return skill
}

func jsonFindings(findings []manifest.Finding) (converted []jsonFinding) {
	for _, f := range findings {
		converted = append(converted, jsonFinding{
			Code: f.Code, Severity: f.Severity, Capability: f.Capability, jsonPosition: jsonPosition(f.Position),
			Message: f.Message, Hint: f.Hint,
		})
	}
	return converted
}

func newJSONCapability(c *enforce.Capability) jsonCapability {
	capability := jsonCapability{
		Capability: c.String(), Status: c.Status, Origin: c.Origin, Optional: c.Optional, Reason: c.Reason,
		Point: c.Point, Boundary: string(c.Boundary), Resources: Resources(c),
		Enforced: c.Enforced, Canonical: c.Canonical, Enumerable: c.Enumerable, Gap: c.Gap,
		jsonPosition: jsonPosition(c.Position),
	}
	if c.Point != "" {
		capability.Basis = c.Basis.String()
	}
	return capability
}

// Resources returns the canonical spelling of a capability's resources.
func Resources(c *enforce.Capability) []string {
	resources := make([]string, len(c.Resources))
	for i, resource := range c.Resources {
		resources[i] = resource.String()
	}
	return resources
}
