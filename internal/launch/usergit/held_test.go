//go:build linux && (amd64 || arm64)

package usergit_test

import (
	"maps"
	"os"
	"os/user"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
	"github.com/skillhold/skillhold/internal/testkit/usertest"
)

func TestGitHasTheUsersSettings(t *testing.T) {
	t.Parallel()
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		u := usertest.New(t, tier)
		u.Write("ignore", "\ufeff*.private")
		u.Write(".config/git/attributes", "*.bin filter=big\n")
		u.Write("hooks/commit-msg", "#!/bin/sh\necho hooked >>\"$1\"\n")
		u.Write("work.inc", "[user]\nemail = work@example.test\n")
		u.Free(`git config --global core.excludesFile '~/ignore'; git config --global core.hooksPath '~/hooks'
			git config --global filter.big.clean 'sed s/raw/pointer/'; git config --global alias.last 'log -1 --format="%ae %s"'
			git config --global includeIf.gitdir:~/project/.path work.inc
			git config --global credential.helper '!echo password=` + usertest.Secret + `'
			git config --global http.https://example.test/.extraHeader 'X-Key: ` + usertest.Secret + `'
			git config --global url.https://` + usertest.Secret + `@example.test/.insteadOf ex:
			git config --global github.token ` + usertest.Secret + `; echo mine >kept.private; echo raw >a.bin`)

		assert.Equal(t, "work@example.test one hooked", u.Works("git add -A; git commit -qm one; git clean -fdq; git last"))
		assert.Equal(t, "pointer\na.bin\nmine", u.Free("git show HEAD:a.bin; git ls-files; cat kept.private"))
		assert.Equal(t, "https://example.test/r", u.Works("git ls-remote --get-url ex:r"))
		u.SeesNoSecret()

		u.Free("git config --global alias.later version")
		assert.Contains(t, u.Works("git later"), "git version", "a change of the settings counts from the next command")
	})
}

func TestACommitGoesThroughLFS(t *testing.T) {
	t.Parallel()
	sandboxtest.Program(t, "git-lfs")
	u := usertest.New(t, sandbox.Namespaces)
	u.Free("git lfs install; git lfs track '*.bin'")
	u.Works("echo raw >a.bin; git add -A; git commit -qm one")
	assert.Contains(t, u.Free("git show HEAD:a.bin"), "oid sha256:")
}

func TestGitStopsWhereTheUsersSettingsAreBroken(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	u.Write(".gitconfig", "[user\n")
	assert.Equal(t, "other commands work", u.Works("echo other commands work"))
	o := u.Held("git status")
	require.Error(t, o.Err)
	assert.Contains(t, o.Output, "git config --list")
	require.Error(t, u.Held("/usr/bin/git status").Err)
}

// Under guard the variables are a command's, and the host's own process may have fewer. Copilot CLI sets such settings.
func TestGitHasTheSettingsInTheUsersVariables(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	maps.Copy(u.Env, map[string]string{
		"GIT_CONFIG_COUNT": "2", "GIT_CONFIG_KEY_0": "user.name", "GIT_CONFIG_VALUE_0": "Another",
		"GIT_CONFIG_KEY_1": "safe.directory", "GIT_CONFIG_VALUE_1": u.Project,
	})
	assert.Equal(t, "Another\n"+u.Project, u.Works("git config user.name; git config safe.directory"))

	other := usertest.New(t, sandbox.Namespaces)
	maps.Copy(other.Env, map[string]string{"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "include.path", "GIT_CONFIG_VALUE_0": other.Project + "/settings"})
	o := other.Held("git status")
	require.Error(t, o.Err)
	assert.Contains(t, o.Output, "GIT_CONFIG_VALUE_0")
}

func TestGitWorksInAPartOfARepository(t *testing.T) {
	t.Parallel()
	for name, project := range map[string]string{"subfolder": "/project/apps/web", "worktree": "/tree", "submodule": "/project/part"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
				u := usertest.New(t, tier)
				u.Free(`mkdir -p apps/web; echo 1 | tee a >apps/web/a; git add -A; git commit -qm one; git worktree add -q ../tree
					git -c protocol.file.allow=always submodule add -q ./ part; git commit -qm part; echo ` + usertest.Secret + ` >.env`)
				top := u.Project
				u.Project = u.Home + project

				assert.Equal(t, "M a", u.Works("echo 2 >a; git status -s; git commit -qam two"))
				assert.Equal(t, "two", u.Free("git log -1 --format=%s"))
				before := u.Free(`git config --list; ls "$(git rev-parse --git-path hooks)"`)
				u.Held(`echo 3 >` + top + `/a || :; git config core.fsmonitor planted || :; echo planted >"$(git rev-parse --git-path hooks)/pre-commit"`)
				assert.Equal(t, before, u.Free(`git config --list; ls "$(git rev-parse --git-path hooks)"`))
				assert.Equal(t, "1", u.Free("cat "+top+"/a"))
				assert.NotContains(t, u.Held("cat "+top+"/.env").Output, usertest.Secret)
			})
		})
	}
}

func TestAProjectCannotClaimAnotherRepository(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	u.Free("git commit -q --allow-empty -m " + usertest.Secret + "; git worktree add -q ../tree; mkdir ../claim; cp ../tree/.git ../claim/; git init -q ~; mkdir ~/plain")
	for _, project := range []string{"/claim", "/plain"} {
		other := *u
		other.Project = u.Home + project
		o := other.Held("git log || cat " + u.Home + "/project/.git/COMMIT_EDITMSG")
		require.Error(t, o.Err, project)
		assert.NotContains(t, o.Output, usertest.Secret)
	}
}

