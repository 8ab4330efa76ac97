package bench

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A file with a size is padded to it with a hole, which takes no disk.
func BenchmarkCheckAtLimits(b *testing.B) {
	skillhold := build(b, "..", "./cmd/skillhold")
	const huge = 4 << 30
	for _, c := range []struct {
		name, file, text string
		size             int64
		status           int
	}{
		{"4GiB-manifest", "skill.json", `{"name": "s", "description": "`, huge, 1},
		{"endless-frontmatter", "SKILL.md", "---\nname: s\n" + strings.Repeat("# more\n", 1<<18), huge, 1},
		{"200000-brackets", "skill.yaml", "name: s\ncapabilities: " + strings.Repeat("[", 200_000), 0, 1},
		{"10001-capabilities", "skill.json", string(manifestJSON(b, numbered(10_001, "env:read:V%d"))), 0, 1},
		{"10000-capabilities", "skill.json", string(manifestJSON(b, numbered(10_000, "env:read:V%d"))), 0, 0},
		{"4GiB-body", "SKILL.md", "---\nname: s\ndescription: d\nallowed-tools: Read\n---\n", huge, 0},
	} {
		b.Run(c.name, func(b *testing.B) {
			check := process{dir: b.TempDir(), args: []string{skillhold, "check"}, status: c.status}
			file := filepath.Join(check.dir, c.file)
			require.NoError(b, os.WriteFile(file, []byte(c.text), 0o644))
			require.NoError(b, os.Truncate(file, max(c.size, int64(len(c.text)))))
			race(b, 1, time.Millisecond, check.entrant(b, "check"))
			b.ReportMetric(float64(check.peakKiB)/1024, "MiB")
		})
	}
}
