//go:build linux && (amd64 || arm64)

package sandbox_test

import (
	"errors"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
)

func TestResources(t *testing.T) {
	const fill = "head -c 3000000 /dev/zero >"
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		for _, test := range []struct {
			name          string
			bound         sandbox.Resources
			within, above string
		}{
			{"memory", sandbox.Resources{Memory: 32 << 20}, "dd if=/dev/zero of=/dev/null bs=8M count=1", "dd if=/dev/zero of=/dev/null bs=40M count=1"},
			{"file_size", sandbox.Resources{FileSize: 4 << 20}, fill + "~/a; " + fill + "~/b", fill + "~/a; " + fill + ">~/a"},
			{"tmp", sandbox.Resources{Tmp: 4 << 20}, fill + "/tmp/a", fill + "/tmp/a; " + fill + "~/b"},
			{"processes", sandbox.Resources{Processes: 8}, "true | true", "for i in 1 2 3 4 5 6 7 8; do sleep 600 & done"},
			{"cpu", sandbox.Resources{CPU: 1500 * time.Millisecond}, `[ "$(ulimit -t)" = 2 ]`, "ulimit -t 4"},
		} {
			t.Run(test.name, func(t *testing.T) {
				with := func(bound sandbox.Resources, script string) error {
					spec := shell(t, tier, "set -e; "+script)
					spec.Resources = bound
					_, err := run(t.Context(), spec)
					return err
				}
				if tier == sandbox.Landlock && test.name == "tmp" || test.name == "processes" && (tier == sandbox.Landlock || os.Geteuid() == 0) {
					assert.ErrorContains(t, with(test.bound, ":"), "limits."+test.name+" cannot be held")
					return
				}
				assert.NoError(t, with(test.bound, test.within))
				assert.ErrorAs(t, with(test.bound, test.above), new(exit))
				assert.NoError(t, with(sandbox.Resources{}, test.above), "the control")
			})
		}
	})
}

func newTerminal(t *testing.T) (master, terminal *os.File) {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	t.Cleanup(func() { _ = master.Close() })
	require.NoError(t, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(master.Fd()), unix.TIOCGPTN)
	require.NoError(t, err)
	terminal, err = os.OpenFile("/dev/pts/"+strconv.Itoa(int(number)), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	return master, terminal
}

func TestTheHostGetsItsTerminalBack(t *testing.T) {
	sandboxtest.Require(t, sandbox.Namespaces)
	bash := sandboxtest.Program(t, "bash")
	if !sandboxtest.IsRerun(t) {
		_, terminal := newTerminal(t)
		defer terminal.Close()
		cmd := sandboxtest.Rerun(t)
		cmd.Stdin, cmd.SysProcAttr = terminal, &syscall.SysProcAttr{Setsid: true, Setctty: true}
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return
	}
	spec := system(t, sandbox.Namespaces, bash, "--norc", "-ic", "/bin/true; exit")
	spec.Stdin, spec.Stdout, spec.Stderr = os.Stdin, os.Stdin, os.Stdin
	process, err := sandbox.Start(t.Context(), spec)
	require.NoError(t, err)
	require.NoError(t, wait(process))
	assert.True(t, sandbox.InForeground(os.Stdin))
}

func TestOnlyAFolderThatHasTheSetgidBitKeepsIt(t *testing.T) {
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		work := sandboxtest.TempDir(t)
		for _, name := range []string{"/out", "/out/team", "/in", "/outside"} {
			require.NoError(t, os.Mkdir(work+name, 0o755))
			if name != "/out" {
				require.NoError(t, os.Chmod(work+name, os.ModeSetgid|0o755))
			}
		}
		spec := shell(t, tier, `set -e; mkdir team/a; chmod 750 team/a; cp -a team/a team/b; chmod 700 "$PWD/team/a"; : >team/file
			ln -s `+work+`/outside link; exec 2>/dev/null
			for refused in "g+s team/file" "g+s ." "u+s team" "700 ../in" "700 link"; do if chmod $refused; then echo $refused; fi; done`,
			sandbox.Path{Path: work + "/out", Access: sandbox.Write}, sandbox.Path{Path: work + "/in", Access: sandbox.Read})
		spec.Dir = work + "/out"
		output, err := run(t.Context(), spec)
		assert.NoError(t, err)
		assert.Empty(t, output)
		for name, want := range map[string]os.FileMode{"/out/team/a": 0o700, "/out/team/b": 0o750, "/outside": 0o755} {
			info, err := os.Stat(work + name)
			require.NoError(t, err)
			assert.Equal(t, os.ModeDir|os.ModeSetgid|want, info.Mode(), name)
		}
	})
}

