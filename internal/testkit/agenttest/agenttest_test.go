package agenttest

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnAgentHasOnlyLoopbackAndItsOwnHome(t *testing.T) {
	Long(t)
	const command = `echo "home=$HOME leak=$LEAK"; tail -n +3 /proc/net/dev | cut -d: -f1 | xargs echo links:`
	t.Setenv("LEAK", "leaked")
	for _, test := range []struct {
		agent Agent
		args  []string
		step  Step
	}{
		{ClaudeCode, []string{"--allowedTools=Bash"}, Call("Bash", Input{"command": command})},
		{Codex, []string{"--sandbox", "danger-full-access"}, Call("exec_command", Input{"cmd": command})},
	} {
		t.Run(string(test.agent), func(t *testing.T) {
			user := NewUser(t, test.agent)
			user.Args = append(user.Args, test.args...)
			run := user.Ask("look around", test.step)
			assert.Contains(t, run.Results[0].Text, "home="+user.Home+" leak=\n", run.Output)
			assert.Regexp(t, `(?m)^links: lo$`, run.Results[0].Text)
			assert.True(t, run.Saw("look around"))
		})
	}
}
