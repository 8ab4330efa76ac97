package protect

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each name was link-free when a search found it, and a running skill has since put a link on its way.
func TestNoLinkSteersTheHost(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(dir+"/kept/closed", 0o700))
	require.NoError(t, os.Chmod(dir+"/kept/closed", 0o500))
	require.NoError(t, os.WriteFile(dir+"/kept/file", []byte("secret"), 0o600))
	require.NoError(t, os.Symlink("kept", dir+"/swapped"))
	w := &Watch{trees: []string{dir}, originals: map[string]*original{}}
	defer w.Close()

	for _, test := range []struct {
		folder  string
		reached bool
	}{{"swapped", false}, {"kept", true}} {
		t.Run(test.folder, func(t *testing.T) {
			folder := dir + "/" + test.folder
			_, remembered := w.remember(folder + "/file").content()
			assert.Equal(t, test.reached, remembered)
			_, _, err := read(folder+"/file", 100)
			assert.Equal(t, test.reached, err == nil)
			assert.Equal(t, test.reached, w.openUp(folder+"/closed"))
			moved, _ := w.moveAside(folder+"/file", "appeared")
			assert.Equal(t, test.reached, moved)
		})
	}
	_, err = os.Lstat(dir + "/kept/file")
	assert.ErrorIs(t, err, fs.ErrNotExist)
}
