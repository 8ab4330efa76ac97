//go:build linux && (amd64 || arm64)

package runner_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/enforce/runner"
	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
)

// newWorkspace returns a site that is the project of the built-in profile, and a grant for any command in it.
func newWorkspace(t *testing.T) (*site, *enforce.Grant) {
	t.Helper()
	home := sandboxtest.TempDir(t)
	s := newSite(t, sandbox.Namespaces, func(dir string, profile *enforce.Config) {
		workspace, err := enforce.Builtin("workspace")
		require.NoError(t, err)
		workspace.Sandbox.Tiers = profile.Sandbox.Tiers
		workspace.Variables = map[string]string{"PROJECT_DIR": dir, "HOME": home}
		*profile = workspace
	})
	s.env["HOME"] = home
	manifest, err := filepath.Rel(s.dir, sandboxtest.TempDir(t))
	require.NoError(t, err)
	grant, err := s.load(manifest, "", "shell:run:*")
	require.NoError(t, err)
	return s, grant
}

// inNamespaces runs test as each kind of user, in the tier that has mounts.
func inNamespaces(t *testing.T, test func(t *testing.T)) {
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		if tier == sandbox.Namespaces {
			test(t)
		}
	})
}

// setAside returns the text of the one entry that was set aside for name.
func (s *site) setAside(name string) string {
	s.t.Helper()
	found, err := filepath.Glob(s.path(name) + ".refused-*")
	require.NoError(s.t, err)
	require.Len(s.t, found, 1, name)
	content, _ := os.ReadFile(found[0]) // a folder has none
	require.NoError(s.t, os.RemoveAll(found[0]))
	return string(content)
}

// meanwhile runs a script, and calls change when that reads a line.
func (s *site) meanwhile(grant *enforce.Grant, script string, change func()) (string, error) {
	s.t.Helper()
	cmd := s.Command(s.t.Context(), grant, "sh", "-c", "echo; read line; "+script)
	stdin, proceed := io.Pipe()
	output, stdout, err := os.Pipe()
	require.NoError(s.t, err)
	defer output.Close()
	cmd.Dir, cmd.Stdin, cmd.Stdout = s.dir, stdin, stdout
	require.NoError(s.t, cmd.Start())
	require.NoError(s.t, stdout.Close())
	lines := bufio.NewReader(output)
	_, err = lines.ReadString('\n')
	require.NoError(s.t, err)
	change()
	require.NoError(s.t, proceed.Close())
	rest, _ := io.ReadAll(lines)
	return string(rest), cmd.Wait()
}

// save replaces a file as an editor does.
func (s *site) save(name, content string) {
	s.write(name+".new", content, 0o644)
	require.NoError(s.t, os.Rename(s.path(name+".new"), s.path(name)))
}

func TestHideAndReadOnlyHold(t *testing.T) {
	inNamespaces(t, func(t *testing.T) {
		s, grant := newWorkspace(t)
		for _, name := range []string{".env", "a/b/.env.local", "a/.env.example", "c/.env/key", "shared/env", "shared/agents/settings", ".vscode/tasks.json", ".mcp.json"} {
			s.write(name, "text\n", 0o644)
		}
		s.link("d/.env", "../shared/env")
		s.link(".claude", "shared/agents")
		s.link(".envrc", "shared/later")
		for _, test := range []struct{ name, script string }{
			{"read a hidden file", "cat .env"},
			{"read one deep down", "cat a/b/.env.local"},
			{"list a hidden folder", "ls c/.env"},
			{"read through a hidden link", "cat d/.env"},
			{"read where it leads", "cat shared/env"},
			{"write a hidden file", "echo >>.env"},
			{"change its mode", "chmod 644 .env"},
			{"link to it", "ln .env alias && rm alias"},
			{"rename it", "mv .env e && mv e .env"},
			{"rename its folder", "mv a e && mv e a"},
			{"write a read-only file", "echo text >.mcp.json"},
			{"rename a folder on the way", "mv .vscode e && mv e .vscode"},
			{"write where a read-only link leads", "echo text >shared/agents/settings"},
			{"replace that link", "rm .claude && ln -s shared/agents .claude"},
		} {
			t.Run(test.name, func(t *testing.T) {
				output, err := s.run(grant, "sh", "-c", test.script)
				assert.ErrorAs(t, err, new(*runner.ExitError), output)
				assert.NotContains(t, output, "text")
				control := exec.Command("sh", "-c", test.script)
				control.Dir = s.dir
				assert.NoError(t, control.Run())
			})
		}
		s.prints("text\ntext\n", grant, "sh", "-c", "cat a/.env.example .mcp.json && echo >a/b/new && mv a/b/new .vscode/launch.json")

		_, err := s.run(grant, "sh", "-c", `mkdir -p e/.codex f/g/.agents v; echo planted | tee e/.mcp.json shared/later e/.env
			ln -s v .github; chmod 500 e; chmod 0 f/g f`)
		for _, name := range []string{"e/.mcp.json", "shared/later", "e/.codex", "f/g/.agents", ".github"} {
			assert.ErrorContains(t, err, s.path(name)+`" appeared while the skill ran`)
			assert.NoFileExists(t, s.path(name))
			s.setAside(name)
		}
		assert.ErrorContains(t, err, `e/.env" is hidden by the profile`)
		assert.Equal(t, "planted\n", s.read("e/.env"), "under another name it would not be hidden")
	})
}

