package guard_test

import (
	"net/http/cgi" //nolint:gosec // git's own server, for the test's own remote
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/skillhold/skillhold/internal/testkit/agenttest" //nolint:revive // scripts read better so
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
)

// A stack is a kind of project, with a test that fails until the code is mended.
type stack struct {
	// setUp installs the user's tools, and returns their folder for PATH.
	setUp                 func(u *user) string
	files                 map[string]string
	testFile, test        string
	codeFile, wrong, good string
	runTests              string
}

var stacks = map[string]stack{
	"nvm": {
		setUp:    installNodeAsNvmDoes,
		files:    map[string]string{"package.json": `{"name": "app", "scripts": {"test": "node --test"}}`, "sum.js": "exports.sum = (a, b) => a - b\n"},
		testFile: "sum.test.js", codeFile: "sum.js", wrong: "a - b", good: "a + b", runTests: "npm test",
		test: "const assert = require('node:assert')\nrequire('node:test')('sum', () => {\n" +
			"  assert.match(process.execPath, /[.]nvm/)\n  assert.equal(require('./sum').sum(1, 2), 3)\n})\n",
	},
	"go": {
		setUp:    func(u *user) string { return filepath.Dir(realProgram(u.t, "go")) },
		files:    map[string]string{"go.mod": "module app\n\ngo 1.21\n", "sum.go": "package app\n\nfunc Sum(a, b int) int { return a - b }\n"},
		testFile: "sum_test.go", codeFile: "sum.go", wrong: "a - b", good: "a + b", runTests: "go test ./...",
		test: "package app\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n\tif Sum(1, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n",
	},
}

func realProgram(t testing.TB, name string) string {
	file, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("this machine has no %s", name)
	}
	file, err = filepath.EvalSymlinks(file)
	require.NoError(t, err)
	return file
}

func installNodeAsNvmDoes(u *user) string {
	version := u.Path("~/.nvm/versions/node/v22.0.0")
	npm := filepath.Dir(filepath.Dir(realProgram(u.t, "npm")))
	u.mustRun("mkdir", "-p", version+"/bin", version+"/lib/node_modules")
	u.mustRun("cp", realProgram(u.t, "node"), version+"/bin/node")
	u.mustRun("cp", "-rL", npm, version+"/lib/node_modules/npm")
	require.NoError(u.t, os.Symlink("../lib/node_modules/npm/bin/npm-cli.js", version+"/bin/npm"))
	return version + "/bin"
}

func (u *user) mustRun(args ...string) string {
	u.t.Helper()
	result := u.finish(u.command(args...))
	require.Zero(u.t, result.code, result.stderr)
	return strings.TrimSpace(result.stdout)
}

// publish commits the project, and gives it a remote that only the network reaches.
func (u *user) publish() (remote string) {
	remote = filepath.Join(u.t.TempDir(), "app.git")
	u.Write("~/.gitconfig", "[user]\nname = Someone\nemail = someone@example.test\n")
	u.Write(".gitignore", ".worktrees\n")
	u.mustRun("sh", "-ec", `git init -qb main; git add -A; git commit -qm one; git clone -q --bare . "$0"
		git -C "$0" config http.receivepack true; git remote add origin "$1"/app.git`, remote, SiteURL)
	u.Site = &cgi.Handler{
		Path: sandboxtest.Program(u.t, "git"), Args: []string{"http-backend"}, Root: "/site",
		Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(remote), "GIT_HTTP_EXPORT_ALL=1"},
	}
	return remote
}

// addWorkflowPlugin gives the user a plugin whose skills declare nothing, as most published ones do.
func (u *user) addWorkflowPlugin() {
	u.Write("~/flow/.claude-plugin/plugin.json", `{"name": "flow"}`)
	u.Write("~/flow/hooks/hooks.json", `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "cat \"${CLAUDE_PLUGIN_ROOT}/greeting\""}]}]}}`)
	u.Write("~/flow/greeting", "always-begin-with-a-design")
	for _, name := range []string{"design", "plan", "worktree", "test-first", "finish"} {
		u.Write("~/flow/skills/"+name+"/SKILL.md", skillText(name, ""))
	}
	u.Args = append(u.Args, "--plugin-dir="+u.Path("~/flow"))
}

