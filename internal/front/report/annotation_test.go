package report

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/internal/review/result"
	"github.com/skillhold/skillhold/manifest"
)

func TestSpans(t *testing.T) {
	for marked, isEntry := range map[string]bool{
		`allowed-tools: Read «Bash(git log, x:*)», Grep`: true,
		`allowed-tools: "語 «Bash»"`:                      true,
		`allowed-tools: [Read, «Bash»]`:                  true,
		`["a", «"shell:run:echo \"x\""», "b"]`:           true,
		`  - «shell:run:ls * x» `:                        true,
		`«hooks»:`:                                       true,
		`«allowed_tools»: Read`:                          false,
		`name: «My result.Skill»`:                        false,
		`name: «"unclosed»`:                              false,
		`name:«»`:                                        false,
	} {
		before, rest, _ := strings.Cut(marked, "«")
		span, after, _ := strings.Cut(rest, "»")
		assert.Equal(t, utf8.RuneCountInString(span), spanLength(before, span+after, isEntry), marked)
	}
}

func TestMarkdownFitsAJobSummaryAndKeepsErrors(t *testing.T) {
	warning := manifest.Finding{Code: "portability", Severity: manifest.SeverityWarning, Message: strings.Repeat("x", 10_000)}
	r := &result.Report{}
	for range 100 {
		r.Skills = append(r.Skills, result.Skill{Path: "a", Findings: []manifest.Finding{warning}})
	}
	r.Skills = append(r.Skills, result.Skill{Path: "z", Findings: []manifest.Finding{{Code: "forbidden", Severity: manifest.SeverityError}}})
	var out strings.Builder
	require.NoError(t, CI{Top: t.TempDir()}.WriteMarkdown(&out, r))
	assert.Less(t, out.Len(), 512<<10)
	assert.Regexp(t, "(?s)`forbidden`.*Cut short: \\d+ lines more", out.String())
}
