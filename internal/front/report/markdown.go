package report

import (
	"bytes"
	"fmt"
	"io"

	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/review/result"
	"github.com/skillhold/skillhold/manifest"
)

// markdownBudget fits a check and a diff in one job summary, which GitHub drops
// whole if it is over 1 MiB.
const markdownBudget = 448 << 10

// markdownLines is a document that leaves out, and counts, the lines that would
// make it too long for a job summary.
type markdownLines struct {
	text    bytes.Buffer
	leftOut int
}

// Addf adds a line. Its arguments must be escaped already.
func (m *markdownLines) Addf(format string, args ...any) {
	if m.text.Len() > markdownBudget {
		m.leftOut++
		return
	}
	fmt.Fprintf(&m.text, format+"\n", args...)
}

// Write writes the document.
func (m *markdownLines) Write(w io.Writer) error {
	if m.leftOut > 0 {
		fmt.Fprintf(&m.text, "\n**Cut short: %s more.** The text and JSON formats have everything.\n", plain.Plural(m.leftOut, "line"))
	}
	_, err := m.text.WriteTo(w)
	return err
}

// WriteMarkdown writes a job summary, with the errors first.
func (c CI) WriteMarkdown(w io.Writer, r *result.Report) error {
	var out markdownLines
	out.Addf("## skillhold check\n\n**%s** (%s)\n", r.Summary, plain.Markdown(r.Host.String()))
	for _, tally := range r.Tallies() {
		out.Addf("%s\n", tally)
	}
	if r.Baseline != nil {
		out.Addf("Note: %s.\n", plain.Markdown(r.Baseline.String()))
	}
	for _, problem := range r.Problems {
		out.Addf("**Not checked:** %s\n", plain.Markdown(problem.Message))
	}
	for _, section := range []struct {
		severity manifest.Severity
		title    string
	}{{manifest.SeverityError, "Errors"}, {manifest.SeverityWarning, "Warnings"}} {
		if !r.Has(section.severity) {
			continue
		}
		out.Addf("### %s\n\n| Place | Code | Finding |\n|---|---|---|", section.title)
		for a := range c.annotations(r) {
			if a.Severity != section.severity {
				continue
			}
			text := plain.Markdown(a.text[0])
			for _, line := range a.text[1:] {
				text += "<br>" + plain.Markdown(line)
			}
			out.Addf("| %s | `%s` | %s |", plain.MarkdownCode(fmt.Sprintf("%s:%d", a.path, a.line)), a.Code, text)
		}
		out.Addf("")
	}
	for _, stale := range r.Stale() {
		out.Addf("- %s", plain.Markdown(stale.String()))
	}
	return out.Write(w)
}