func TestJobControlOnASuppliedTerminal(t *testing.T) {
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		master, terminal := newTerminal(t)
		spec := system(t, tier, sandboxtest.Program(t, "bash"), "--norc", "-mc", `sh -c 'kill -STOP $$; echo resumed >/dev/tty'; fg`)
		spec.Stdin, spec.Stdout, spec.Stderr = terminal, terminal, terminal
		process, err := sandbox.Start(t.Context(), spec)
		require.NoError(t, err)
		assert.NoError(t, wait(process))
		require.NoError(t, terminal.Close())
		output, _ := io.ReadAll(master) // it ends in EIO
		assert.Contains(t, string(output), "\nresumed\r\n")
		assert.NotContains(t, string(output), "no job control")
	})
}

func TestAFolderThatAnotherCommandUsesStays(t *testing.T) {
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		out := sandbox.Path{Path: sandboxtest.TempDir(t) + "/a/out", Access: sandbox.Write}
		maker, err := startUntilReady(t.Context(), shell(t, tier, "echo; exec sleep 600", out))
		require.NoError(t, err)
		spec := shell(t, tier, "echo; read line; echo >"+out.Path+"/file", out)
		stdin, proceed := io.Pipe()
		spec.Stdin = stdin
		user, err := startUntilReady(t.Context(), spec)
		require.NoError(t, err)
		require.NoError(t, maker.Signal(syscall.SIGKILL))
		assert.Error(t, wait(maker))
		require.NoError(t, proceed.Close())
		assert.NoError(t, wait(user))

		for range 5 {
			out.Path += "-again"
			failing := system(t, tier, "/usr/bin/no-such-program")
			failing.Paths = append(failing.Paths, out)
			failed := make(chan error)
			go func() {
				_, err := run(t.Context(), failing)
				failed <- err
			}()
			output, err := run(t.Context(), shell(t, tier, "sleep 0.02; echo >"+out.Path+"/file", out))
			assert.NoError(t, err, output)
			assert.Error(t, <-failed)
		}
	})
}

func TestAVeryDeepFolderIsRemoved(t *testing.T) {
	sandboxtest.Require(t, sandbox.Landlock)
	sandboxtest.Isolated(t, func() {
		require.NoError(t, syscall.Setrlimit(unix.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 64, Max: 64}))
		spec := shell(t, sandbox.Landlock, "mkdir -p ~/"+strings.Repeat("deep-folder/", 500))
		output, err := run(t.Context(), spec)
		assert.NoError(t, err, output)
		assertEmpty(t, spec.TempRoot)
	})
}

func TestProcMountsHoweverTheHostsKeepsTimes(t *testing.T) {
	sandboxtest.Require(t, sandbox.Namespaces)
	if !sandboxtest.IsRerun(t) {
		cmd := sandboxtest.Rerun(t)
		cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNS} // so the changes below are its own
		output, err := cmd.CombinedOutput()
		if errors.Is(err, unix.EPERM) {
			t.Skip("only root can change how /proc is mounted")
		}
		require.NoError(t, err, "%s", output)
		return
	}
	for _, times := range []uintptr{unix.MS_NOATIME, unix.MS_STRICTATIME, unix.MS_RELATIME | unix.MS_NODIRATIME} {
		err := unix.Mount("", "/proc", "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC|times, "")
		if errors.Is(err, unix.EPERM) {
			t.Skip("a container has locked how /proc is mounted")
		}
		require.NoError(t, err)
		output, err := run(t.Context(), shell(t, sandbox.Namespaces, "cat /proc/self/comm"))
		assert.NoError(t, err)
		assert.Equal(t, "cat\n", output)
	}
}

func TestProcSaysNothingOfTheWholeMachine(t *testing.T) {
	sandboxtest.Require(t, sandbox.Namespaces)
	// The last file is the control.
	output, err := run(t.Context(), shell(t, sandbox.Namespaces, "cat /proc/cmdline /proc/interrupts /proc/self/comm"))
	require.NoError(t, err)
	assert.Equal(t, "cat\n", output)
}
