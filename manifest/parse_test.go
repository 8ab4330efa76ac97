package manifest_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/manifest"
)

// skillMD returns a SKILL.md for the folder s, with fields from line 4 on.
func skillMD(fields string) string {
	return "---\nname: s\ndescription: Does a thing.\n" + fields + "\n---\n# Use\n"
}

func inUTF16(text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		data = binary.LittleEndian.AppendUint16(data, unit)
	}
	return string(data)
}

// declared lists a manifest's capabilities, with "?" after an optional one.
func declared(m *manifest.Manifest) []string {
	var list []string
	for _, d := range m.Capabilities {
		text := d.String()
		if d.Optional {
			text += "?"
		}
		list = append(list, text)
	}
	return list
}

func codes(findings []manifest.Finding) string {
	var list []string
	for _, f := range findings {
		list = append(list, fmt.Sprintf("%s@%d:%d", f.Code, f.Position.Line, f.Position.Column))
	}
	return strings.Join(list, " ")
}

func mustParse(t *testing.T, name, text string) *manifest.Manifest {
	t.Helper()
	m, err := manifest.Parse(name, []byte(text))
	require.NoError(t, err)
	return m
}

func invalid(t *testing.T, err error) *manifest.InvalidError {
	t.Helper()
	refusal, ok := errors.AsType[*manifest.InvalidError](err)
	require.True(t, ok, "want an InvalidError, got %v", err)
	return refusal
}

// refused checks the first error that a file gives, as "code@line:column".
func refused(t *testing.T, name, text, want, says string) {
	t.Helper()
	m, err := manifest.Parse(name, []byte(text))
	assert.Nil(t, m)
	for _, f := range invalid(t, err).Findings {
		if f.Severity == manifest.SeverityError {
			assert.Equal(t, want, codes([]manifest.Finding{f}))
			assert.Contains(t, f.Message+" "+f.Hint, says)
			assert.NotEmpty(t, f.Hint)
			return
		}
	}
	t.Error("no finding is an error")
}

func TestParseCapability(t *testing.T) {
	for text, want := range map[string]string{
		"mail:read":                       "mail:read",
		" Mail : READ ":                   "mail:read",
		"ENV:read: Tz ":                   "env:read:Tz",
		"network:connect:https://h:8443/": "network:connect:https://h:8443/",
		"Tool:Call:Bash":                  "shell:run:*",
		"tool:call:bash":                  "tool:call:bash",
		"filesystem:read:/srv/Café 語":     "filesystem:read:/srv/Café 語",
	} {
		d, err := manifest.ParseCapability(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, d.String())
	}
	for text, says := range map[string]string{
		"":                                 "is empty",
		"mail":                             "has no action",
		"mail: :x":                         "has no action",
		":read":                            "has no domain",
		"env:read: ":                       "empty selector",
		"env:read:A\nB":                    "U+000A",
		"env:read:\u202eA":                 "bidirectional",
		"en\x1bv:read":                     "U+001B",
		"env:read:\xff":                    "not UTF-8",
		"a:b:" + strings.Repeat("x", 4097): "4,096 bytes",
	} {
		d, err := manifest.ParseCapability(text)
		assert.ErrorContains(t, err, says)
		assert.Zero(t, d)
	}
}

func TestLimits(t *testing.T) {
	numbered := func(format, separator string, n int) string {
		parts := make([]string, n)
		for i := range parts {
			parts[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(parts, separator)
	}
	for _, c := range []struct {
		name, file string
		limit      int
		text       func(n int) string
	}{
		{"capabilities", "skill.json", 10_000, func(n int) string {
			return `{"name": "s", "capabilities": [` + numbered(`"env:read:V%d"`, ",", n) + `, "env:read:V0"]}`
		}},
		{"capabilities of two fields", "SKILL.md", 10_000, func(n int) string {
			return skillMD("hooks: {a: b}\nallowed-tools: " + numbered("T%d", " ", n-1))
		}},
		{"selector", "SKILL.md", 4096, func(n int) string { return skillMD("allowed-tools: Bash(" + strings.Repeat("x", n) + ")") }},
		{"frontmatter", "SKILL.md", 1 << 20, func(n int) string { return "---\na: " + strings.Repeat("x", n-4) + "\n---\n" }},
		{"native file", "skill.yaml", 1 << 20, func(n int) string { return "name: s" + strings.Repeat("\n", n-7) }},
		{"depth", "SKILL.md", 64, func(n int) string { return skillMD("a: " + strings.Repeat("[", n-1) + strings.Repeat("]", n-1)) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			mustParse(t, c.file, c.text(c.limit))
			_, err := manifest.Parse(c.file, []byte(c.text(c.limit+1)))
			findings := invalid(t, err).Findings
			require.Len(t, findings, 1)
			assert.Equal(t, "limit-exceeded", findings[0].Code)
		})
	}
}

func TestFindingsAreBounded(t *testing.T) {
	_, err := manifest.Parse("s/SKILL.md", []byte(skillMD("allowed-tools: "+strings.Repeat(") ", 500))))
	findings := invalid(t, err).Findings
	require.Len(t, findings, 100)
	assert.Contains(t, findings[99].Message, "further errors are not shown")
}

func TestParseKeepsNoReferenceToItsInput(t *testing.T) {
	data := []byte(skillMD("allowed-tools: Read"))
	m, err := manifest.Parse("s/SKILL.md", data)
	require.NoError(t, err)
	clear(data)
	mustParse(t, "t/SKILL.md", "---\nname: t\nallowed-tools: Grep\n---")
	assert.Equal(t, "s", m.Name)
	assert.Equal(t, []string{"tool:call:Read"}, declared(m))
}

func TestPositionString(t *testing.T) {
	assert.Empty(t, manifest.Position{}.String())
	assert.Equal(t, "a", manifest.Position{File: "a"}.String())
	assert.Equal(t, "a:3", manifest.Position{File: "a", Line: 3}.String())
	assert.Equal(t, "3:7", manifest.Position{Line: 3, Column: 7}.String())
}
