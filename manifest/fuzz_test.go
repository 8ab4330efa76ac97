package manifest_test

import (
	"bytes"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"github.com/skillhold/skillhold/manifest"
)

// checkOutcome holds for whatever is parsed.
func checkOutcome(t *testing.T, m *manifest.Manifest, err error) {
	t.Helper()
	var findings []manifest.Finding
	if err != nil {
		require.Nil(t, m)
		findings = invalid(t, err).Findings
		require.NotEmpty(t, findings)
	} else {
		findings = m.Warnings
		for _, d := range m.Capabilities {
			again, err := manifest.ParseCapability(d.String())
			require.NoError(t, err)
			assert.Equal(t, d.String(), again.String())
			assert.Positive(t, min(d.Position.Line, d.Position.Column))
		}
	}
	for _, f := range findings {
		assert.Positive(t, min(f.Position.Line, f.Position.Column), f)
		assert.False(t, strings.ContainsFunc(f.Message+f.Hint+f.Capability, func(r rune) bool {
			return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
		}), "%q", f)
	}
}

func FuzzFrontmatter(f *testing.F) {
	f.Add([]byte(skillMD("allowed-tools: Read Bash(git:*)\nhooks: {Stop: [x]}")))
	f.Add([]byte(inUTF16("\r\n---\r\nmetadata:\r\n  capabilities: 'a:b \"c:d:e f\"'\r\n---")))
	f.Add([]byte(skillMD("a: &a {requires: {env: [A], anyBins: b}, primaryEnv: C}\nmetadata:\n  openclaw: {<<: *a}\n  gaia: {permissions: [mcp:connect:s]}")))
	f.Add([]byte("---\rdescription: caf\xe9: [x]\rcapabilities:\r- capability: a:b\r  optional: true\r---\r"))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := manifest.Parse("s/SKILL.md", data)
		checkOutcome(t, m, err)
		// Reading only the file's head, cut anywhere, changes nothing.
		cut := iotest.HalfReader(bytes.NewReader(data))
		streamed, streamErr := readStream("s/SKILL.md", cut)
		assert.Equal(t, m, streamed)
		assert.Equal(t, err, streamErr)
	})
}

func FuzzNative(f *testing.F) {
	f.Add([]byte(inbox))
	f.Add([]byte("name: s\nentrypoint: a/b\ncapabilities:\n- &a {capability: a:b, optional: true}\n- <<: *a\n  reason: x\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		asJSON, err := manifest.Parse("skill.json", data)
		checkOutcome(t, asJSON, err)
		asYAML, err := manifest.Parse("skill.yaml", data)
		checkOutcome(t, asYAML, err)
	})
}

// FuzzRepair checks that a file with repaired prose declares what it would with
// harmless prose.
func FuzzRepair(f *testing.F) {
	f.Add("allowed-tools: Read\n", "Use when: asked", "metadata:\n  capabilities: a:b\n")
	f.Add("", "[a] [b]\n  more: caf\xe9", "allowed-tools:\n- Bash(a)\n")
	f.Add("allowed-tools: 'Read\n", "a: b", "'\nargument-hint: [a] b\n")
	f.Fuzz(func(t *testing.T, before, prose, after string) {
		prose = strings.NewReplacer("\n", "\n ", "\r", "").Replace(prose)
		file := func(prose string) string { return before + "\ndescription: " + prose + "\n" + after + "\n" }
		m, err := manifest.Parse("s/SKILL.md", []byte("---\n"+file(prose)+"---\n"))
		checkOutcome(t, m, err)
		if err != nil || !strings.Contains(codes(m.Warnings), "repaired") {
			return
		}
		var tree yaml.Node
		if yaml.Unmarshal([]byte(strings.ToValidUTF8(file(prose), "?")), &tree) == nil || yaml.Unmarshal([]byte(file("harmless")), &tree) != nil ||
			strings.Contains(before+after, "---") || strings.ContainsAny(before+after, "\r\u0085\u2028\u2029") {
			return // the prose was not the one fault, or the library splits the lines another way
		}
		clean, err := manifest.Parse("s/SKILL.md", []byte("---\n"+file("harmless")+"---\n"))
		require.NoError(t, err)
		assert.Equal(t, declared(clean), declared(m))
		assert.Equal(t, clean.Declared, m.Declared)
		assert.Equal(t, clean.Entrypoint, m.Entrypoint)
	})
}

// FuzzToolList checks that each entry of a string is found where it is said to
// be, and means alone what it meant in the string.
func FuzzToolList(f *testing.F) {
	f.Add("Read, Bash(git:*) Edit(./out/**)\tWebFetch(domain:a.b) mcp__s Agent(a, (b))")
	f.Add("x\vEdit(./out/**)\tWebFetch(domain:a.b)")
	f.Add(`é Bash(echo "${CLAUDE_SKILL_DIR}") Read(/x) Write(~)`)
	f.Fuzz(func(t *testing.T, tools string) {
		line := "allowed-tools: " + strconv.Quote(strings.ToValidUTF8(tools, "?"))
		m, err := manifest.Parse("s/SKILL.md", []byte(skillMD(line)))
		checkOutcome(t, m, err)
		if err != nil {
			return
		}
		for _, d := range m.Capabilities {
			rest := string([]rune(line)[d.Position.Column-1:])
			alone, err := manifest.Parse("s/SKILL.md", []byte(skillMD(`allowed-tools: "`+rest)))
			if err != nil {
				// Claude Code parts no tools at a tab, so what ended an unknown name may now be a tool to it.
				require.ErrorContains(t, err, "Claude Code would grant")
				continue
			}
			assert.Equal(t, d.String(), declared(alone)[0])
		}
	})
}
