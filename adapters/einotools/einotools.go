// Package einotools gives a conversation's tools to an agent of the eino framework.
// It is a module of its own, so that no other host depends on eino.
package einotools

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/schema"
	"github.com/eino-contrib/jsonschema"

	"github.com/skillhold/skillhold/enforce/conversation"
)

// Of returns the conversation's tools, for a compose.ToolsNodeConfig.
func Of(c *conversation.Conversation) []tool.BaseTool {
	var tools []tool.BaseTool
	for _, t := range c.Tools() {
		tools = append(tools, adapted{t})
	}
	return tools
}

type adapted struct{ conversation.Tool }

var _ tool.InvokableTool = adapted{}

func (a adapted) Info(context.Context) (*schema.ToolInfo, error) {
	parameters := new(jsonschema.Schema)
	if err := json.Unmarshal(a.Schema, parameters); err != nil {
		return nil, fmt.Errorf("the schema of %s: %w", a.Name, err)
	}
	return &schema.ToolInfo{Name: a.Name, Desc: a.Description, ParamsOneOf: schema.NewParamsOneOfByJSONSchema(parameters)}, nil
}

// InvokableRun gives a failure or a denial to the model. To eino an error would end
// the whole run, so only that of a cancelled run is one.
func (a adapted) InvokableRun(ctx context.Context, arguments string, _ ...tool.Option) (string, error) {
	text, err := a.Call(ctx, json.RawMessage(arguments))
	if err != nil {
		return "Error: " + text, context.Cause(ctx)
	}
	return text, nil
}
