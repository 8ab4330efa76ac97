//go:build linux && (amd64 || arm64)

package sandbox_test

import (
	"bytes"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
)

func TestAHandlerAnswersWhatTheTierDoesNotDeny(t *testing.T) {
	sandboxtest.Program(t, "unshare")
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		target := filepath.Join(sandboxtest.TempDir(t), "target")
		require.NoError(t, os.WriteFile(target, []byte("from the host\n"), 0o600))
		var output bytes.Buffer
		spec := shell(t, tier, `dd iflag=noatime status=none if=/answered; cat "$0" 2>/dev/null || echo no file; unshare -U true 2>&1`)
		spec.Args, spec.Stdout = append(spec.Args, target), &output
		process, err := sandbox.StartRedirecting(t.Context(), spec, "/answered", target)
		require.NoError(t, err)
		assert.Equal(t, exit{Code: 1}, wait(process))
		assert.Equal(t, "from the host\nno file\nunshare: unshare failed: Operation not permitted\n", output.String())
	})
}

func TestAHandlerWithoutAListenerFailsTheStart(t *testing.T) {
	sandboxtest.Require(t, sandbox.Landlock)
	sandboxtest.Isolated(t, func() {
		sandboxtest.TakeListener(t)
		_, err := sandbox.StartRedirecting(t.Context(), shell(t, sandbox.Landlock, "true"), "", "")
		assert.ErrorContains(t, err, "one seccomp listener")
		_, err = run(t.Context(), shell(t, sandbox.Landlock, "true"))
		assert.NoError(t, err)
	})
}

func TestAListenerClosesInAHostThatIgnoresSignals(t *testing.T) {
	sandboxtest.Require(t, sandbox.Landlock)
	sandboxtest.Isolated(t, func() {
		signal.Ignore(syscall.SIGURG)
		closeListenerMidway(t, sandbox.Landlock)
	})
}

func TestAListenerClosesInAHostThatWasStartedWithSignalsBlocked(t *testing.T) {
	sandboxtest.Require(t, sandbox.Landlock)
	if sandboxtest.IsRerun(t) {
		closeListenerMidway(t, sandbox.Landlock)
		return
	}
	runtime.LockOSThread() // and the thread ends with the test
	var blocked unix.Sigset_t
	blocked.Val[0] = 1 << (unix.SIGURG - 1)
	require.NoError(t, unix.PthreadSigmask(unix.SIG_BLOCK, &blocked, nil))
	host := sandboxtest.Rerun(t)
	host.Env = append(host.Env, "GODEBUG=asyncpreemptoff=1") // or else Go lifts the block
	output, err := host.CombinedOutput()
	assert.NoError(t, err, "%s", output)
}

func TestADeadWatcherLetsNothingThrough(t *testing.T) { sandboxtest.EachTier(t, closeListenerMidway) }

func closeListenerMidway(t *testing.T, tier sandbox.Tier) {
	dir := sandboxtest.TempDir(t)
	input, feed, err := os.Pipe()
	require.NoError(t, err)
	defer input.Close()
	spec := shell(t, tier, "echo >"+dir+"/before; echo ready; read -r line; echo >"+dir+"/after", sandbox.Path{Path: dir, Access: sandbox.Write})
	spec.Stdin, spec.Watch = input, func(sandbox.Attempt) {}
	process, err := startUntilReady(t.Context(), spec)
	require.NoError(t, err)
	process.CloseListener()
	require.NoError(t, feed.Close())
	assert.Error(t, wait(process))
	assert.FileExists(t, dir+"/before")
	assert.NoFileExists(t, dir+"/after")
}
