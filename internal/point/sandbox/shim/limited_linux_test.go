//go:build linux && (amd64 || arm64)

package shim

import (
	"os"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func startLimited(t *testing.T, args ...string) (pid int, err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	null, err := os.Open(os.DevNull)
	require.NoError(t, err)
	defer null.Close()
	fd := int(null.Fd())
	pid, pidfd, err := forkLimited(&Plan{Program: args[0], Args: args}, []int{fd, fd, fd}, []bound{{resource: unix.RLIMIT_CORE}})
	if err == nil {
		_ = unix.Close(pidfd)
	}
	return pid, err
}

func TestALimitedCommandCanBeCancelledAtOnce(t *testing.T) {
	for range 20 {
		pid, err := startLimited(t, "/bin/sleep", "60")
		require.NoError(t, err)
		assert.NoError(t, unix.Kill(-pid, unix.SIGKILL))
		_ = unix.Kill(pid, unix.SIGKILL)
		_, _ = unix.Wait4(pid, nil, 0, nil)
	}
}

func TestALimitedCommandThatCannotStartSaysWhy(t *testing.T) {
	_, err := startLimited(t, t.TempDir()+"/missing")
	assert.ErrorIs(t, err, unix.ENOENT)
}
