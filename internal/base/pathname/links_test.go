package pathname

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/skillhold/skillhold/internal/testkit/seeded"
)

func linkableDir(t *testing.T) string {
	if runtime.GOOS == "windows" {
		t.Skip("Windows applies .. to the text of a path")
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	return dir
}

// The other walkers left are the kernel's and the standard library's.
func TestFollowEndsWhereTheKernelDoes(t *testing.T) {
	top := linkableDir(t)
	names := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "x", "y", "x", "y", "..", "."}), 1, 3)
	seeded.Check(t, 60, func(t *rapid.T) {
		root, err := os.MkdirTemp(top, "")
		require.NoError(t, err)
		root += "/1/2/3" // so that .. stays in the test's folder
		require.NoError(t, os.MkdirAll(root+"/a/b", 0o755))
		for _, link := range []string{"/x", "/y", "/a/x", "/a/b/y"} {
			start := rapid.SampledFrom([]string{"", root + "/"}).Draw(t, "start")
			require.NoError(t, os.Symlink(start+strings.Join(names.Draw(t, link), "/"), root+link))
		}
		for range 10 {
			name := root + "/" + strings.Join(names.Draw(t, "name"), "/")
			end, _, err := Follow(name)
			opened, kernelErr := os.Stat(name)
			if kernelErr != nil {
				require.True(t, err != nil || IsMissing(kernelErr), "%s: the kernel says %v", name, kernelErr)
				continue
			}
			require.NoError(t, err)
			found, err := os.Lstat(end)
			require.NoError(t, err)
			require.True(t, os.SameFile(opened, found), "%s ends at %s", name, end)
			evaluated, err := filepath.EvalSymlinks(name)
			require.NoError(t, err)
			require.Equal(t, evaluated, end)
		}
	})
}

func TestTheLimitOnLinksIsTheKernels(t *testing.T) {
	root := linkableDir(t)
	require.NoError(t, os.Mkdir(root+"/0", 0o755))
	for i := 1; i <= MaxLinks+1; i++ {
		require.NoError(t, os.Symlink(fmt.Sprint(i-1), fmt.Sprint(root, "/", i)))
	}
	for links, want := range map[int]error{MaxLinks: nil, MaxLinks + 1: syscall.ELOOP} {
		name := fmt.Sprint(root, "/", links)
		_, _, err := Follow(name)
		assert.ErrorIs(t, err, want)
		if _, err := os.Stat(name); runtime.GOOS == "linux" {
			assert.ErrorIs(t, err, want)
		}
	}
}

func TestWalkOverAnyReader(t *testing.T) {
	links := map[string]string{"a/up": "..", "a/out": "../..", "dangling": "gone/new"}
	for _, c := range []struct{ name, end string }{
		{"a/up/a/./b", "a/b"}, {"a/out/x", "../x"}, {"dangling/f", "gone/new/f"}, {"gone/../a/up", "."},
	} {
		t.Run(c.name, func(t *testing.T) {
			end, _, err := Walk(c.name, func(entry string) (string, error) {
				if Within(entry, "gone") {
					return "", ErrAbsent
				}
				return links[entry], nil
			})
			require.NoError(t, err)
			assert.Equal(t, c.end, end)
		})
	}
}

func TestRealKeepsWhatIsMissing(t *testing.T) {
	dir := linkableDir(t)
	require.NoError(t, os.Symlink(".", dir+"/here"))
	for _, name := range []string{"missing", "missing/", "here/missing//", "here/missing/."} {
		assert.Equal(t, dir+"/missing", Real(dir+"/"+name), name)
	}
}
