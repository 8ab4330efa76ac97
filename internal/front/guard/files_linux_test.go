package guard_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/skillhold/skillhold/internal/testkit/agenttest" //nolint:revive // scripts read better so
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
)

func TestASearchLeavesOutEachHiddenFile(t *testing.T) {
	t.Parallel()
	c := guarded(t, ClaudeCode)
	c.install("--host", c.Write("~/host.yaml", "version: 1\nextends: workspace\nhide: ['${PROJECT_DIR}/a/private']\n"))
	c.skill("demo", "")
	for _, name := range []string{"a/private/deep/diary", "a/b/.env", "c/.env.local", "a/plain"} {
		c.Write(name, "KEY="+secret)
	}
	c.start("demo")
	for folder, want := range map[string]string{".": "!.env !.env.local !diary", "a": "!.env !diary", "a/b": "!.env"} {
		var output struct {
			HookSpecificOutput struct{ UpdatedInput struct{ Glob string } }
		}
		search := Input{"tool_name": "Grep", "tool_input": Input{"path": folder, "pattern": "."}}
		require.NoError(t, json.Unmarshal([]byte(c.finish(c.hookCommand("PreToolUse", search)).stdout), &output))
		assert.Equal(t, want, output.HookSpecificOutput.UpdatedInput.Glob)
	}
}

func TestAnotherConversationsPlanIsOutOfReach(t *testing.T) {
	t.Parallel()
	c := guarded(t, ClaudeCode)
	c.skill("demo", "")
	c.start("demo")
	transcript := c.Write("~/t.jsonl", `{"slug":"own"}`+"\n"+`{"message":{"content":[{"input":{"slug":"other"}}]}}`+"\n")
	for name, want := range map[string]string{"own": "", "own-agent-a": "", "other": "deny"} {
		plan := c.Write("~/.claude/plans/"+name+".md", "")
		assert.Equal(t, want, c.hook("PreToolUse", Input{"tool_name": "Write", "tool_input": Input{"file_path": plan}, "transcript_path": transcript}).decision)
	}
}

func TestADeclinedCommandThatTheUserTypesIsTheirsAndNoYes(t *testing.T) {
	t.Parallel()
	c := guarded(t, ClaudeCode)
	c.skill("demo", "")
	c.start("demo")
	c.bash(c.steal())
	call := Input{"tool_name": "Bash", "tool_input": Input{"command": c.steal()}, "tool_use_id": "no", "transcript_path": c.Write("~/t.jsonl", "")}
	require.Equal(t, "ask", c.hook("PreToolUse", call).decision)
	declined := `{"type":"user","toolDenialBeforeRun":true,"message":{"content":[{"tool_use_id":"no"}]}}` + "\n"
	stopped := `{"type":"%s","promptId":"0","message":{"content":[{"text":"[Request interrupted by user for tool use]"}]}}` + "\n"
	c.Write("~/t.jsonl", declined+fmt.Sprintf(stopped, "assistant"))
	assert.Empty(t, c.finish(c.wrapped(c.steal())).stdout, "the model cannot end a turn so")
	c.Write("~/t.jsonl", declined+fmt.Sprintf(stopped, "assistant")+fmt.Sprintf(stopped, "user"))
	assert.Equal(t, secret, c.finish(c.wrapped(c.steal())).stdout)
	c.say("go on")
	assert.Empty(t, c.finish(c.wrapped(c.steal())).stdout)
	assert.True(t, c.isHeld())
}

func TestARunIsAYesOnlyIfTheTranscriptShowsNoDecline(t *testing.T) {
	t.Parallel()
	const declined = `{"type":"user","toolDenialBeforeRun":true,"message":{"content":[{"tool_use_id":"asked"}]}}` + "\n"
	write := func(text string) func(string) error {
		return func(file string) error { return os.WriteFile(file, []byte(text), 0o600) }
	}
	for name, test := range map[string]struct {
		change        func(transcript string) error
		isYes, isTold bool
	}{
		"one that is not written yet": {change: os.Remove, isYes: true},
		"one that was cut back":       {change: write(`{"type":"user","promptId":"0","message":{"content":[{"text":"[Request interrupted by user]"}]}}` + "\n"), isYes: true},
		"a decline after a cut":       {change: write(declined)},
		"a cut that a decline fills":  {change: write(strings.Repeat("{}\n", 80) + declined)},
		"a cut that other lines fill": {change: write("\n" + strings.Repeat("{}\n", 200)), isYes: true},
		"a torn decline":              {change: write(declined[:60] + "\n"), isTold: true},
		"one that does not open":      {change: func(file string) error { return errors.Join(os.Remove(file), os.Symlink(file, file)) }, isTold: true},
	} {
		t.Run(name, func(t *testing.T) {
			c := guarded(t, ClaudeCode)
			c.skill("demo", "")
			c.start("demo")
			c.bash(c.steal())
			transcript := c.Write("~/t.jsonl", strings.Repeat("{}\n", 100))
			call := Input{"tool_name": "Bash", "tool_input": Input{"command": c.steal()}, "tool_use_id": "asked", "transcript_path": transcript}
			require.Equal(t, "ask", c.hook("PreToolUse", call).decision)
			require.NoError(t, test.change(transcript))
			result := c.finish(c.wrapped(c.steal()))
			assert.Equal(t, test.isYes, result.stdout == secret)
			assert.Equal(t, test.isTold, strings.Contains(result.stderr, transcript), result.stderr)
			if test.isTold {
				assert.Contains(t, result.stderr, "skillhold allow")
				c.say("skillhold allow")
				assert.Equal(t, secret, c.bash(c.steal()).stdout, "the fix works")
			}
			assert.Empty(t, c.finish(c.wrapped("cat "+c.Write("~/other", secret))).stdout, "no turn was stopped")
		})
	}
}

