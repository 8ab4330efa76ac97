//go:build linux && (amd64 || arm64)

package sandboxtest

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/point/sandbox/shim"
)

// TakeListener uses up the one seccomp listener of this process and of all
// that it starts, for good, as WSL2 does. See [Isolated].
func TakeListener(t testing.TB) {
	t.Helper()
	const allowAll = "\x06\x00\x00\x00\x00\x00\xff\x7f"
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	require.NoError(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	require.NoError(t, shim.InstallFilter(allowAll, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_TSYNC|unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH))
}
