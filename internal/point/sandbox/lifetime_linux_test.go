//go:build linux && (amd64 || arm64)

package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
)

const patience = time.Minute

var killed = exit{Code: -1, Signal: syscall.SIGKILL}

// newMarker returns a number of seconds by which a test finds its own sleep processes.
func newMarker() string { return fmt.Sprintf("600.%d", rand.Uint32()) }

// daemon leaves behind an orphan in its own session, and folders that are hard to remove.
func daemon(marker string) string {
	return `mkdir "$HOME/a" && (umask 477; mkdir "$HOME/a/b" && : >"$HOME/a/b/c"); (setsid sleep ` + marker + ` >/dev/null 2>&1 &); `
}

func TestTheTreeAlwaysEnds(t *testing.T) {
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		for name, end := range map[string]func(*sandbox.Process, context.CancelFunc){
			"exit":   func(p *sandbox.Process, _ context.CancelFunc) { _ = p.Signal(syscall.SIGUSR1) },
			"kill":   func(p *sandbox.Process, _ context.CancelFunc) { _ = p.Signal(syscall.SIGKILL) },
			"cancel": func(_ *sandbox.Process, cancel context.CancelFunc) { cancel() },
			"cancel while stopped": func(p *sandbox.Process, cancel context.CancelFunc) {
				_ = p.Signal(syscall.SIGSTOP)
				cancel()
			},
		} {
			marker := newMarker()
			ctx, cancel := context.WithCancel(t.Context())
			spec := shell(t, tier, daemon(marker)+"trap 'exit 0' USR1; sleep "+marker+" & echo; wait")
			process, err := startUntilReady(ctx, spec)
			require.NoError(t, err)
			require.Eventually(t, func() bool { return len(sandboxtest.Find(t, marker)) == 2 }, patience, time.Millisecond)

			end(process, cancel)
			err = wait(process)
			if name == "exit" {
				assert.NoError(t, err)
			} else {
				assert.Equal(t, killed, err, name)
			}
			assert.Empty(t, sandboxtest.Find(t, marker), name)
			assertEmpty(t, spec.TempRoot)
			cancel()
		}
	})
}

func TestTheTreeEndsWithItsHost(t *testing.T) {
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		if sandboxtest.IsRerun(t) {
			marker := os.Getenv("MARKER")
			_, err := run(t.Context(), shell(t, tier, daemon(marker)+"sleep "+marker))
			t.Fatal("the host was to be killed, but the skill ended:", err)
		}
		marker, temp := newMarker(), t.TempDir()
		host := sandboxtest.Rerun(t)
		host.Env = append(host.Env, "MARKER="+marker, "TMPDIR="+temp, "GOTMPDIR=")
		require.NoError(t, host.Start())
		assert.Eventually(t, func() bool { return len(sandboxtest.Find(t, marker)) == 2 }, patience, time.Millisecond)
		private := func() []string {
			found, _ := filepath.Glob(temp + "/*/*/skillhold-*")
			return found
		}
		assert.Equal(t, tier == sandbox.Landlock, len(private()) == 1)

		require.NoError(t, host.Process.Kill())
		_ = host.Wait()
		assert.Eventually(t, func() bool { return len(sandboxtest.Find(t, marker)) == 0 && len(private()) == 0 }, patience, time.Millisecond)
	})
}

// stagesAbove returns the sandbox's processes between this one and a skill's first, which has marker as an argument.
func stagesAbove(t *testing.T, marker string) (stages []int) {
	for pid := sandboxtest.Find(t, marker)[0]; ; {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		require.NoError(t, err)
		_, parent, _ := strings.Cut(string(status), "\nPPid:")
		_, err = fmt.Sscan(parent, &pid)
		require.NoError(t, err)
		require.Greater(t, pid, 1, "the process is not this test's")
		if pid == os.Getpid() {
			return stages
		}
		stages = append(stages, pid)
	}
}

