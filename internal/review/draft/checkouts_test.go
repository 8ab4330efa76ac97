package draft

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/read/script"
)

// checkouts returns the folder of public repositories that the figures in docs/draft.md are from.
func checkouts(tb testing.TB) string {
	dir := os.Getenv("SKILLHOLD_CHECKOUTS")
	if dir == "" {
		tb.Skip("set SKILLHOLD_CHECKOUTS to a folder of repositories with skills")
	}
	return dir
}

func TestAgainstCPython(t *testing.T) {
	output, err := exec.Command("python3", "-W", "ignore", "testdata/literals.py", checkouts(t)).Output()
	require.NoError(t, err)
	var files map[string][]script.Use
	require.NoError(t, json.Unmarshal(output, &files))

	total, found := map[string]int{}, map[string]int{}
	for name, literals := range files {
		data, err := os.ReadFile(name)
		require.NoError(t, err)
		ours := map[script.Use]bool{}
		for _, use := range script.Read(script.Python, script.SkillDir+"/"+filepath.Base(name), data).Uses {
			use.Name = path.Base(use.Name)
			ours[use] = true
		}
		for _, literal := range literals {
			total[literal.Kind]++
			if ours[literal] {
				found[literal.Kind]++
			} else {
				t.Logf("missed %s:%d: %s", name, literal.Line, literal.Name)
			}
		}
	}
	for _, kind := range []string{kinds.Env, kinds.Exec} {
		t.Logf("%s: %d of %d, in %d files", kind, found[kind], total[kind], len(files))
		require.Positive(t, total[kind])
		assert.GreaterOrEqual(t, float64(found[kind])/float64(total[kind]), 0.97, kind)
	}
}

func BenchmarkCheckouts(b *testing.B) {
	dirs, loader := strings.Split(checkouts(b), string(os.PathListSeparator)), newLoader(b, "")
	for b.Loop() {
		r, err := Search(context.Background(), loader, dirs, nil)
		require.NoError(b, err)
		b.ReportMetric(float64(len(r.Drafts)), "skills")
	}
}
