package findingdoc

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/manifest"
)

func TestThePageIsTheManuals(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/findings.md")
	require.NoError(t, err)
	assert.Equal(t, string(manual), page, "run go generate ./internal/front/findingdoc")
}

func TestEveryCodeIsDocumented(t *testing.T) {
	source, err := os.ReadFile("../../base/code/code.go")
	require.NoError(t, err)
	want, got := map[string]manifest.Severity{}, map[string]manifest.Severity{}
	severity := manifest.SeverityError
	for _, match := range regexp.MustCompile(`// Warnings|= "(.+)"`).FindAllStringSubmatch(string(source), -1) {
		if match[1] == "" {
			severity = manifest.SeverityWarning
		} else {
			want[match[1]] = severity
		}
	}
	for _, doc := range All() {
		got[doc.Code] = doc.Severity
		assert.Regexp(t, `(?s)^[^\n]+\.\n\n\*\*Why\.\*\* .+\n\n\*\*Fix\.\*\* .+$`, doc.Markdown, doc.Code)
		assert.LessOrEqual(t, len(doc.Description()), 1000, "GitHub's limit, for %s", doc.Code)
	}
	assert.Equal(t, want, got)
}
