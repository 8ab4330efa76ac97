package mask

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestAMemorySeesEachChange(t *testing.T) {
	defer func(clock time.Duration) { coarsestClock = clock }(coarsestClock)
	coarsestClock = 20 * time.Millisecond
	root := tempRoot(t)
	set := New([]string{root + "/**/.env"})
	memory := NewMemory(root, set)
	require.NoError(t, os.MkdirAll(root+"/a/b", 0o755))
	before, err := os.Stat(root + "/a/b")
	require.NoError(t, err)
	for _, step := range []struct {
		change func() error
		want   string
	}{
		{func() error { return os.Symlink("x", root+"/a/.env") }, "/a/.env"},
		{func() error {
			return errors.Join(os.Rename(root+"/a/.env", root+"/a/b/.env"), os.Chtimes(root+"/a/b", before.ModTime(), before.ModTime()))
		}, "/a/b/.env"},
		{func() error { return os.Rename(root+"/a/b", root+"/c") }, "/c/.env"},
	} {
		require.NoError(t, step.change())
		for range 3 { // at once, when the folders have settled, and from memory
			found, err := memory.Find(root, set)
			require.NoError(t, err)
			assert.Equal(t, []Match{{Path: root + step.want, Type: fs.ModeSymlink}}, found)
			time.Sleep(2 * coarsestClock)
		}
		assert.Equal(t, stampOf(path.Dir(root+step.want)), memory.listings[path.Dir(root+step.want)].stamp)
	}
}

func TestAMemoryLeavesOutOnlyTheFilesThatNoSetCovers(t *testing.T) {
	root := tempRoot(t)
	keys, notes := New([]string{root + "/**/*.key", "!" + root + "/**/open.key"}), New([]string{root + "/open.key", root + "/all"})
	require.NoError(t, errors.Join(os.Mkdir(root+"/all", 0o755), os.Symlink("x", root+"/link")))
	for _, name := range []string{"a.key", "open.key", "plain", "all/plain"} {
		require.NoError(t, os.WriteFile(root+"/"+name, nil, 0o600))
	}
	memory := NewMemory(root, Union(notes, keys, keys))
	entries, err := memory.List(root)
	require.NoError(t, err)
	assert.ElementsMatch(t, []Entry{{"a.key", 0}, {"open.key", 0}, {"all", fs.ModeDir}, {"link", fs.ModeSymlink}}, entries)
	entries, err = memory.List(root + "/all")
	require.NoError(t, err)
	assert.Equal(t, []Entry{{"plain", 0}}, entries)
}

// To move a folder leaves the times of those inside it as they are.
func TestAMemoryKeepsNoListingOfAFolderThatCameAndWent(t *testing.T) {
	defer func(clock time.Duration) { coarsestClock = clock }(coarsestClock)
	coarsestClock = 0
	root := tempRoot(t)
	set := New([]string{root + "/**/.env"})
	require.NoError(t, errors.Join(os.MkdirAll(root+"/p/sub", 0o755), os.MkdirAll(root+"/q/sub", 0o755), os.Symlink("x", root+"/p/sub/.env")))
	for range 300 {
		memory, done := NewMemory(root, set), make(chan struct{})
		go func() {
			defer close(done)
			for range 20 {
				assert.NoError(t, unix.Renameat2(unix.AT_FDCWD, root+"/p", unix.AT_FDCWD, root+"/q", unix.RENAME_EXCHANGE))
			}
		}()
		for isAtRest := false; !isAtRest; {
			select {
			case <-done:
				isAtRest = true
			default:
				_, _ = memory.List(root + "/p/sub")
			}
		}
		entries, err := memory.List(root + "/p/sub")
		require.NoError(t, err)
		require.Equal(t, []Entry{{".env", fs.ModeSymlink}}, entries)
	}
}
