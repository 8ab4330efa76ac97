//go:build linux && (amd64 || arm64)

package toolchain_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/internal/hold"
	"github.com/skillhold/skillhold/internal/hold/approvals"
	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/usertest"
)

// inOneHold returns a way to run commands that share a sandbox, as under serve and guard.
func inOneHold(t *testing.T, u *usertest.User) (run func(script string) string) {
	u.Write("work/SKILL.md", "---\nname: work\ndescription: d\ncapabilities: [\"shell:run:*\"]\n---\n")
	u.Profile.Variables["HOME"] = u.Home
	set, err := hold.New(t.Context(), hold.Config{Profile: u.Profile, Project: u.Project, Approvals: approvals.In(u.Home), LookupEnv: u.LookupEnv})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, set.Close()) })
	skill, err := set.Open(t.Context(), hold.Source{Path: u.Home + "/work"})
	require.NoError(t, err)
	require.NoError(t, set.Add(skill))
	return func(script string) string {
		var output strings.Builder
		_, err := set.Run(t.Context(), hold.Command{Text: script, Stdout: &output, Stderr: &output})
		require.NoError(t, err)
		return output.String()
	}
}

func TestCargoFindsAFileEmptyThatTheUserMakesDuringAHold(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Landlock)
	run := inOneHold(t, u)
	assert.Contains(t, run("cat ../.cargo/config.toml"), "No such file")
	u.Write(".cargo/config.toml", "# "+usertest.Secret+"\n")
	assert.Empty(t, inOneHold(t, u)("cat ../.cargo/config.toml"), "the control")
	assert.Empty(t, run("cat ../.cargo/config.toml"))
}

// The commands of a hold have these folders in common, so none is the root's own.
func TestGitKeepsAWorktreeInEachSharedFolder(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	u.Free("git commit -q --allow-empty -m one; git worktree add -q ../gone; rm -r ../gone")
	for _, folder := range []string{"/var/tmp", "/dev/shm"} {
		tree := u.Free("mktemp -d -p " + folder)
		t.Cleanup(func() { assert.NoError(t, os.RemoveAll(tree)) })
		u.Free("git worktree add -q --detach " + tree)
	}
	assert.Equal(t, "Removing worktrees/gone: gitdir file points to non-existent location\n", inOneHold(t, u)("git worktree prune -v; : >/dev/shm/own"))
}
