package gateway

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Tool is something that a Gateway can offer: a [Server]'s, or a [Local] one.
type Tool struct {
	definition *mcp.Tool
	call       mcp.ToolHandler
}

// Name is what a skill calls the tool.
func (t Tool) Name() string { return t.definition.Name }

// ToolName is what a skill calls a server's tool.
func ToolName(server, tool string) string { return "mcp__" + server + "__" + tool }

// ValidServerName reports whether the server's part of a [ToolName] is
// unambiguous. With a server "a_", a grant of mcp__a__* would cover its tools.
func ValidServerName(name string) bool {
	return name != "" && !strings.Contains(name+"_", "__")
}

// Local makes a tool that the host answers itself. It takes no arguments, and
// returns answer's value as a JSON object. The skill is told answer's error.
func Local[T any](name, description string, answer func(context.Context) (T, error)) Tool {
	return Tool{
		definition: &mcp.Tool{Name: name, Description: description, InputSchema: json.RawMessage(`{"type":"object"}`)},
		call: func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			value, err := answer(ctx)
			if err != nil {
				return nil, err
			}
			data, err := json.Marshal(value)
			if err != nil {
				return nil, err
			}
			return &mcp.CallToolResult{
				Content:           []mcp.Content{&mcp.TextContent{Text: string(data)}},
				StructuredContent: json.RawMessage(data),
			}, nil
		},
	}
}
