package report

import (
	"io"

	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/review/result"
	"github.com/skillhold/skillhold/manifest"
)

type gitlabIssue struct {
	Description string `json:"description"`
	CheckName   string `json:"check_name"`
	Fingerprint string `json:"fingerprint"`
	Severity    string `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

// WriteGitLab writes a Code Quality report, which has room for findings alone.
func (c CI) WriteGitLab(w io.Writer, r *result.Report) error {
	var issues []gitlabIssue
	for a := range c.annotations(r) {
		issue := gitlabIssue{Description: plainLines(a.text, "; "), CheckName: a.Code, Fingerprint: a.fingerprint, Severity: "minor"}
		if a.Severity == manifest.SeverityError {
			issue.Severity = "major"
		}
		issue.Location.Path, issue.Location.Lines.Begin = a.path, a.line
		issues = append(issues, issue)
	}
	return plain.WriteJSON(w, &issues)
}
