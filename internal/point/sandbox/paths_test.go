//go:build unix

package sandbox

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestResolve(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(dir+"/a/b", 0o755))
	for link, target := range map[string]string{"deep": "a/b", "absolute": dir + "/deep", "loop": "loop"} {
		require.NoError(t, os.Symlink(target, dir+"/"+link))
	}

	resolved, via, err := Resolve(dir + "//absolute/./..")
	require.NoError(t, err)
	assert.Equal(t, dir+"/a", resolved, "dot-dot applies after the link")
	assert.Equal(t, []Link{{Path: dir + "/absolute", Target: dir + "/deep"}, {Path: dir + "/deep", Target: "a/b"}, {Path: dir + "/a/b"}}, via)

	_, _, err = Resolve(dir + "/loop")
	assert.ErrorIs(t, err, syscall.ELOOP)
	_, _, err = Resolve(dir + "/deep/missing")
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestCheckPath(t *testing.T) {
	protected := []string{"/absent/skill/SKILL.md"}
	for _, test := range []struct {
		tier Tier
		path Path
		want string
	}{
		{Namespaces, Path{Path: "/dev/null", Access: Write}, ""},
		{Namespaces, Path{Path: "/dev/shm", Access: Write}, "overlaps /dev"},
		{Namespaces, Path{Path: "/sys/class", Access: Read}, "overlaps /sys"},
		{Namespaces, Path{Path: "/process", Access: Read}, ""},
		{Namespaces, Path{Path: "/absent/.cache", Access: Write}, ""},
		{Namespaces, Path{Path: "/absent/report.pdf", Access: Write | File}, ""},
		{Namespaces, Path{Path: "/absent/report.pdf", Access: Read}, ""},
		{Namespaces, Path{Path: "/absent", Access: Write}, ""},
		{Landlock, Path{Path: "/absent", Access: Write}, "cannot keep"},
		{Landlock, Path{Path: "/absent/skill/out", Access: Write}, ""},
	} {
		if err := test.tier.CheckPath(test.path, protected); test.want == "" {
			assert.NoError(t, err, test.path.Path)
		} else {
			assert.ErrorContains(t, err, test.want)
		}
	}
}
