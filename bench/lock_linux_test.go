package bench

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkLock checks a skill of 10 MB in 100 files against its lock, beside sha256sum with the same files.
func BenchmarkLock(b *testing.B) {
	skillhold, dir := build(b, "..", "./cmd/skillhold"), b.TempDir()
	require.NoError(b, os.Mkdir(filepath.Join(dir, "s"), 0o700))
	require.NoError(b, os.WriteFile(filepath.Join(dir, "s/SKILL.md"), []byte("---\nname: s\ndescription: Has data.\n---\n"), 0o600))
	content := make([]byte, 100_000)
	for i := range 100 {
		_, _ = rand.Read(content)
		require.NoError(b, os.WriteFile(filepath.Join(dir, "s", fmt.Sprint("data", i)), content, 0o600))
	}
	for _, args := range [][]string{{skillhold, "approve", "--yes", "s"}, {"sh", "-c", "sha256sum s/* >sums"}} {
		(&process{dir: dir, args: args}).entrant(b, args[0]).run()
	}
	locked := process{dir: dir, args: []string{skillhold, "check", "--lock", "skillhold.lock", "s"}}
	peer := process{dir: dir, args: []string{"sha256sum", "--check", "sums"}}
	race(b, 1, time.Millisecond, locked.entrant(b, "skillhold"), peer.entrant(b, "sha256sum"))
}

// BenchmarkManyLocked checks skills against a lock that has approved half of them, and approves that half again.
func BenchmarkManyLocked(b *testing.B) {
	skillhold := build(b, "..", "./cmd/skillhold")
	for _, skills := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(skills), func(b *testing.B) {
			dir := b.TempDir()
			for i := range skills {
				name := fmt.Sprint("s", i)
				folder := filepath.Join(dir, []string{"approved", "new"}[i%2], name)
				require.NoError(b, os.MkdirAll(folder, 0o700))
				require.NoError(b, os.WriteFile(filepath.Join(folder, "SKILL.md"), []byte("---\nname: "+name+"\ndescription: Is small.\n---\n"), 0o600))
			}
			approve := (&process{dir: dir, args: []string{skillhold, "approve", "--yes", "approved"}}).entrant(b, "approve")
			approve.run()
			locked := process{dir: dir, args: []string{skillhold, "check", "--lock", "skillhold.lock", "."}, status: 1}
			race(b, 1, time.Millisecond, locked.entrant(b, "check"), approve)
		})
	}
}
