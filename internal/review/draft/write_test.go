package draft

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/manifest"
)

var additions = []manifest.Declaration{{Kind: kinds.Exec, Selector: "jq", Optional: true}, {Kind: kinds.Read, Selector: "/a b"}}

// In an edit's text, what stands between « and » is to be inserted.
var edits = func() []struct{ name, file, text string } {
	const (
		entries = `?exec:run:jq "filesystem:read:/a b"`
		escaped = `?exec:run:jq \"filesystem:read:/a b\"`
		field   = `capabilities: "` + escaped + `"`
		first   = `{"capability": "exec:run:jq", "optional": true}`
		second  = `"filesystem:read:/a b"`
		items   = first + ", " + second
	)
	md := func(front string) string { return "---\nname: s # é\n" + front + "---\nBody\n---\n" }
	return []struct{ name, file, text string }{
		{"no metadata", "SKILL.md", md("description: |\n  a\n\n# end\n«metadata:\n  " + field + "\n»")},
		{"no frontmatter", "SKILL.md", "«---\nmetadata:\n  " + field + "\n---\n»# Title"},
		{"a byte-order mark", "SKILL.md", "\uFEFF" + md("«metadata:\n  "+field+"\n»")},
		{"repaired prose", "SKILL.md", md("description: Use: this\n«metadata:\n  " + field + "\n»")},
		{"empty metadata", "SKILL.md", md("metadata: # soon«\n  " + field + "»\nlicense: x\n")},
		{"other metadata", "SKILL.md", md("metadata:\n«    " + field + "\n»    author: x\n")},
		{"flow metadata", "SKILL.md", md(`metadata: {«"capabilities": "` + escaped + `", »"openclaw": {"é": 1}}` + "\n")},
		{"empty flow metadata", "SKILL.md", md(`metadata: {«"capabilities": "` + escaped + `"»}` + "\n")},
		{"no value", "SKILL.md", md("metadata:\n  capabilities:« \"" + escaped + "\"» # none\n")},
		{"a plain string", "SKILL.md", md("metadata:\n  capabilities: mail:read\n    llm:invoke« " + entries + "» # two\n")},
		{"an empty string", "SKILL.md", md("metadata:\n  capabilities: \"«" + escaped + "»\"\n")},
		{"single quotes", "SKILL.md", md("metadata:\n  capabilities: 'mail:read« " + entries + "»'\n")},
		{"a folded string", "SKILL.md", md("metadata:\n  capabilities: >- # mail:read\n    mail:read« " + entries + "»\n  x: y\n")},
		{"a list", "SKILL.md", md("metadata:\n  capabilities:\n  - mail:read # m«\n  - " + first + "\n  - " + second + "»\n")},
		{"a flow list", "SKILL.md", md("metadata:\n  capabilities: [mail:read«, " + items + "»]\n")},
		{"JSON", "skill.json", "{\n  «\"capabilities\": [" + items + "],\n  »\"name\": \"s\"\n}"},
		{"a JSON list", "skill.json", "{\"name\": \"s\", \"capabilities\": [\n\t\"mail:read\"«,\n\t" + first + ",\n\t" + second + "»\n]}"},
		{"an empty JSON list", "skill.jsonc", "// c\n{\"name\": \"s\", \"capabilities\": [«" + items + "»]}"},
		{"YAML", "skill.yaml", "name: s«\ncapabilities: [" + items + "]»"},
		{"a YAML object", "skill.yaml", "name: s\ncapabilities:\n  - capability: mail:read\n    reason: r«\n  - " + first + "\n  - " + second + "»\n"},
	}
}()

func beforeAndAfter(text string) (before, after string) {
	head, rest, _ := strings.Cut(text, "«")
	inserted, tail, _ := strings.Cut(rest, "»")
	return head + tail, head + inserted + tail
}

func TestWritingOnlyInserts(t *testing.T) {
	for _, edit := range edits {
		t.Run(edit.name, func(t *testing.T) {
			for _, newline := range []string{"\n", "\r\n"} {
				before, after := beforeAndAfter(strings.ReplaceAll(edit.text, "\n", newline))
				if !strings.Contains(before, newline) {
					after = strings.ReplaceAll(after, newline, "\n")
				}
				got, err := withDeclarations(edit.file, []byte(before), additions)
				require.NoError(t, err)
				assert.Equal(t, after, string(got))
			}
		})
	}
}

func TestAnUnsafeEditIsRefused(t *testing.T) {
	for _, c := range []struct{ name, text string }{
		{"an alias of the string", "---\nmetadata:\n  capabilities: &c mail:read\ndescription: *c\n---\n"},
		{"an alias of the map", "---\nx: &m\n  a: b\nmetadata: *m\n---\n"},
		{"metadata that is a string", "---\nmetadata: none\n---\n"},
		{"UTF-16", "\xff\xfe-\x00-\x00-\x00\n\x00-\x00-\x00-\x00\n\x00"},
	} {
		t.Run(c.name, func(t *testing.T) {
			inFolder(t, "s/SKILL.md", c.text)
			assert.ErrorContains(t, Write(readManifest(t, "s"), additions), "SKILL.md was not changed")
			now, err := os.ReadFile("s/SKILL.md")
			require.NoError(t, err)
			assert.Equal(t, c.text, string(now))
		})
	}
}

func TestAManifestOverTheLimitIsNotWritten(t *testing.T) {
	inFolder(t, "s/SKILL.md", skillFile("", ""))
	m := readManifest(t, "s")
	require.NoError(t, os.Truncate(m.Path, maxManifestBytes+1))
	assert.ErrorContains(t, Write(m, []manifest.Declaration{{Kind: "env:read", Selector: "TZ"}}), "over the limit of 16 MiB")
}

func TestALinkedManifestIsNotWritten(t *testing.T) {
	inFolder(t, "shared.md", "---\nname: s\n---\n", "s/other", "")
	if err := os.Symlink("../shared.md", "s/SKILL.md"); err != nil {
		t.Skip(err)
	}
	assert.ErrorContains(t, Write(readManifest(t, "s"), additions), "it is a link")
}

func FuzzWrite(f *testing.F) {
	for _, edit := range edits {
		before, _ := beforeAndAfter(edit.text)
		f.Add(edit.file, before)
	}
	f.Fuzz(func(t *testing.T, file, before string) {
		after, err := withDeclarations(file, []byte(before), additions)
		if err != nil {
			return
		}
		m, err := manifest.Parse(file, after)
		require.NoError(t, err)
		require.Subset(t, spellings(m.Capabilities), spellings(additions))
	})
}
