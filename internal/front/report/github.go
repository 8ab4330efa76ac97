package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/review/result"
)

// WriteGitHub writes a workflow command for each finding, and then the summary.
func (c CI) WriteGitHub(w io.Writer, r *result.Report) error {
	out := bufio.NewWriter(w)
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	for a := range c.annotations(r) {
		// GitHub's last column is inside the span.
		fmt.Fprintf(out, "::%s file=%s,line=%d,col=%d,endColumn=%d,title=%s::%s\n", a.Severity, property.Replace(plain.Text(a.path)),
			a.line, a.column, max(a.endColumn-1, a.column), a.Code, commandData(a.text...))
	}
	for _, problem := range r.Problems {
		fmt.Fprintf(out, "::error title=skillhold::%s\n", commandData(problem.Message))
	}
	for _, stale := range r.Stale() {
		fmt.Fprintf(out, "::notice title=skillhold::%s\n", commandData(stale.String()))
	}
	fmt.Fprintf(out, "%s (%s)\n", r.Summary, plain.Text(r.Host.String()))
	for _, tally := range r.Tallies() {
		fmt.Fprintln(out, tally)
	}
	if r.Baseline != nil {
		fmt.Fprintln(out, plain.Text(r.Baseline.String()))
	}
	return out.Flush()
}

func commandData(lines ...string) string {
	return strings.NewReplacer("%", "%25", "\n", "%0A").Replace(plainLines(lines, "\n"))
}

func plainLines(lines []string, separator string) string {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = plain.Text(line)
	}
	return strings.Join(escaped, separator)
}
