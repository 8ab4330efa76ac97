//go:build unix

package recap

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/journal"
)

// run makes changes as a skill's.
type run struct {
	*journal.Journal
	t              *testing.T
	state, project string
}

func begin(t *testing.T, before map[string]string) *run {
	r := &run{t: t, state: t.TempDir(), project: pathname.Real(t.TempDir())}
	for name, text := range before {
		r.write(name, text)
	}
	r.Journal = journal.New(journal.Options{State: r.state, Project: r.project, By: "tidy"})
	t.Cleanup(func() { _ = r.Close() })
	return r
}

func (r *run) write(name, text string) {
	at := r.project
	for part := range strings.SplitSeq(name, "/") {
		_ = r.Make(journal.ByPath(at), func() error { return os.Mkdir(at, 0o755) }) // most exist
		at += "/" + part
	}
	require.NoError(r.t, r.Write(journal.ByPath(at), func() error { return os.WriteFile(at, []byte(text), 0o644) }))
}

func (r *run) hold(name, text string) {
	_, err := r.Hold(journal.Held{Path: r.project + "/" + name, Why: "an agent's", Mode: 0o644}, strings.NewReader(text))
	require.NoError(r.t, err)
}

func (r *run) send(message string) string {
	reply, ok := Typed(r.state, r.project, strings.Fields(message))
	require.True(r.t, ok)
	return reply
}

func (r *run) text(name string) string {
	text, _ := os.ReadFile(filepath.Join(r.project, name))
	return string(text)
}

func afterTitle(text string) string {
	_, rest, _ := strings.Cut(text, "\n")
	return rest
}

func TestLargeFoldersAreFoldedAndHideNothingNotable(t *testing.T) {
	t.Parallel()
	r := begin(t, map[string]string{"src/main.go": "", "src/gen/keep": "", ".git/HEAD": ""})
	for i := range 30 {
		for _, folder := range []string{"node_modules/dep", "src/gen", ".git/objects"} {
			r.write(fmt.Sprint(folder, "/", i), "x")
		}
	}
	for _, name := range []string{"src/main.go", "node_modules/.bin/lint", ".git/info/exclude", "ci/Jenkinsfile", "evil\x1b[2J\n"} {
		r.write(name, "x")
	}
	r.hold("CLAUDE.md", "x")
	require.NoError(t, r.Close())
	assert.Equal(t, `  made     evil\x1b[2J\n
  in       .git/: 31 made
  in       node_modules/: 31 made
  changed  src/main.go
  in       src/gen/: 30 made
Look at these, since tools or CI may act on them:
  made     .git/info/exclude
  made     ci/Jenkinsfile
  made     node_modules/.bin/lint
Held back, since it would act with nobody starting it:
  CLAUDE.md (an agent's)
To see the difference and let it land: skillhold keep CLAUDE.md`, afterTitle(r.send("changes")))
	assert.Equal(t, 30, strings.Count(r.send("changes src/gen"), "  made     src/gen/"))

	var out strings.Builder
	require.NoError(t, Desk{State: r.state, Dir: r.project, Out: &out}.Changes(View{JSON: true}))
	var report struct {
		Runs []struct {
			Changes  []struct{ Path string }
			HeldBack []struct{ Path string } `json:"held_back"`
		}
	}
	require.NoError(t, json.Unmarshal([]byte(out.String()), &report))
	assert.Len(t, report.Runs[0].Changes, 101)
	assert.Equal(t, r.project+"/CLAUDE.md", report.Runs[0].HeldBack[0].Path)
}

func TestWhatABuildLeavesIsNotNotable(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]bool{
		"target/debug/.fingerprint/dep-1a2b/lib-dep.json": false, "target/debug/.cargo-lock": false, "target/.rustc_info.json": false,
		"target/debug/.fingerprint/.envrc": true, ".cargo/config.toml": true, ".pytest_cache/.gitignore": false, "src/.gitignore": true,
		".git/worktrees/w/logs/HEAD": false, ".git/worktrees/w/gitdir": true, ".git/info/refs": false, ".git/info/attributes": true,
	} {
		assert.Equal(t, want, isNotable(name), name)
	}
}

