package files

import (
	"io"
	"io/fs"
	"os"
	"reflect"
	"testing"
	"testing/fstest"
	"time"

	"github.com/spf13/afero"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDirFS(t *testing.T) {
	tr := newTree(t, "p/in/a", "p/in/sub/b", "p/in/sub/deep/c", "p/in/empty/", "p/in/link -> sub/b", "p/in/across -> ../other/d", "p/other/d", "p/secret")
	for _, grant := range [][]string{{"read:$T/p/in", "read:$T/p/other"}, {"write:$T/p"}} {
		assert.NoError(t, fstest.TestFS(tr.fs(grant...).DirFS(tr.at("p/in")), "a", "sub/b", "sub/deep/c", "empty", "link", "across"))
	}

	above := tr.fs("read:$T/p/in").DirFS(tr.at("p"))
	data, err := fs.ReadFile(above, "in/link")
	require.NoError(t, err)
	assert.Equal(t, "p/in/sub/b", string(data))
	for _, name := range []string{".", "secret", "in/across"} {
		_, err := above.Open(name)
		assertDenied(t, err, name)
		assert.ErrorContains(t, err, "open "+name+": ")
	}
	_, err = above.Open("in/../secret")
	assert.ErrorIs(t, err, fs.ErrInvalid)
}

func TestReadOnlyFileGivesNothingMore(t *testing.T) {
	tr := newTree(t, "file")
	before := tr.snapshot("")
	f, err := tr.fs("read:$T").Open(tr.at("file"))
	require.NoError(t, err)

	_, err = f.Write([]byte("x"))
	assert.Error(t, err)
	_, err = f.WriteAt([]byte("x"), 0)
	assert.Error(t, err)
	_, err = f.WriteString("x")
	assert.Error(t, err)
	assert.Error(t, f.Truncate(0))
	assert.Equal(t, before, tr.snapshot(""))

	for method := range reflect.TypeOf(f).Methods() {
		_, promised := reflect.TypeFor[afero.File]().MethodByName(method.Name)
		assert.True(t, promised || method.Name == "ReadDir", "a type assertion would reach %s", method.Name)
	}
}

func TestWritingAFile(t *testing.T) {
	tr := newTree(t, "file")
	fsys := tr.fs("write:$T")
	name := tr.at("file")

	require.NoError(t, afero.WriteFile(fsys, name, []byte("ab"), 0o644))
	f, err := fsys.OpenFile(name, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o644)
	require.NoError(t, err)
	_, err = f.WriteString("cd")
	require.NoError(t, err)
	require.NoError(t, f.Sync())
	_, err = f.Seek(1, io.SeekStart)
	require.NoError(t, err)
	rest, err := io.ReadAll(f)
	require.NoError(t, closing(f, err))
	assert.Equal(t, "bcd", string(rest))
	assert.Equal(t, name, f.Name())

	first, second := time.Unix(1e9, 5000), time.Unix(15e8, 0)
	require.NoError(t, fsys.Chtimes(name, first, first))
	require.NoError(t, fsys.Chtimes(name, second, time.Time{}))
	info, err := os.Stat(name)
	require.NoError(t, err)
	assert.True(t, first.Equal(info.ModTime()), info.ModTime())
}
