//go:build unix

package lockfile

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestScanFollowsLinksAndEnds(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"s/.git/hooks/h", "s/node_modules/m.js", "out/side", "file"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, nil, 0o600))
	}
	for name, target := range map[string]string{"s/self": ".", "s/out": "../out", "out/back": "../s", "s/file": "../file", "s/later": "../later"} {
		require.NoError(t, os.Symlink(target, name))
	}
	approved, err := Scan("s", "", "lock")
	require.NoError(t, err)
	assert.Equal(t, []string{".git/hooks/h", "file", "later", "node_modules/m.js", "out", "out/back", "out/side", "self"}, slices.Sorted(maps.Keys(approved)))

	require.NoError(t, os.Chmod("out/side", 0o664), "a umask is no change")
	require.NoError(t, os.WriteFile("file", []byte("new"), 0o600))
	require.NoError(t, os.WriteFile("later", nil, 0o600))
	require.NoError(t, os.Remove("s/.git/hooks/h"))
	now, err := Scan("s", "", "lock")
	require.NoError(t, err)
	assert.Equal(t, `".git/hooks/h" is gone, "file" has changed, "later" has changed`, Summary(Changes(approved, now)))
}

func TestScanRefusesWhatItCannotRecord(t *testing.T) {
	for _, c := range []struct {
		name, want string
		create     func(name string) error
	}{
		{"a pipe", "not a regular file", func(name string) error { return syscall.Mkfifo(name, 0o600) }},
		{"a link to a device", "not a regular file", func(name string) error { return os.Symlink("/dev/zero", name) }},
		{"a loop", "too many levels", func(name string) error { return os.Symlink(name, name) }},
		{"a huge file", "limit of 1 GiB", func(name string) error {
			require.NoError(t, os.WriteFile(name, nil, 0o600))
			return os.Truncate(name, maxContent+1) // sparse
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, c.create(filepath.Join(dir, "x")))
			_, err := Scan(dir, "", "lock")
			assert.ErrorContains(t, err, c.want)
		})
	}
}
