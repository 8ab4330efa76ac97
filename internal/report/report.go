// Package report holds the outcome of a check, and writes it in each format.
package report

import (
	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/manifest"
)

// Verdict is what became of one skill.
type Verdict string

// The verdicts.
const (
	Loaded     Verdict = "loaded"
	Rejected   Verdict = "rejected"
	Undeclared Verdict = "undeclared"
	Invalid    Verdict = "invalid"
)

// Mode says what spoke for the host.
type Mode string

// The modes.
const (
	Described Mode = "described" // its profile alone
	Live      Mode = "live"      // the real file system, but the profile's word for its points
	Probed    Mode = "probed"    // the real file system, and shipped points tried here
)

// Host is the host that skills were checked against.
type Host struct {
	Name string
	Rule enforce.Rule
	Mode Mode
}

// Skill is one skill's outcome.
type Skill struct {
	Path, Name   string
	Verdict      Verdict
	Capabilities []enforce.Capability
	Findings     []manifest.Finding
}

// Problem is a path that could not be checked.
type Problem struct {
	Path    string `json:"path,omitempty"`
	Message string `json:"message"`
}

// Summary counts skills by verdict.
type Summary struct {
	Loaded     int `json:"loaded"`
	Rejected   int `json:"rejected"`
	Undeclared int `json:"undeclared"`
	Invalid    int `json:"invalid"`
}

// Count adds one skill.
func (s *Summary) Count(verdict Verdict) {
	switch verdict {
	case Loaded:
		s.Loaded++
	case Rejected:
		s.Rejected++
	case Undeclared:
		s.Undeclared++
	case Invalid:
		s.Invalid++
	}
}

// Total is the number of skills.
func (s Summary) Total() int { return s.Loaded + s.Rejected + s.Undeclared + s.Invalid }

// Report is the outcome of a check.
type Report struct {
	Host    Host
	Summary Summary
	// Skills is sorted by path.
	Skills   []Skill
	Problems []Problem
}
