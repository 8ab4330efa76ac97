package gitconfig

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var samples = []struct {
	name, text string
	settings   string // as git lists them, or "?" for a line that is not understood
}{
	{"plain", "\ufeff# c\n[Core]\r\n\tBare = false ; c\n\n[remote \"A b\"]\nurl=\"x # \\\"y\"", "core.bare=false\nremote.A b.url=x # \"y\n"},
	{"a setting beside its header", "[user]\n[core] pager = x\nname = y\n", "??"},
	{"a header in the old form", "[branch.a]\nremote = x\n", "??"},
	{"a joined line", "[user]\nname = a\\\nb\nemail = c\n", "??"},
	{"a header behind a comment's backslash", "[user]\n# c\\\n[core]\nname = x\n", "??"},
	{"an escape", "[user]\nname = a\\nb\n", "?"},
	{"an open quote", "[user]\nname = \"a\n", "?"},
	{"no section", "name = a\n", "?"},
}

func listed(text string) string {
	var list strings.Builder
	for _, line := range Parse(text) {
		if line.Kind == NotUnderstood {
			list.WriteString("?")
		}
		if line.Kind == Setting {
			list.WriteString(strings.Replace(line.Section+"."+line.Subsection+"."+line.Key, "..", ".", 1) + "=" + line.Value + "\n")
		}
	}
	return list.String()
}

func TestParse(t *testing.T) {
	for _, sample := range samples {
		t.Run(sample.name, func(t *testing.T) { assert.Equal(t, sample.settings, listed(sample.text)) })
	}
}

func TestGitReadsWhatIsUnderstoodAlike(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("this machine lacks git")
	}
	text := samples[0].text + "\n[user]\nname = " + Quote(`a\b"#`) + "\n"
	file := filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	output, err := exec.Command("git", "config", "--file", file, "--list").Output()
	require.NoError(t, err)
	assert.Equal(t, string(output), listed(text))
}

// What is kept of a file must read as it did in the file, or dropping a line could change another.
func FuzzParse(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var whole, understood strings.Builder
		for _, line := range Parse(text) {
			whole.WriteString(line.Text)
			if line.Kind != NotUnderstood {
				understood.WriteString(line.Text)
			}
		}
		require.Equal(t, text, whole.String())
		var before, after []Line
		for _, line := range Parse(text) {
			if line.Kind == Setting {
				before = append(before, line)
			}
		}
		for _, line := range Parse(understood.String()) {
			if line.Kind == Setting {
				after = append(after, line)
			}
		}
		require.Equal(t, before, after)
	})
}
