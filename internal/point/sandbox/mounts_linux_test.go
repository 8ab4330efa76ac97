//go:build linux && (amd64 || arm64)

package sandbox_test

import (
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
)

// Landlock does not guard a file's mode, so below a read grant only the mount's flags do.
func TestAMountInsideAGrantGetsItsFlags(t *testing.T) {
	sandboxtest.Require(t, sandbox.Namespaces)
	python := sandboxtest.Program(t, "python3")
	if !sandboxtest.IsRerun(t) {
		cmd := sandboxtest.Rerun(t)
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags: unix.CLONE_NEWUSER, Unshareflags: unix.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return
	}
	work := sandboxtest.TempDir(t)
	require.NoError(t, os.Mkdir(work+"/mount", 0o755))
	require.NoError(t, unix.Mount("tmpfs", work+"/mount", "tmpfs", 0, ""))
	defer func() { assert.NoError(t, unix.Unmount(work+"/mount", unix.MNT_DETACH)) }()
	require.NoError(t, os.WriteFile(work+"/mount/file", nil, 0o644))

	const always = unix.ST_NOSUID | unix.ST_NODEV
	for access, want := range map[sandbox.Access]int{sandbox.Read: always | unix.ST_RDONLY, sandbox.Write: always} {
		spec := system(t, sandbox.Namespaces, python, "-IS", "-c",
			fmt.Sprintf("import os; print(os.statvfs(%q).f_flag & %d)", work+"/mount/file", always|unix.ST_RDONLY))
		spec.Paths = append(spec.Paths, sandbox.Path{Path: work, Access: access})
		output, err := run(t.Context(), spec)
		assert.NoError(t, err)
		assert.Equal(t, fmt.Sprintln(want), output)
	}
}
