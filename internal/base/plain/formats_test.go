package plain_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/testkit/seeded"
)

func TestTextBreaksCommands(t *testing.T) {
	for text, want := range map[string]string{
		"::error::x":           `\x3a:error::x`,
		" \u00a0::stop::":      " \u00a0" + `\x3a:stop::`,
		"a ###[error]x ##vso[": `a ##\x23[error]x #\x23vso[`,
		"#\ufe0f#[":            `#\ufe0f#[`,
		"[::1]:443 ## x":       "[::1]:443 ## x",
	} {
		assert.Equal(t, want, plain.Text(text))
	}
}

func TestMarkdown(t *testing.T) {
	for text, want := range map[string]string{
		"<img src=x>&amp;":         "&lt;img src=x&gt;&amp;amp;",
		"![a](https://b.test) `c`": "!\\[a\\](https\\://b.test) \\`c\\`",
		`a\|b` + "\n":              `a\\\|b\\n`,
		"WWW.b.test @all #1 $x$":   `WWW\.b.test @&#8203;all \#1 \$x\$`,
	} {
		assert.Equal(t, want, plain.Markdown(text))
	}
}

func TestJSONIsInertAndLosesNothing(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"#", "[", "vso[", "::", "\n", "\x1b", "\x7f", "\u009b", "\u202e", "\U000e0041", `\`, `"`, "é", strings.Repeat("語", 700)})
	seeded.Check(t, 200, func(t *rapid.T) {
		texts := rapid.SliceOf(rapid.Map(rapid.SliceOf(pieces), func(p []string) string { return strings.Join(p, "") })).Draw(t, "texts")
		var out bytes.Buffer
		require.NoError(t, plain.WriteJSON(&out, &texts))
		for line := range strings.SplitSeq(out.String(), "\n") {
			require.Equal(t, plain.Text(line), line)
		}
		var decoded []string
		require.NoError(t, json.Unmarshal(out.Bytes(), &decoded))
		require.Equal(t, append([]string{}, texts...), decoded)
	})
}