func TestTheTreeEndsWhateverBefallsAStage(t *testing.T) {
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		for i := range map[sandbox.Tier]int{sandbox.Namespaces: 1, sandbox.Landlock: 2}[tier] {
			for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
				orphan, first := newMarker(), newMarker()
				ctx, cancel := context.WithCancel(t.Context())
				spec := shell(t, tier, daemon(orphan)+"exec sleep "+first)
				process, err := sandbox.Start(ctx, spec)
				require.NoError(t, err)
				running := func() int { return len(sandboxtest.Find(t, orphan)) + len(sandboxtest.Find(t, first)) }
				require.Eventually(t, func() bool { return running() == 2 }, patience, time.Millisecond)

				require.NoError(t, syscall.Kill(stagesAbove(t, first)[i], signal))
				cancel()
				assert.Equal(t, killed, wait(process), "stage %d, %s", i, signal)
				assert.Zero(t, running(), "stage %d, %s", i, signal)
				assertEmpty(t, spec.TempRoot)
			}
		}
	})
}

func TestASkillCannotKillItsStage(t *testing.T) {
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		sandboxtest.RequireScopedSignals(t, tier)
		output, err := run(t.Context(), shell(t, tier, "kill -KILL $PPID 2>/dev/null; sleep 0.1; echo alive"))
		assert.NoError(t, err)
		assert.Equal(t, "alive\n", output)
	})
}

// held is what a leak would add to.
type held struct {
	Descriptors int
	Mounts      string
	Children    bool
}

func holdings(t *testing.T) held {
	descriptors, err := os.ReadDir("/proc/self/fd")
	require.NoError(t, err)
	mounts, err := os.ReadFile("/proc/self/mountinfo")
	require.NoError(t, err)
	_, err = syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
	return held{len(descriptors), string(mounts), !errors.Is(err, syscall.ECHILD)}
}

func TestManyStartsLeakNothing(t *testing.T) {
	sandboxtest.EachTier(t, startMany)
}

func startMany(t *testing.T, tier sandbox.Tier) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // or finalizers would close what leaks
	marker := newMarker()
	quick := system(t, tier, "/bin/true")
	slow := shell(t, tier, "sleep "+marker+" & echo; wait")
	slow.TempRoot = quick.TempRoot
	if tier == sandbox.Namespaces {
		quick.Ports = []int{4001}
	}
	_, err := run(t.Context(), slowToFail(slow)) // the runtime opens its poller once
	require.Error(t, err)
	before, goroutines := holdings(t), runtime.NumGoroutine()

	var group errgroup.Group
	group.SetLimit(16)
	for i := range 500 {
		group.Go(func() error { return startAndEnd(t.Context(), i, quick, slow) })
	}
	require.NoError(t, group.Wait())

	assert.Equal(t, before, holdings(t))
	assert.Empty(t, sandboxtest.Find(t, marker))
	assertEmpty(t, quick.TempRoot)
	for deadline := time.Now().Add(patience); runtime.NumGoroutine() > goroutines; time.Sleep(time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "goroutines leaked")
	}
}

// slowToFail returns a spec that fails at the very last step of its start.
func slowToFail(spec sandbox.Spec) sandbox.Spec {
	spec.Program = "/usr/bin/no-such-program"
	return spec
}

// startAndEnd ends the i-th process in one of several ways, and returns an error if it ended in another.
func startAndEnd(ctx context.Context, i int, quick, slow sandbox.Spec) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	expect := func(ok bool, err error) error {
		if ok {
			return nil
		}
		return errors.Join(fmt.Errorf("start %d ended the wrong way", i), err)
	}
	switch i % 10 {
	case 0, 1: // cancelled at any point of the start
		defer time.AfterFunc(time.Duration(i)*200*time.Microsecond, cancel).Stop()
		_, err := run(ctx, slow)
		return expect(errors.Is(err, context.Canceled) || errors.Is(err, killed), err)
	case 2:
		process, err := startUntilReady(ctx, slow)
		if err != nil {
			return err
		}
		err = errors.Join(process.Signal(os.Kill), wait(process))
		return expect(errors.Is(err, killed), err)
	case 3:
		_, err := run(ctx, slowToFail(quick))
		return expect(errors.Is(err, syscall.ENOENT), err)
	}
	quick.Stdin = strings.NewReader("unread")
	process, err := sandbox.Start(ctx, quick)
	if err != nil {
		return err
	}
	for _, listener := range process.Listeners {
		defer listener.Close()
	}
	return wait(process)
}
