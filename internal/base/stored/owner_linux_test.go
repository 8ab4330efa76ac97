package stored

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// In a container, root often lacks some of its powers.
func TestAWeakRootStillReplacesAFile(t *testing.T) {
	for _, c := range []struct {
		name         string
		lacks, owner uint32
	}{
		{"it cannot give a file away", unix.CAP_CHOWN, 0},
		{"it cannot change another's file", unix.CAP_FOWNER, 1234},
	} {
		t.Run(c.name, func(t *testing.T) {
			name := filepath.Join(t.TempDir(), "file")
			require.NoError(t, Replace(name, []byte("old"), 0o640))
			if err := os.Chown(name, 1234, 5678); err != nil {
				t.Skipf("it takes root to give a file away: %v", err)
			}
			runtime.LockOSThread() // for good, so that the weakened thread ends with the test
			header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
			var powers [2]unix.CapUserData
			require.NoError(t, unix.Capget(&header, &powers[0]))
			powers[0].Effective &^= 1 << c.lacks
			require.NoError(t, unix.Capset(&header, &powers[0]))

			require.NoError(t, Replace(name, []byte("newer"), 0o600))
			var stat unix.Stat_t
			require.NoError(t, unix.Stat(name, &stat))
			assert.Equal(t, [3]uint32{c.owner, 0o640, 5}, [3]uint32{stat.Uid, stat.Mode & 0o777, uint32(stat.Size)})
		})
	}
}
