package main

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/point/sandbox/sandboxtest"
)

func transcript(t *testing.T) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, run(t.Context(), nil, &out))
	return out.String()
}

// assertFileTools checks what needs no sandbox.
func assertFileTools(t *testing.T, got string) {
	t.Helper()
	for _, pattern := range []string{
		`(?s)Left out:.*"auto-format": capability "hook:run" has no enforcement point`,
		`> read_file docs/style.md\n  error: .* is not granted`,
		`> read_file docs/style.md\n  Use short sentences`,
		`> write_file errors.log\n  error: .*filesystem:write is granted only for ".*/out"`,
		`> read_file ../private.txt\n  error: .* is not granted`,
		`> read_file out/notes.md\n  Most errors are timeouts`,
	} {
		assert.Regexp(t, pattern, got)
	}
	assert.NotContains(t, got, "door code")
}

func TestScriptsFileTools(t *testing.T) { assertFileTools(t, transcript(t)) }

func TestScriptsShellTool(t *testing.T) {
	sandboxtest.Require(t, sandbox.Namespaces)
	got := transcript(t)
	for _, pattern := range []string{
		`> shell sort errors.log \| uniq -c\n  error: .*each command in it must be granted`,
		`> shell sort errors.log \| uniq -c\n +1 refused\n +2 timeout\n`,
		`> shell sort ../private.txt\n  sort: .*private.txt.*\n  error: exit status`,
		`> load_skill release-notes\n  error: .*never grants filesystem:read and network:connect together`,
	} {
		assert.Regexp(t, pattern, got)
	}
}

func begin(t *testing.T, skills fs.FS, change func(*enforce.Config)) *conversation {
	t.Helper()
	profile, err := readProfile(profileYAML)
	require.NoError(t, err)
	change(&profile)
	h, err := newHost(t.Context(), profile, skills)
	require.NoError(t, err)
	project, err := copyDemo(t.TempDir())
	require.NoError(t, err)
	c, err := h.begin(t.Context(), project)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.end()) })
	return c
}

func TestFailedActivationChangesNothing(t *testing.T) {
	c := begin(t, skills, func(profile *enforce.Config) {
		profile.Skills["count-repeats"] = []string{"hook:run"}
	})
	_, err := c.loadSkill("house-style")
	require.NoError(t, err)
	grant := c.grant

	_, err = c.loadSkill("count-repeats")
	assert.ErrorContains(t, err, "not on offer", "the operator's entry cannot be enforced")

	other := begin(t, skills, func(*enforce.Config) {})
	assert.ErrorContains(t, c.setActive(c.grant, other.offered["notes"].grant), "another host's")

	require.NoError(t, os.Symlink("docs", filepath.Join(c.project, "out")))
	_, err = c.loadSkill("notes")
	assert.ErrorContains(t, err, "a link made since the load")

	assert.Same(t, grant, c.grant)
	_, err = c.readFile("errors.log")
	assert.ErrorIs(t, err, fs.ErrPermission)
	text, err := c.readFile("docs/style.md")
	require.NoError(t, err)
	assert.Contains(t, text, "short sentences")
}

func TestOneBadSkillHidesNoOther(t *testing.T) {
	file := func(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }
	c := begin(t, fstest.MapFS{
		"a/SKILL.md": file("---\nname: [\n"),
		"b/SKILL.md": file("---\nname: same\n---\nFirst."),
		"c/SKILL.md": file("---\nname: same\nallowed-tools: Write\n---\nSecond."),
	}, func(*enforce.Config) {})

	require.Len(t, c.leftOut, 2)
	assert.ErrorContains(t, c.leftOut[0], "a/SKILL.md")
	assert.ErrorContains(t, c.leftOut[1], "the same name")
	text, err := c.dispatch(t.Context(), call{Tool: "load_skill", Name: "same"})
	require.NoError(t, err)
	assert.Equal(t, "First.", text)
	_, err = c.dispatch(t.Context(), call{Tool: "web_search"})
	assert.ErrorContains(t, err, `"tool:call:web_search" is not granted`)
}

func TestLongAnswerIsCut(t *testing.T) {
	c := begin(t, skills, func(*enforce.Config) {})
	_, err := c.loadSkill("notes")
	require.NoError(t, err)
	_, err = c.writeFile("out/long", strings.Repeat("x", maxAnswer+1))
	require.NoError(t, err)
	text, err := c.readFile("out/long")
	assert.ErrorContains(t, err, "was cut")
	assert.Len(t, text, maxAnswer)
}

func TestBadScript(t *testing.T) {
	name := filepath.Join(t.TempDir(), "script")
	for _, line := range []string{`read_file`, `{}`, `{"tool": "shell", "cmd": "ls"}`, `{"tool": "a"} {"tool": "b"}`} {
		require.NoError(t, os.WriteFile(name, []byte("\n"+line), 0o644))
		assert.ErrorContains(t, run(t.Context(), []string{name}, io.Discard), name+":2: ", line)
	}
}
