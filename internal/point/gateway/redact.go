package gateway

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// pieceBytes of a secret in a row are taken for that secret, and not for chance.
const pieceBytes = 8

// redact stars out each secret, plain or as a quoted string spells it, and keeps the
// text's length. It looks for pieces, since an error may quote only the start of a line.
func redact(text string, secrets []string) string {
	out := []byte(text)
	for _, secret := range secrets {
		size, quoted := min(len(secret), pieceBytes), strconv.Quote(secret)
		pieces := map[string]bool{}
		for _, s := range []string{secret, quoted[1 : len(quoted)-1]} {
			for at := range len(s) - size + 1 {
				pieces[s[at:at+size]] = true
			}
		}
		for at := range len(text) - size + 1 {
			if pieces[text[at:at+size]] {
				copy(out[at:], strings.Repeat("*", size))
			}
		}
	}
	return string(out)
}

// A server's error often quotes the request that failed, key and all. A result that
// succeeded is left as it is: a variable may hold an account's name rather than its key.

func redactError(e *jsonrpc.Error, secrets []string) *jsonrpc.Error {
	secrets = telltale(secrets)
	out := &jsonrpc.Error{Code: e.Code, Message: redact(e.Message, secrets)}
	if !reveals(e.Data, secrets) {
		out.Data = e.Data
	}
	return out
}

func redactFailure(result *mcp.CallToolResult, secrets []string) {
	secrets = telltale(secrets)
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			text.Text = redact(text.Text, secrets)
		}
	}
	if exact, _ := result.StructuredContent.(json.RawMessage); reveals(exact, secrets) {
		result.StructuredContent = nil
	}
}

// reveals is for JSON, which stars could break.
func reveals(data json.RawMessage, secrets []string) bool {
	return redact(string(data), secrets) != string(data)
}

// telltale leaves out values such as "1" or "true", which would match harmless text.
func telltale(secrets []string) []string {
	return slices.DeleteFunc(slices.Clone(secrets), func(s string) bool { return len(s) < pieceBytes })
}
