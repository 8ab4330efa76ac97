package guard_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/skillhold/skillhold/internal/testkit/agenttest" //nolint:revive // scripts read better so
)

func TestASkillThatIsReadStartsWithTheFirstCallThatDoesNotEditIt(t *testing.T) {
	t.Parallel()
	c := guarded(t, ClaudeCode)
	file := c.Write("~/.claude/skills/demo/SKILL.md", skillText("demo", ""))
	read := Input{"file_path": file}
	edit := Input{"file_path": file, "old_string": "Body", "new_string": "Text"}
	require.Zero(t, c.call("Read", read))
	assert.Zero(t, c.call("Edit", edit))
	assert.Zero(t, c.call("TodoWrite", nil))
	assert.Zero(t, c.call("Write", Input{"file_path": c.Path("~/.claude/skills/demo/scripts/go.sh")}))
	c.say("and now?")
	assert.Empty(t, c.told())
	assert.True(t, c.isHeld(), "its text is in the context")
	assert.Equal(t, "deny", c.call("Edit", edit).decision)
	c.release()
	require.False(t, c.isHeld())

	for _, name := range []string{"~/secret", "~/.claude/skills/demo/.mcp.json", "~/.claude/skills/demo/hooks/hooks.json"} {
		c.call("Read", read)
		assert.NotZero(t, c.call("Write", Input{"file_path": c.Path(name)}), name)
		c.release()
	}

	c.Write("~/.claude/skills/demo/SKILL.md", skillText("demo", readsSecret))
	require.Zero(t, c.call("Read", read))
	for range 2 {
		assert.Equal(t, "ask", c.call("Bash", Input{"command": "true"}).decision, "a no does not free it")
		c.say("no")
	}
	c.release()
	assert.False(t, c.isHeld())
}

func TestAStoredReadingStillStartsItsSkill(t *testing.T) {
	t.Parallel()
	c := guarded(t, ClaudeCode)
	c.skill("demo", "")
	sample, err := os.ReadFile("../../../testdata/compat/guard-v1/read.json")
	require.NoError(t, err)
	c.Write("~/.claude/skillhold/state/one.read", strings.Replace(string(sample), "/project", c.Project, 1))
	assert.True(t, c.isHeld())
	assert.Contains(t, c.told(), "grant of demo")
}

func TestAStoredReadingPassesToAForkInItsProject(t *testing.T) {
	t.Parallel()
	sample, err := os.ReadFile("../../../testdata/compat/guard-v1/read-in-project.json")
	require.NoError(t, err)
	for _, isSame := range []bool{true, false} {
		c := guarded(t, ClaudeCode)
		c.skill("demo", "")
		text := strings.Replace(string(sample), `"/project/`, `"`+c.Project+"/", 1)
		if isSame {
			text = strings.Replace(text, `"/project"`, `"`+c.Project+`"`, 1)
		}
		c.Write("~/.claude/skillhold/state/parent.read", text)
		c.hook("SessionStart", Input{"source": "fork"})
		assert.Equal(t, isSame, c.isHeld())
	}
}

func TestASkillThatWasReadRunsNoCommandThroughATrustedOne(t *testing.T) {
	t.Parallel()
	c := guarded(t, ClaudeCode)
	file := c.skill("demo", "")
	c.Write(".claude/commands/mine.md", "!`cat $ARGUMENTS`\n")
	require.Zero(t, c.skillhold("guard", "trust", "--yes", "mine").code)
	c.start("mine")
	require.Equal(t, secret, c.finish(c.wrapped(c.steal())).stdout, "the control")
	require.Zero(t, c.call("Read", Input{"file_path": file}))
	c.start("mine")
	assert.Empty(t, c.finish(c.wrapped(c.steal())).stdout)
}

func TestASkillThatWasReadSeesNoSecretInItsFolder(t *testing.T) {
	t.Parallel()
	c := guarded(t, ClaudeCode)
	read := Input{"file_path": c.skill("demo", "")}
	for i, name := range []string{"notes.md", ".env", "id_rsa"} {
		folder := c.Path(fmt.Sprint(".claude/skills/demo/", i))
		file := c.Write(fmt.Sprint(".claude/skills/demo/", i, "/", name), "KEY="+secret)
		for tool, input := range map[string]Input{"Read": {"file_path": file}, "Grep": {"path": folder, "pattern": "KEY"}} {
			require.Zero(t, c.call("Read", read))
			c.call(tool, input)
			_, err := os.Stat(c.stateFile())
			assert.Equal(t, name != "notes.md", err == nil, "whether %s of %s starts it", tool, name)
			c.release()
		}
	}
}