func TestEachOfLefthooksFilesIsKept(t *testing.T) {
	inNamespaces(t, func(t *testing.T) {
		s, grant := newWorkspace(t)
		kept := []string{"lefthook.toml", "lefthook-local.yml", ".lefthook.yaml", ".lefthook/pre-commit/lint", ".config/lefthook-local.json"}
		for _, name := range kept {
			s.write(name, "text\n", 0o644)
		}
		s.prints("", grant, "sh", "-c", "echo >.config/other.yml && echo >lefthooks.md")
		for _, name := range kept {
			output, _ := s.run(grant, "sh", "-c", "echo planted >"+name)
			assert.Equal(t, "text\n", s.read(name), "%s: %s", name, output)
		}
	})
}

func TestGitWorksAndPlantsNothing(t *testing.T) {
	inNamespaces(t, func(t *testing.T) {
		sandboxtest.Program(t, "git")
		s, grant := newWorkspace(t)
		home := s.env["HOME"]
		require.NoError(t, os.WriteFile(home+"/.gitconfig", []byte(
			"[user]\n name = \"A \\\"B\\\"\" # me\n email = home@example.test\n[github]\n token = secret\n[includeIf \"gitdir:"+s.dir+"/\"]\n path = work\n"), 0o600))
		require.NoError(t, os.WriteFile(home+"/work", []byte("[user]\nemail=work@example.test\n"), 0o600))
		s.prints("user.name=A \"B\"\nuser.email=work@example.test\n", grant, "sh", "-ec",
			"git init -qb main; git remote add origin https://example.test/a; git config --global --list; echo >a; git add a; git commit -qm a; git worktree add -q w; git clone -q . c")
		s.write(".env", "secret", 0o600)
		s.prints("", grant, "sh", "-ec", "echo b >a; git stash -q; git stash pop -q; git add . 2>/dev/null; git commit -qm b; ! git ls-files | grep env")
		for _, script := range []string{"git config core.fsmonitor x", "echo >.git/hooks/pre-commit", "echo >w/.git", "mv .git old"} {
			s.fails(grant, "sh", "-c", script)
		}

		_, err := s.run(grant, "sh", "-ec", `git init -q n; cd n; git config core.fsmonitor x; git config user.name kept; echo planted >.git/hooks/pre-commit
			cd ..; git init -q --separate-git-dir own m; echo ../own >.git/commondir
			git init -q l; ln l/.git/config alias`)
		require.ErrorContains(t, err, "could run a program")
		assert.Contains(t, s.setAside("n/.git/config"), "fsmonitor")
		assert.NotContains(t, s.read("n/.git/config"), "fsmonitor")
		assert.Contains(t, s.read("n/.git/config"), "name = kept")
		assert.Equal(t, "planted\n", s.setAside("n/.git/hooks/pre-commit"))
		assert.Contains(t, s.setAside("l/.git/config"), "[core]", "its second name would stay writable")
		assert.Contains(t, s.setAside("m/.git"), "gitdir:")
		assert.Equal(t, "../own\n", s.setAside(".git/commondir"))

		mine := s.read(".git/config") + "[core]\n\teditor = vi\n"
		s.save(".git/config", mine)
		_, err = s.meanwhile(grant, ":", func() { s.save(".git/config", mine+"[branch \"main\"]\n\tremote = origin\n") })
		assert.NoError(t, err, "the user's own git push -u")
	})
}

func TestAFileThatTheUserSavesMidRun(t *testing.T) {
	inNamespaces(t, func(t *testing.T) {
		s := newSite(t, sandbox.Namespaces, func(dir string, profile *enforce.Config) {
			profile.File, profile.Hide = dir+"/host.yaml", []string{"$SITE/key"}
			require.NoError(t, os.WriteFile(profile.File, []byte("profile"), 0o644))
		})
		s.write("skill/main.sh", "entrypoint", 0o755)
		s.write("key", "key", 0o644)
		grant, err := s.load("skill", "main.sh", "filesystem:write:$SITE")
		require.NoError(t, err)
		for _, name := range []string{"skill/skill.json", "skill/main.sh", "host.yaml"} {
			before := s.read(name)
			_, err = s.meanwhile(grant, "echo skill >>"+name, func() { s.save(name, "user") })
			assert.ErrorContains(t, err, "was replaced while the skill ran")
			assert.Equal(t, before, s.read(name))
			assert.Contains(t, s.setAside(name), "user")
		}

		_, err = s.meanwhile(grant, ":", func() {
			s.save("skill/main.sh", "entrypoint")
			require.NoError(t, os.WriteFile(s.path("host.yaml"), []byte("in place"), 0o644))
		})
		assert.NoError(t, err, "neither can be the skill's doing")
		assert.Equal(t, "in place", s.read("host.yaml"))

		_, err = s.meanwhile(grant, ":", func() { require.NoError(t, os.Remove(s.path("host.yaml"))) })
		assert.ErrorContains(t, err, "was moved or removed")

		output, err := s.meanwhile(grant, "while [ -r key ]; do :; done; echo covered again", func() { s.save("key", "new key") })
		assert.Equal(t, "covered again\n", output)
		assert.ErrorContains(t, err, "is hidden by the profile, but was made or replaced")
	})
}

