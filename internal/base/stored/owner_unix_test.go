//go:build unix

package stored

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRootLeavesAFileToItsOwner(t *testing.T) {
	name := filepath.Join(t.TempDir(), "file")
	require.NoError(t, Replace(name, []byte("old"), 0o640))
	if err := os.Chown(name, 1234, 5678); err != nil {
		t.Skipf("it takes root to give a file away: %v", err)
	}
	require.NoError(t, Replace(name, []byte("new"), 0o600))
	var stat syscall.Stat_t
	require.NoError(t, syscall.Stat(name, &stat))
	assert.Equal(t, [3]int{1234, 5678, 0o640}, [3]int{int(stat.Uid), int(stat.Gid), int(stat.Mode & 0o777)})
}
