package selector

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestADeepGlobLooksAtEachEntryOnce(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.MkdirAll(dir+"/a/b", 0o755))
	for _, name := range []string{"1.log", "a/2.txt", "a/b/3.log"} {
		require.NoError(t, os.WriteFile(dir+"/"+name, nil, 0o644))
	}
	search := globSearch{resolver: &Resolver{Live: true}}
	require.NoError(t, search.descend(filepath.ToSlash(dir), []pathPart{{"**", true}, {"*.log", true}}))
	assert.Len(t, search.found, 2)
	const entries, listings = 5, 3
	assert.Equal(t, entries+listings, search.seen)
}
