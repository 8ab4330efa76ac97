package stored

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWritersThatTakeTurnsLoseNothing(t *testing.T) {
	const writers = 16
	name := filepath.Join(t.TempDir(), "file")
	require.NoError(t, Replace(name, nil, 0o600))
	var writing sync.WaitGroup
	for range writers {
		writing.Go(func() {
			done, err := TakeTurn(name)
			if !assert.NoError(t, err) {
				return
			}
			defer done()
			data, err := os.ReadFile(name)
			assert.NoError(t, err)
			assert.NoError(t, Replace(name, append(data, 'x'), 0o644))
		})
	}
	writing.Wait()
	data, err := os.ReadFile(name)
	require.NoError(t, err)
	assert.Equal(t, strings.Repeat("x", writers), string(data))
}

func TestReplaceRefusesWhatIsNoFile(t *testing.T) {
	assert.ErrorContains(t, Replace(t.TempDir(), nil, 0o644), "not a regular file")
}
