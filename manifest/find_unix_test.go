//go:build unix

package manifest_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/spf13/afero"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/manifest"
)

func TestFindReportsWhatItCannotRead(t *testing.T) {
	root := layout{"a/x": "", "b/SKILL.md": "-> /dev/zero", "c": "-> c", "d/skill.json": "-> skill.json",
		"e/manifest.json": "-> ../pipe", "z/skill.json": native}.onDisk(t)
	require.NoError(t, syscall.Mkfifo("a/SKILL.md", 0o600))
	require.NoError(t, syscall.Mkfifo("pipe", 0o600))
	want := []string{"unreadable a/SKILL.md", "unreadable b/SKILL.md", "unreadable c", "unreadable d/skill.json",
		"unreadable e/manifest.json", "z/skill.json", "unreadable pipe"}
	assert.Equal(t, want, found(manifest.Find(afero.NewOsFs(), ".", "pipe")))
	assert.Equal(t, want, found(manifest.FindFS(os.DirFS(root), ".", "pipe")))

	_, err := manifest.Read(afero.NewOsFs(), "a")
	assert.EqualError(t, err, "open a/SKILL.md: is a named pipe, not a regular file")
}

// lockedFs refuses to open one path, as permissions would for anyone but root.
type lockedFs struct {
	afero.Fs
	locked string
}

func (l lockedFs) Open(name string) (afero.File, error) {
	if name == l.locked {
		return nil, fs.ErrPermission
	}
	return l.Fs.Open(name)
}

func TestFindGoesOnPastALockedFolder(t *testing.T) {
	layout{"a/skill.json": native, "b/skill.json": native}.onDisk(t)
	want := []string{"unreadable a", "b/skill.json"}
	assert.Equal(t, want, found(manifest.Find(lockedFs{afero.NewOsFs(), "a"})))
	if os.Geteuid() != 0 {
		require.NoError(t, os.Chmod("a", 0))
		assert.Equal(t, want, found(manifest.Find(afero.NewOsFs())))
		require.NoError(t, os.Chmod("a", 0o700))
	}
}

func TestDirIsWhereTheKernelFindsTheSkill(t *testing.T) {
	root := layout{"real/deep/x": "", "real/s/skill.json": native, "link": "-> real/deep", "alias": "-> real/s"}.onDisk(t)
	for path, want := range map[string]string{"link/../s": "real/s", "alias": "alias", "alias/skill.json": "alias"} {
		m, err := manifest.Read(afero.NewOsFs(), path)
		require.NoError(t, err)
		assert.Equal(t, filepath.Join(root, want), m.Dir, path)
	}
}

func TestTwoSpellingsOfSkillMD(t *testing.T) {
	_, err := manifest.ReadFS(layout{"s/SKILL.md": skillMD(""), "s/skill.md": skillMD("")}.inMemory(), "s")
	assert.ErrorContains(t, err, "s/skill.md:1:1: the folder has both SKILL.md and skill.md")
}