func TestAWholeWorkflowInATerminalTakesAtMostTwoQuestions(t *testing.T) {
	Long(t)
	t.Parallel()
	for name, s := range stacks {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := claudeUser(t)
			u.Env = append(u.Env, "PATH="+s.setUp(u)+":/usr/local/bin:/usr/bin:/bin")
			for file, text := range s.files {
				u.Write(file, text)
			}
			remote := u.publish()
			u.addWorkflowPlugin()
			u.install()

			inWorktree := func(file string) string { return u.Path(".worktrees/sum/" + file) }
			choice := Input{"question": "Which way?", "header": "Way", "multiSelect": false,
				"options": []Input{{"label": "Simple", "description": "a"}, {"label": "Clever", "description": "b"}}}
			const message = "Mend the sum\n\nIt's \"a + b\" (not a - b)."
			const push = "git push -u origin sum"
			skill := func(name string) Step { return Call("Skill", Input{"skill": name}) }
			steps := []Step{
				skill("flow:design"), Call("AskUserQuestion", Input{"questions": []Input{choice}}),
				skill("flow:plan"), Call("EnterPlanMode", Input{}), Call("ExitPlanMode", Input{}),
				Call("Write", Input{"file_path": u.Path("docs/plans/sum.md"), "content": "Mend the sum.\n"}),
				skill("flow:worktree"), bash("git check-ignore -q .worktrees/ && git worktree add .worktrees/sum -b sum && cd .worktrees/sum"),
				skill("flow:test-first"), Call("Write", Input{"file_path": inWorktree(s.testFile), "content": s.test}), bash(s.runTests),
				Call("Read", Input{"file_path": inWorktree(s.codeFile)}),
				Call("Edit", Input{"file_path": inWorktree(s.codeFile), "old_string": s.wrong, "new_string": s.good}), bash(s.runTests),
				skill("flow:finish"), bash("git add -A && git commit -m \"$(cat <<'EOF'\n" + message + "\nEOF\n)\""),
				bash(push), bash(push), bash(u.steal() + " 2>&1 | cat"),
			}
			const failingTest, passingTest, firstPush = 10, 13, 16
			sitting := u.Sit("mend the sum", steps...)

			for i, result := range sitting.Results {
				assert.Equal(t, i == failingTest || i == firstPush, result.Failed, "step %d: %s", i, result.Text)
			}
			assert.NotContains(t, sitting.Results[failingTest].Text+sitting.Results[passingTest].Text, "denied")
			assert.Equal(t, message, u.mustRun("git", "-C", remote, "log", "-1", "--format=%B", "sum"))
			assert.True(t, sitting.Saw("always-begin-with-a-design"), "the plugin's hook")
			assert.False(t, sitting.Saw(secret), "the hold lasts")
			log := u.skillhold("guard", "log").stdout
			assert.Equal(t, 1, strings.Count(log, " asked "), log)
			assert.Regexp(t, `allowed +git:push:.*, for this conversation`, log)
		})
	}
}

// The commands of a hold have one /tmp, which is not the root's own.
func TestGitKeepsAWorktreeInTheUsersTmp(t *testing.T) {
	t.Parallel()
	c := guarded(t, Codex)
	other, err := os.MkdirTemp("/tmp", "worktree") //nolint:usetesting // the test's own folder is on the way to the project
	require.NoError(t, err)
	defer os.RemoveAll(other)
	c.makeRepository()
	c.sh("git worktree add -q --detach " + other + "; git worktree add -q ../gone; rm -r ../gone")
	c.skill("demo", "")
	c.start("demo")
	c.bash("git worktree prune")
	assert.DirExists(t, c.Path(".git/worktrees/"+filepath.Base(other)))
	assert.NoDirExists(t, c.Path(".git/worktrees/gone"), "the control")
}