func TestASummaryNamesWhatIsLostFirst(t *testing.T) {
	t.Parallel()
	r := begin(t, map[string]string{"work.txt": "a day"})
	for i := range 15 {
		r.write(fmt.Sprint("a", i), "x")
	}
	require.NoError(t, r.Remove(journal.ByPath(r.project+"/work.txt"), func() error { return os.Remove(r.project + "/work.txt") }))
	report, err := r.Report()
	require.NoError(t, err)
	lines := strings.Split(strings.TrimSpace(Summary(report, r.project)), "\n")
	assert.Contains(t, lines[0], "15 made, 1 removed")
	assert.Equal(t, []string{"  removed  work.txt", "  and 10 more"}, []string{lines[1], lines[len(lines)-1]})
	assert.Empty(t, Summary(&journal.Report{}, r.project))
}

func TestASecondBuildDoesNotHideAnEdit(t *testing.T) {
	t.Parallel()
	files := map[string]string{"work.rs": "old"}
	for i := range 10 {
		files[fmt.Sprintf("target/debug/%d/lib.o", i)] = "old"
	}
	r := begin(t, files)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		r.write(name, "newer")
	}
	report, err := r.Report()
	require.NoError(t, err)
	lines := strings.Split(strings.TrimSpace(Summary(report, r.project)), "\n")
	assert.Equal(t, []string{"  changed  work.rs", "  in       target/: 10 changed"}, lines[1:])
}

func TestADiffIsInertText(t *testing.T) {
	t.Parallel()
	r := begin(t, map[string]string{"a": "one\n\ttwo\n", "image": "\x00"})
	r.write("a", "one\n\t\x1b[8mhidden\r\n")
	r.write("image", "\x00\x01")
	require.NoError(t, r.Close())
	assert.Contains(t, r.send("changes --diff"), `--- a
+++ a
@@ -1,2 +1,2 @@
 one
-	two
+	\x1b[8mhidden\r
image is not compared: it is not text`)
}

func TestKeepAndUndoDoNothingWithoutAYes(t *testing.T) {
	t.Parallel()
	r := begin(t, map[string]string{"a": "before", "AGENTS.md": "old\n"})
	r.write("a", "after")
	r.hold("AGENTS.md", "new\x00\n")
	r.hold(".envrc", "other\n")
	require.NoError(t, r.Close())

	assert.Contains(t, r.send("keep AGENTS.md"), "-old\n+new\\x00\nnothing has been done yet")
	assert.Contains(t, r.send("keep --yes AGENTS.md missing"), "holds nothing back at missing")
	assert.Contains(t, r.send("undo"), "nothing has been done yet")
	assert.Equal(t, []string{"after", "old\n"}, []string{r.text("a"), r.text("AGENTS.md")})

	assert.Contains(t, r.send("keep AGENTS.md --yes"), "Kept 1 change.")
	assert.Equal(t, []string{"new\x00\n", ""}, []string{r.text("AGENTS.md"), r.text(".envrc")})
	assert.Contains(t, r.send("undo -y"), "Put back 2 paths.")
	assert.Equal(t, []string{"before", "old\n"}, []string{r.text("a"), r.text("AGENTS.md")})

	// The undo is the latest run now, and keep still finds the one that holds the path.
	assert.Contains(t, r.send("keep --yes .envrc"), "Kept 1 change.")
	assert.Contains(t, r.send("changes --list"), "The undo of run "+r.ID())
}

func TestAProjectWithoutRuns(t *testing.T) {
	t.Parallel()
	r := begin(t, nil)
	assert.Contains(t, r.send("changes"), "No skill has changed anything")
	assert.Equal(t, journal.ErrNoRun.Error(), r.send("undo --yes"))
	_, ok := Typed(r.state, r.project, []string{"status"})
	assert.False(t, ok)
}
