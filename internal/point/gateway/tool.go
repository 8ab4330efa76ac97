package gateway

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Tool is something that a Gateway can offer: a [Server]'s, or a [Local] one.
type Tool struct {
	name       string
	definition value
	call       func(context.Context, *call) (*result, error)
}

// Name is what a skill calls the tool.
func (t Tool) Name() string { return t.name }

// ToolName is what a skill calls a server's tool.
func ToolName(server, tool string) string { return "mcp__" + server + "__" + tool }

// ValidServerName reports whether the server's part of a [ToolName] is
// unambiguous. With a server "a_", a grant of mcp__a__* would cover its tools.
func ValidServerName(name string) bool {
	return name != "" && !strings.Contains(name+"_", "__")
}

// A call is one use of a tool.
type call struct {
	arguments value // an object, on one line
	release   func()
	progress  func(params value) // nil unless the skill asked for it
}

// dropArguments gives their memory back, since the tool may take minutes.
func (c *call) dropArguments() {
	c.arguments = nil
	c.release()
}

// A result is the parts of a tool's answer that reach the skill. Release it once it is written.
type result struct {
	content, structured, meta value
	failed                    bool
	release                   func()
}

// writeMembers leaves out which server answered, which is the host's business.
func (r *result) writeMembers(out *bufio.Writer) {
	content := r.content
	if content.Kind() != '[' {
		content = value("[]")
	}
	put(out, `"content":`, content)
	if len(r.structured) > 0 {
		put(out, `,"structuredContent":`, r.structured)
	}
	if r.failed {
		put(out, `,"isError":true`, nil)
	}
	before := `,"_meta":{`
	_ = each(r.meta, '{', func(name, item value) { // any other value is left out
		if stringOf(name) != mcp.MetaKeyServerInfo {
			put(out, before, name)
			put(out, ":", item)
			before = ","
		}
	})
	if before == "," {
		put(out, "}", nil)
	}
}

// put leaves an error for Flush to report.
func put(out *bufio.Writer, text string, v value) {
	_, _ = out.WriteString(text)
	_, _ = out.Write(v)
}

// Local makes a tool that the host answers itself. It takes no arguments, and
// returns answer's value as a JSON object. The skill is told answer's error.
func Local[T any](name, description string, answer func(context.Context) (T, error)) Tool {
	return Tool{
		name:       name,
		definition: fmt.Appendf(nil, `{"name":%s,"description":%s,"inputSchema":%s}`, quote(name), quote(description), anyObject),
		call: func(ctx context.Context, _ *call) (*result, error) {
			answered, err := answer(ctx)
			if err != nil {
				return nil, err
			}
			data, err := json.Marshal(answered)
			content := fmt.Appendf(nil, `[{"type":"text","text":%s}]`, quote(string(data)))
			return &result{content: content, structured: data, release: func() {}}, err
		},
	}
}