func TestGitDoesNotTakeAWorktreeThatItCannotSeeForDeleted(t *testing.T) {
	t.Parallel()
	for _, project := range []string{"/project", "/tree"} {
		t.Run(project[1:], func(t *testing.T) {
			t.Parallel()
			sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
				u := usertest.New(t, tier)
				u.Free(`git commit -q --allow-empty -m one; for name in tree other gone; do git worktree add -q ../$name; done
					rm -r ../gone; cd ../other; echo ` + usertest.Secret + ` >staged; git add staged`)
				u.Project = u.Home + project

				u.Works("git worktree prune; git -c gc.worktreePruneExpire=now gc -q")
				require.Error(t, u.Held("git worktree remove --force other").Err)
				assert.Equal(t, "A  staged", u.Free("git -C ~/other status -s"))
				assert.NotContains(t, u.Free("git worktree list"), "gone", "the control")
				u.Lacks("filesystem:read:"+u.Home+"/other/staged", "cat "+u.Home+"/other/staged")
				u.Lacks("filesystem:read:"+u.Home+"/other/.git", "git -C ../other status")
			})
		})
	}
}

func TestACommitHasTheAuthorOfTheUsersVariables(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	u.Env["GIT_AUTHOR_EMAIL"], u.Env["GIT_COMMITTER_NAME"] = "work@example.test", "At Work"
	const script = "git commit -q --allow-empty -m one; git log -1 --format='%an %ae %cn %ce'"
	assert.Equal(t, u.Free(script), u.Works(script))
}

func TestGitChecksAnSSHSignature(t *testing.T) {
	t.Parallel()
	sandboxtest.Program(t, "ssh-keygen")
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		u := usertest.New(t, tier)
		if _, err := user.LookupId(strconv.Itoa(os.Getuid())); err != nil {
			t.Skip("ssh-keygen does nothing for a user without an account")
		}
		u.Free(`ssh-keygen -q -t ed25519 -N '' -f ~/key; echo "someone@example.test $(cat ~/key.pub)" >~/signers
			git config --global gpg.format ssh; git config --global user.signingKey ~/key; git config --global gpg.ssh.allowedSignersFile ~/signers
			git commit -qS --allow-empty -m one`)
		assert.Contains(t, u.Works("git verify-commit HEAD"), "Good")
	})
}

func TestGitStartsNoMonitorOfFiles(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	u.Free("git config --global core.fsmonitor true")
	assert.Equal(t, "Someone", u.Works("git config core.fsmonitor || git config user.name"))
}

func TestAWorktreesAddressShowsNothingOffItsWay(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	u.Free(`git commit -q --allow-empty -m one; git worktree add -q ~/old/other; mv ~/old ~/new; ln -s new ~/old
		mkdir -p ~/private/client; ln -s private/client ~/current`)
	assert.Empty(t, u.Works("git worktree prune -nv"), "the control: a link on the way is shown")
	const seen = "for name in current private new; do [ ! -e ../$name ] || echo $name; done"
	for _, detour := range []string{"current/../..", "private/..", "missing/.."} {
		u.Free("ln -sfn ~/" + detour + " link; echo $PWD/link/new/other/.git >.git/worktrees/other/gitdir")
		assert.Empty(t, u.Held(seen).Output, detour)
		u.Free("echo ~/" + detour + "/new/other/.git >.git/worktrees/other/gitdir")
		assert.Subset(t, []string{"", "new"}, []string{u.Held(seen).Output}, detour)
	}
}

func TestGitSeesAChangeOfTheUsersVariables(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	assert.Equal(t, "Someone", u.Works("git config user.name"))
	u.Env["GIT_CONFIG_GLOBAL"] = u.Write("at-work", "[user]\nname = At Work\n")
	assert.Equal(t, "At Work", u.Works("git config user.name"))
	for _, name := range []string{"First", "Second"} {
		maps.Copy(u.Env, map[string]string{"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "user.name", "GIT_CONFIG_VALUE_0": name})
		assert.Equal(t, name, u.Works("git config user.name"))
	}
}

func TestGitKeepsTheWorktreesOfEachRepositoryThatASkillCanWrite(t *testing.T) {
	t.Parallel()
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		u := usertest.New(t, tier)
		const each = "for repository in libs/sub nested ../granted; do "
		u.Free(`git commit -q --allow-empty -m one; git clone -q . ~/granted; git clone -q . nested
			git -c protocol.file.allow=always submodule -q add ~/granted libs/sub
			` + each + `for name in kept gone; do git -C $repository worktree add -q ~/trees/${repository##*/}/$name; done; done; rm -r ~/trees/*/gone`)
		u.Works(each+"git -C $repository worktree prune; done", "filesystem:write:"+u.Home+"/granted")
		assert.Equal(t, "kept\nkept\nkept", u.Free(each+"ls $(git -C $repository rev-parse --absolute-git-dir)/worktrees || :; done"))
	})
}

func TestTheUsersVariablesOutrankTheRepositorysSettings(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	u.Free("git config --global my.other global; for name in word empty other; do git config my.$name local; done")
	maps.Copy(u.Env, map[string]string{
		"GIT_CONFIG_COUNT": "3", "GIT_CONFIG_KEY_0": "my.word", "GIT_CONFIG_VALUE_0": "variable", "GIT_CONFIG_KEY_1": "my.empty", "GIT_CONFIG_VALUE_1": "",
		"GIT_CONFIG_KEY_2": "http.extraHeader", "GIT_CONFIG_VALUE_2": "Authorization: " + usertest.Secret,
	})
	const script = "for name in word empty other; do git config my.$name; done"
	assert.Equal(t, "variable\n\nlocal", u.Free(script), "the control")
	assert.Equal(t, "variable\n\nlocal", u.Works(script))
	u.SeesNoSecret()
}