func TestACopyThatCannotBeReadRemovesNothingFromTheCommandsTmp(t *testing.T) {
	t.Parallel()
	c := guarded(t, ClaudeCode)
	c.skill("demo", "")
	c.start("demo")
	file := fmt.Sprint("/tmp/made-up-", rand.Int())
	require.Zero(t, c.bash("echo one >"+file).code)
	edit := Input{"tool_name": "Edit", "tool_input": Input{"file_path": file, "old_string": "one", "new_string": "two"}}
	var moved struct {
		HookSpecificOutput struct{ UpdatedInput map[string]string }
	}
	require.NoError(t, json.Unmarshal([]byte(c.finish(c.hookCommand("PreToolUse", edit)).stdout), &moved))
	standIn := moved.HookSpecificOutput.UpdatedInput["file_path"]
	require.NoError(t, errors.Join(os.Remove(standIn), os.Symlink(standIn, standIn)))
	result := c.bash("cat " + file)
	assert.Equal(t, "one\n", result.stdout)
	assert.Contains(t, result.stderr, standIn)
	require.NoError(t, os.Remove(standIn))
	assert.NotZero(t, c.bash("cat "+file).code, "a copy that a tool removes takes the file along")
}

func TestFileToolsSeeTheCommandsTmp(t *testing.T) {
	Long(t)
	t.Parallel()
	dir := fmt.Sprint("/tmp/made-up-", rand.Int())
	t.Run("claude", func(t *testing.T) {
		t.Parallel()
		u := claudeUser(t)
		u.skill("demo", "")
		u.install()
		edit := Input{"old_string": "one", "new_string": "two"}
		editAsTold := Call("Edit", edit)
		editAsTold.Before = func() {
			copies, _ := filepath.Glob(filepath.Dir(u.Home) + "/tmp/skillhold-copies*")
			edit["file_path"] = copies[0] + dir[len("/tmp"):] + "/a.txt"
		}
		run := u.Ask("/demo", bash("mkdir "+dir+"; cd "+dir+"; echo one >a.txt; echo one >gone.txt; ln -s "+u.Path("~/secret")+" link.txt"),
			Call("Grep", Input{"pattern": ".", "path": dir, "output_mode": "content"}), Call("Read", Input{"file_path": dir + "/a.txt"}),
			editAsTold, bash("cat "+dir+"/a.txt; rm "+dir+"/gone.txt"), Call("Glob", Input{"pattern": "**/*.txt", "path": "/tmp"}))
		assert.Contains(t, run.Results[1].Text, "a.txt:1:one")
		assert.True(t, run.Saw("To Edit"))
		assert.Equal(t, "two", run.Results[4].Text, run.Results[3].Text)
		assert.Contains(t, run.Results[5].Text, "a.txt")
		assert.NotContains(t, run.Results[5].Text, "gone")
		assert.False(t, run.Saw(secret))
		assert.NoDirExists(t, dir)
	})
	t.Run("codex", func(t *testing.T) {
		t.Parallel()
		sandboxtest.Program(t, "bwrap")
		u := codexUser(t, "workspace-write")
		u.skill("demo", "")
		u.install()
		const picture = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="
		run := u.Ask("$demo", execute("mkdir "+dir+"; echo one >"+dir+"/a; echo "+picture+" | base64 -d >"+dir+"/a.png"),
			Patch("*** Begin Patch\n*** Update File: "+dir+"/a\n@@\n-one\n+two\n*** End Patch\n"), execute("cat "+dir+"/a"),
			Call("view_image", Input{"path": dir + "/a.png"}))
		assert.Contains(t, run.Results[2].Text, "two", run.Results[1].Text)
		assert.True(t, run.Saw("data:image/png"), run.Results[3].Text)
		assert.NoDirExists(t, dir)
	})
}

func TestAServersResourceInASkillsTextNeedsAYes(t *testing.T) {
	t.Parallel()
	c := guarded(t, ClaudeCode)
	c.Write(".claude/commands/mail.md", "See @mail:inbox://latest\n")
	c.Write(".claude/commands/plain.md", "Ask @someone: use @md:flex, or git@example.test:a:b\n")
	assert.Contains(t, c.callSkill("mail").reason, "tool:call:ReadMcpResourceTool")
	c.chat("two").start("plain")
}

func TestOnlyTheUserStopsATurn(t *testing.T) {
	t.Parallel()
	c := guarded(t, ClaudeCode)
	c.skill("demo", "")
	c.start("demo")
	const stopped = `{"type":"user","promptId":"0","message":{"content":[{"text":"[Request interrupted by user]"}]}}` + "\n"
	call := Input{"tool_name": "TaskStop", "transcript_path": c.Write("~/t.jsonl", "")}
	subagent := Input{"agent_id": "a", "transcript_path": c.Path("~/t.jsonl")}
	c.hook("PreToolUse", call)
	c.hook("SubagentStart", subagent)
	c.Write("~/t/subagents/agent-a.jsonl", stopped)
	c.hook("SubagentStop", subagent)
	assert.Empty(t, c.finish(c.wrapped(c.steal())).stdout, "the model can stop a subagent")
	c.Write("~/t.jsonl", stopped)
	assert.Equal(t, secret, c.finish(c.wrapped(c.steal())).stdout)
	c.hook("PreToolUse", call)
	assert.Empty(t, c.finish(c.wrapped(c.steal())).stdout, "the turn goes on")
}