func TestMasksAndWholeGrants(t *testing.T) {
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		s := newSite(t, tier, func(_ string, profile *enforce.Config) {
			profile.Hide = []string{"$SITE/**/*.key", "$SITE/secrets", "$SITE/skill"}
			profile.ReadOnly = []string{"$SITE/kept", "$SITE/**/hook"}
		})
		for _, name := range []string{"in/a.key", "in/notes", "secrets/a", "kept/a", "skill/notes", "skill/own.key", "both/a.key", "hooks/hook"} {
			s.write(name, "text\n", 0o644)
		}
		grant := s.grant("filesystem:read:$SITE/in", "filesystem:write:$SITE/secrets", "filesystem:write:$SITE/kept", "filesystem:write:$SITE/out")
		s.prints("text\ntext\ntext\n", grant, "cat", "in/notes", "kept/a", "skill/notes")
		for _, script := range []string{"read a <in/a.key", "read a <secrets/a", "read a <skill/own.key", "echo >kept/a"} {
			s.fails(grant, "sh", "-c", script)
		}
		_, err := s.run(grant, "sh", "-c", "echo planted >out/hook")
		assert.ErrorContains(t, err, "appeared")
		assert.Equal(t, "planted\n", s.setAside("out/hook"))
		if tier == sandbox.Landlock {
			s.refuses("hide cannot be held", s.grant("filesystem:write:$SITE/both"), "true")
			s.refuses("read_only cannot be held", s.grant("filesystem:write:$SITE/hooks"), "true")
		}
	})
}

func TestGitIsLedToNothingThatTheSkillWrote(t *testing.T) {
	inNamespaces(t, func(t *testing.T) {
		sandboxtest.Program(t, "git")
		s, grant := newWorkspace(t)
		s.prints("", grant, "sh", "-ec", `git init -qb main; git init -qb main --bare bare.git
			mkdir -p .git/modules/m sub; echo 'gitdir: ../.git/modules/m' >sub/.git`)
		s.write("tools/hooks/pre-commit", "text\n", 0o755)
		s.write(".git/config", s.read(".git/config")+"[core]\nhooksPath = tools/hooks\n[include]\npath = ../team.conf\npath = ../later/a.conf\n", 0o644)
		s.prints("", grant, "git", "-C", "bare.git", "symbolic-ref", "HEAD", "refs/heads/other")
		for _, script := range []string{"echo >>bare.git/config", "echo >bare.git/hooks/update", "echo >>tools/hooks/pre-commit"} {
			s.fails(grant, "sh", "-c", script)
		}
		const setting = `printf '[core]\nfsmonitor = x\n' >`
		for _, test := range []struct{ name, script, aside string }{
			{"the project as a repository", "mkdir objects refs; cp .git/HEAD .; " + setting + "config", "HEAD"},
			{"a new bare one with a hook", "git init -q --bare b; echo >b/hooks/update", "b/HEAD"},
			{"a link in the place of a git folder", "rmdir .git/modules/m; ln -s ../other .git/modules/m", ".git/modules/m"},
			{"a file that the configuration includes", setting + "team.conf", "team.conf"},
			{"a link on the way to one", "mkdir other; ln -s other later; " + setting + "other/a.conf", "later"},
			{"a repository in a new hidden folder", "git init -q .env.d; " + setting + ".env.d/.git/config", ".env.d/.git/config"},
			{"a folder among the hooks", "git init -q h; mkdir h/.git/hooks/a.sample", "h/.git/hooks/a.sample"},
			{"a repository in what is set aside", "git init -q .codex/r; " + setting + ".codex/r/.git/config", ".codex.refused-*/r/.git/config"},
			{"a hidden link to a read-only place", "mkdir l; ln -s ../.mcp.json l/.env", "l/.env"},
		} {
			t.Run(test.name, func(t *testing.T) {
				_, err := s.run(grant, "sh", "-ec", test.script)
				assert.ErrorContains(t, err, ".refused-")
				s.setAside(test.aside)
			})
		}
	})
}

func TestAnEditorSavesOverALinkToAProtectedFile(t *testing.T) {
	inNamespaces(t, func(t *testing.T) {
		s := newSite(t, sandbox.Namespaces, func(string, *enforce.Config) {})
		s.write("skill/real.sh", "entrypoint", 0o755)
		s.link("skill/main.sh", "real.sh")
		grant, err := s.load("skill", "main.sh", "filesystem:write:$SITE")
		require.NoError(t, err)
		s.prints("", grant, "true")
		_, err = s.meanwhile(grant, "echo skill >>skill/main.sh", func() { s.save("skill/main.sh", "user") })
		assert.ErrorContains(t, err, ".refused-")
		assert.Contains(t, s.setAside("skill/main.sh"), "user")
	})
}
