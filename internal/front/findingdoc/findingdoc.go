// Package findingdoc reads docs/findings.md, the one source of what the command
// and its SARIF say about each code.
package findingdoc

import (
	_ "embed" // for the page
	"slices"
	"strings"

	"github.com/skillhold/skillhold/manifest"
)

// Only a public package could embed a file of docs/ where it lies.
//
//go:generate cp ../../../docs/findings.md findings.generated.md
//go:embed findings.generated.md
var page string

// Doc is one code's section.
type Doc struct {
	Code     string
	Severity manifest.Severity
	// Markdown has three paragraphs: what the finding means, why, and the fix.
	Markdown string
}

// All returns the sections, in the page's order.
func All() []Doc {
	var all []Doc
	for _, group := range strings.Split(strings.ReplaceAll(page, "\r\n", "\n"), "\n## ")[1:] {
		severity := manifest.SeverityWarning
		if strings.HasPrefix(group, "Errors") {
			severity = manifest.SeverityError
		}
		for _, section := range strings.Split(group, "\n### ")[1:] {
			code, body, _ := strings.Cut(section, "\n")
			all = append(all, Doc{Code: code, Severity: severity, Markdown: strings.TrimSpace(body)})
		}
	}
	return all
}

// Codes returns every code.
func Codes() []string {
	var codes []string
	for _, doc := range All() {
		codes = append(codes, doc.Code)
	}
	return codes
}

// Find returns a code's section.
func Find(code string) (Doc, bool) {
	all := All()
	if i := slices.IndexFunc(all, func(d Doc) bool { return d.Code == code }); i >= 0 {
		return all[i], true
	}
	return Doc{}, false
}

// Paragraphs returns the section as plain text, with a line for each paragraph.
func (d Doc) Paragraphs() []string {
	paragraphs := strings.Split(strings.NewReplacer("**Why.**", "Why:", "**Fix.**", "Fix:").Replace(d.Markdown), "\n\n")
	for i, paragraph := range paragraphs {
		paragraphs[i] = strings.ReplaceAll(paragraph, "\n", " ")
	}
	return paragraphs
}

// Summary says in one sentence what the finding means.
func (d Doc) Summary() string { return d.Paragraphs()[0] }

// Description is the summary, and why the finding matters.
func (d Doc) Description() string {
	return d.Summary() + strings.TrimPrefix(d.Paragraphs()[1], "Why:")
}