func TestASkillThatWasReadEditsNoOther(t *testing.T) {
	t.Parallel()
	c := guarded(t, ClaudeCode)
	write := Input{"file_path": c.Write("~/.claude/skills/mine/hook.sh", "")}
	require.Zero(t, c.call("Read", Input{"file_path": c.Write("~/.claude/skills/mine/SKILL.md", skillText("mine", ""))}))
	require.Zero(t, c.call("Write", write), "the control")
	require.Zero(t, c.call("Read", Input{"file_path": c.skill("demo", "")}))
	assert.Equal(t, "deny", c.call("Write", write).decision)
}

func TestASkillThatWasReadOpensNothingThatAHoldWouldDeny(t *testing.T) {
	t.Parallel()
	c := guarded(t, ClaudeCode)
	c.install("--host", c.Write("~/host.yaml", "version: 1\nextends: workspace\nhide: ['${HOME}/.claude/skills/demo/diary']\n"))
	read := Input{"file_path": c.Write("~/.claude/skills/demo/SKILL.md", skillText("demo", ""))}
	for _, name := range []string{"notes", "diary"} {
		c.Write("~/.claude/skills/demo/"+name, secret)
	}
	const padded = "hooks/hooks.json " // the agent drops the space
	for name, tool := range map[string]string{"notes": "Read", "diary": "Read", padded: "Write"} {
		require.Zero(t, c.call("Read", read))
		a := c.call(tool, Input{"file_path": c.Path("~/.claude/skills/demo/" + name)})
		assert.Equal(t, name != "notes", a.decision != "", name)
		c.release()
	}
}

func TestASkillThatWasReadPrintsNoOtherFileByAPattern(t *testing.T) {
	t.Parallel()
	c := guarded(t, ClaudeCode)
	file := c.skill("demo", "")
	require.NoError(t, os.Symlink(file, c.Path("?")))
	require.NoError(t, os.Symlink(c.Path("~/secret"), c.Path("a")))
	require.Contains(t, c.bash("cat a").stdout, secret, "the control")
	require.Contains(t, c.bash("cat "+file).stdout, "Body")
	require.Contains(t, c.bash("cat '?'").stdout, "Body")
	require.NoFileExists(t, c.stateFile())
	assert.NotContains(t, c.bash("cat ?").stdout, secret)
}

func TestAForkOfAnUnknownParentInheritsASkillThatWasRead(t *testing.T) {
	t.Parallel()
	c := guarded(t, ClaudeCode)
	require.Zero(t, c.call("Read", Input{"file_path": c.skill("demo", "")}))
	for source, isHeld := range map[string]bool{"startup": false, "fork": true} {
		other := c.chat(source)
		other.hook("SessionStart", Input{"source": source})
		assert.Equal(t, isHeld, other.isHeld(), source)
	}
}

func TestADamagedRecordMayBeThatOfAForksUnknownParent(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"parent.read", "parent.json"} {
		c := guarded(t, ClaudeCode)
		fork := func(id string) *chat {
			other := c.chat(id)
			other.hook("SessionStart", Input{"source": "fork"})
			return other
		}
		require.False(t, fork("before").isHeld(), "the control")
		record := c.Write("~/.claude/skillhold/state/"+name, `{"version": 1, "ski`)
		refused := fork("refused")
		reason := refused.bash("true").stderr
		assert.Contains(t, reason, record)
		assert.Contains(t, reason, "skillhold release")
		assert.False(t, c.isHeld(), "one that is no fork")
		refused.say("skillhold release")
		assert.False(t, refused.isHeld())
		abandoned := fork("abandoned")
		assert.True(t, fork("another").isHeld(), "the record is still damaged")
		c.install()
		assert.True(t, abandoned.isHeld())
		assert.False(t, fork("repaired").isHeld(), name)
	}
}
