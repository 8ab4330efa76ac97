package einotools_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/adapters/einotools"
	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/enforce/conversation"
	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
)

// scripted is a model that makes the calls of one turn after another, and keeps what it is sent.
type scripted struct {
	turns   [][]schema.FunctionCall
	tools   []*schema.ToolInfo
	results []string
}

func (s *scripted) Generate(_ context.Context, input []*schema.Message, options ...model.Option) (*schema.Message, error) {
	s.tools, s.results = model.GetCommonOptions(nil, options...).Tools, nil
	for _, message := range input {
		if message.Role == schema.Tool {
			s.results = append(s.results, message.Content)
		}
	}
	if len(s.turns) == 0 {
		return schema.AssistantMessage("Done.", nil), nil
	}
	var calls []schema.ToolCall
	for i, call := range s.turns[0] {
		calls = append(calls, schema.ToolCall{ID: fmt.Sprint(len(s.turns), "-", i), Function: call})
	}
	s.turns = s.turns[1:]
	return schema.AssistantMessage("", calls), nil
}

func (*scripted) Stream(context.Context, []*schema.Message, ...model.Option) (*schema.StreamReader[*schema.Message], error) {
	return nil, errors.New("this model does not stream")
}

func TestAnAgentLoopIsHeldToItsSkills(t *testing.T) {
	sandboxtest.Require(t, sandbox.Namespaces)
	ctx, dir := t.Context(), sandboxtest.TempDir(t)
	for name, content := range map[string]string{
		"skills/sorter/SKILL.md": "---\nname: sorter\ndescription: Sorts.\nallowed-tools: Bash(sort:*)\n---\nSee order.md.\n",
		"skills/sorter/order.md": "Last first.",
		"project/notes.txt":      "a\nb\n",
		"secret.txt":             "the secret",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	profile, err := enforce.Builtin("workspace")
	require.NoError(t, err)
	c, err := conversation.New(ctx, conversation.Config{Profile: profile, Project: dir + "/project", Skills: []string{dir + "/skills"}})
	require.NoError(t, err)
	defer func() { assert.NoError(t, c.Close()) }()
	chatModel := &scripted{turns: [][]schema.FunctionCall{
		{{Name: "list_skills"}},
		{{Name: "load_skill", Arguments: `{"name": "sorter"}`}},
		{
			{Name: "read_file", Arguments: `{"path": "../skills/sorter/order.md"}`},
			{Name: "read_file", Arguments: `{"path": "../secret.txt"}`},
			{Name: "bash", Arguments: `{"command": "sort -r notes.txt > /tmp/sorted"}`},
		},
		{{Name: "bash", Arguments: `{"command": "echo \"$(< /tmp/sorted)\""}`}},
	}}

	agent, err := adk.NewChatModelAgent(ctx, &adk.ChatModelAgentConfig{
		Name: "assistant", Description: "Works with skills.", Model: chatModel,
		ToolsConfig: adk.ToolsConfig{ToolsNodeConfig: compose.ToolsNodeConfig{Tools: einotools.Of(c)}},
	})
	require.NoError(t, err)
	events := adk.NewRunner(ctx, adk.RunnerConfig{Agent: agent}).Query(ctx, "Sort my notes.")
	for event, more := events.Next(); more; event, more = events.Next() {
		require.NoError(t, event.Err)
	}

	require.Len(t, chatModel.tools, 9)
	parameters, err := chatModel.tools[1].ToJSONSchema()
	require.NoError(t, err)
	assert.Equal(t, []string{"name"}, parameters.Required)
	require.Len(t, chatModel.results, 6)
	for i, want := range []string{"sorter: Sorts", "See order.md", "^Last first.$", "^Error: .*not granted", "no output", "^b\na\n$"} {
		assert.Regexp(t, want, chatModel.results[i])
	}
}
