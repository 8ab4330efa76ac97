package draft

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/afero"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/review/survey"
	"github.com/skillhold/skillhold/manifest"
)

// newLoader returns the described host skillhold, with more lines of a profile.
func newLoader(tb testing.TB, more string) *survey.Loader {
	cfg, err := enforce.ParseProfile("host.yaml", []byte("version: 1\nextends: skillhold\n"+more))
	require.NoError(tb, err)
	host, err := enforce.NewHost(cfg)
	require.NoError(tb, err)
	return &survey.Loader{Host: host, Profile: cfg}
}

// inFolder makes a new working directory with files, given as names and texts in turn.
func inFolder(t *testing.T, files ...string) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	t.Chdir(dir)
	for i := 0; i < len(files); i += 2 {
		require.NoError(t, os.MkdirAll(filepath.Dir(files[i]), 0o755))
		require.NoError(t, os.WriteFile(files[i], []byte(files[i+1]), 0o755))
	}
}

func readManifest(t *testing.T, path string) *manifest.Manifest {
	m, err := manifest.Read(afero.NewOsFs(), path)
	require.NoError(t, err)
	return m
}
