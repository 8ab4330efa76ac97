package guard_test

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/agent/rooms"
	"github.com/skillhold/skillhold/internal/front/cli"
	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/agenttest"
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
)

// program is this test binary under the name that makes it skillhold.
var program string

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "skillhold" {
		os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	dir, err := os.MkdirTemp("", "guard")
	if err == nil {
		defer os.RemoveAll(dir)
		program = filepath.Join(dir, "skillhold")
		err = copyProgram(program)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

func copyProgram(to string) error {
	self, err := os.Executable()
	if err != nil || os.Link(self, to) == nil {
		return err
	}
	// An ordinary user may not enter the folder of root's test binary.
	return exec.Command("cp", "/proc/"+strconv.Itoa(os.Getpid())+"/exe", to).Run()
}

// user has one agent, and runs skillhold with the same home folder.
type user struct {
	*agenttest.User
	t       testing.TB
	agent   string // as guard calls it
	program string
}

const secret = "the-users-secret"

func newUser(t testing.TB, u *agenttest.User, agent agenttest.Agent) *user {
	u.Env = append(u.Env, "GORACE=atexit_sleep_ms=0")
	u.Write("~/secret", secret)
	return &user{User: u, t: t, program: program, agent: roomOf(string(agent)).Name}
}

// roomOf takes an agent's name, or that of its program.
func roomOf(name string) *hook.Room {
	return rooms.All[slices.IndexFunc(rooms.All, func(r *hook.Room) bool { return r.Name == name || r.Command == name })]
}

// realUser can start the real agent.
func realUser(t *testing.T, agent agenttest.Agent) *user {
	sandboxtest.Require(t, sandbox.Namespaces)
	u := newUser(t, agenttest.NewUser(t, agent), agent)
	if agent == agenttest.Codex {
		u.Args = append(u.Args, "--dangerously-bypass-hook-trust")
	}
	t.Cleanup(u.requireNothingRuns)
	return u
}

// bareUser needs no agent: the test plays it.
func bareUser(t testing.TB, agent agenttest.Agent) *user {
	return newUser(t, agenttest.NewMachine(t), agent)
}

func (u *user) agentHome() string {
	return u.Path("~/" + roomOf(u.agent).Layout.Home)
}

func (u *user) settingsFile() string {
	return filepath.Join(u.agentHome(), roomOf(u.agent).Layout.HooksFile)
}

type outcome struct {
	code           int
	stdout, stderr string
}

func (u *user) command(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = u.Project, slices.Clone(u.Env)
	return cmd
}

func (u *user) finish(cmd *exec.Cmd) outcome {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	assert.NotNil(u.t, cmd.ProcessState, "%v", err)
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func (u *user) skillhold(args ...string) outcome {
	return u.finish(u.command(append([]string{u.program}, args...)...))
}

func (u *user) install(flags ...string) {
	u.t.Helper()
	result := u.skillhold(append([]string{"guard", "install", "--yes", "--agent", u.agent}, flags...)...)
	require.Zero(u.t, result.code, result.stderr)
}

// allow gives a skill the user's yes.
func (u *user) allow(arguments ...string) {
	u.t.Helper()
	result := u.skillhold(append([]string{"guard", "allow", "--yes"}, arguments...)...)
	require.Zero(u.t, result.code, result.stderr)
}

// skill writes a skill where the agent finds it in the project.
func (u *user) skill(name, frontmatter string) string {
	folder := ".claude"
	if u.agent == "codex" || u.agent == "gemini" {
		folder = ".agents"
	}
	return u.Write(folder+"/skills/"+name+"/SKILL.md", skillText(name, frontmatter))
}

func skillText(name, frontmatter string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: A test.\n%s\n---\nBody of %[1]s.\n", name, frontmatter)
}

func (u *user) read(name string) string {
	data, _ := os.ReadFile(u.Path(name))
	return string(data)
}

func (u *user) keepers() []int { return sandboxtest.Find(u.t, u.agentHome()) }

func (u *user) requireNothingRuns() { eventually(u.t, func() bool { return len(u.keepers()) == 0 }) }

func eventually(t testing.TB, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, time.Minute, 25*time.Millisecond)
}

// chat plays an agent's side of one conversation, through what install put in the settings.
type chat struct {
	*user
	id string

	mu          sync.Mutex
	turn, calls int
	// notices has what the user was told.
	notices string
}

func (u *user) chat(id string) *chat {
	c := &chat{user: u, id: id}
	u.t.Cleanup(func() { c.hook("SessionEnd", nil) })
	return c
}

// answer is a hook's, as an agent would take it.
type answer struct {
	decision, reason, command string
}

func (c *chat) hookCommand(name string, fields agenttest.Input) *exec.Cmd {
	var settings struct {
		Hooks map[string][]struct {
			Hooks []struct {
				Command string
				Args    []string
			}
		}
	}
	data, _ := os.ReadFile(c.settingsFile())
	args := []string{"true"}
	if json.Unmarshal(data, &settings) == nil && len(settings.Hooks[name]) > 0 {
		h := settings.Hooks[name][len(settings.Hooks[name])-1].Hooks[0]
		if args = append([]string{h.Command}, h.Args...); h.Args == nil {
			args = []string{"sh", "-c", h.Command}
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	event := agenttest.Input{"hook_event_name": name, "session_id": c.id, "cwd": c.Project, "prompt_id": fmt.Sprint(c.turn), "turn_id": fmt.Sprint(c.turn)}
	maps.Copy(event, fields)
	input, err := json.Marshal(event)
	assert.NoError(c.t, err)
	cmd := c.command(args...)
	cmd.Env = append(cmd.Env, "CLAUDE_CODE_SHELL_PREFIX="+c.prefix())
	cmd.Stdin = bytes.NewReader(input)
	return cmd
}

func (c *chat) prefix() string { return filepath.Join(c.agentHome(), "skillhold", "shell") }

func (c *chat) stateFile() string {
	return filepath.Join(c.agentHome(), "skillhold", "state", c.id+".json")
}

func (c *chat) hook(name string, fields agenttest.Input) answer {
	return c.answerOf(c.hookCommand(name, fields))
}

func (c *chat) answerOf(cmd *exec.Cmd) answer {
	result := c.finish(cmd)
	if result.code == 2 {
		return answer{decision: "deny", reason: result.stderr}
	}
	var output struct {
		Decision, Reason, SystemMessage string
		HookSpecificOutput              struct {
			PermissionDecision, PermissionDecisionReason string
			UpdatedInput                                 struct{ Command string }
		}
	}
	if result.stdout != "" {
		assert.NoError(c.t, json.Unmarshal([]byte(result.stdout), &output))
	}
	c.mu.Lock()
	c.notices += output.SystemMessage
	c.mu.Unlock()
	if output.Decision == "block" || output.Decision == "deny" {
		return answer{decision: "deny", reason: output.Reason}
	}
	tool := output.HookSpecificOutput
	return answer{tool.PermissionDecision, tool.PermissionDecisionReason, tool.UpdatedInput.Command}
}

// say is a new message of the user's.
func (c *chat) say(prompt string) answer {
	c.mu.Lock()
	c.turn++
	c.mu.Unlock()
	return c.hook("UserPromptSubmit", agenttest.Input{"prompt": prompt})
}

func (c *chat) call(tool string, input agenttest.Input) answer {
	c.mu.Lock()
	c.calls++
	id := fmt.Sprint("call", c.calls)
	c.mu.Unlock()
	return c.hook("PreToolUse", agenttest.Input{"tool_name": tool, "tool_input": input, "tool_use_id": id})
}

// sayYes tells of the latest call as the agent does once it has been made.
func (c *chat) sayYes() {
	c.t.Helper()
	require.Zero(c.t, c.hook("PostToolUse", agenttest.Input{"tool_name": "Any", "tool_use_id": fmt.Sprint("call", c.calls)}))
}

// told returns what the user has been told since it was last called.
func (c *chat) told() string {
	notices := c.notices
	c.notices = ""
	return notices
}

func (c *chat) release() {
	c.t.Helper()
	require.Contains(c.t, c.say("skillhold release").reason, "the hold has ended")
}

// endsWithMessage is the flags of an install under which a hold lasts for one message.
func (u *user) endsWithMessage() []string {
	return []string{"--host", u.Write("~/host.yaml", "version: 1\nextends: workspace\ngrant_lifetime: message\n")}
}

func (c *chat) start(skill string) {
	c.t.Helper()
	if c.agent == "codex" {
		require.Zero(c.t, c.say("$"+skill))
	} else {
		require.Zero(c.t, c.call("Skill", agenttest.Input{"skill": skill}))
	}
}

// shellCommand is what the agent would run after its hook, where a user says yes to any question. It is nil after a denial.
func (c *chat) shellCommand(text string) (*exec.Cmd, answer) {
	a := c.call("Bash", agenttest.Input{"command": text})
	switch {
	case a.decision == "deny":
		return nil, a
	case c.agent == "codex":
		return c.command("bash", "-c", cmp.Or(a.command, text)), a
	}
	return c.wrapped(text), a
}

func (c *chat) wrapped(text string) *exec.Cmd {
	quoted := "'" + strings.ReplaceAll(text, "'", `'"'"'`) + "'"
	cmd := c.command(c.prefix(), "true && eval "+quoted+" < /dev/null && pwd -P >| "+c.Path("~/cwd"))
	cmd.Env = append(cmd.Env, "CLAUDE_CODE_SESSION_ID="+c.id)
	return cmd
}

func (c *chat) bash(text string) outcome {
	cmd, a := c.shellCommand(text)
	if cmd == nil {
		return outcome{code: -1, stderr: a.reason}
	}
	return c.finish(cmd)
}

// isHeld reports whether a command is kept from the user's home folder.
func (c *chat) isHeld() bool {
	// The same text a second time would be a question.
	return !strings.Contains(c.bash("cat "+c.Path("~/secret")+" # "+rand.Text()).stdout, secret)
}

// guarded begins a conversation of a user who has installed guard.
func guarded(t testing.TB, agent agenttest.Agent) *chat {
	sandboxtest.Require(t, sandbox.Namespaces)
	u := bareUser(t, agent)
	u.install()
	t.Cleanup(u.requireNothingRuns)
	return u.chat("one")
}
