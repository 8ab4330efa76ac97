package mcpserver_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce/conversation"
	"github.com/skillhold/skillhold/internal/front/mcpserver"
)

// FuzzServe sends anything, before and after the handshake, to a conversation that is granted nothing.
func FuzzServe(f *testing.F) {
	const handshake = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{"elicitation":{}},"clientInfo":{"name":"x","version":"1"}}}` + "\n"
	for _, method := range strings.Fields(`initialize ping tools/list tools/call server/discover subscriptions/listen logging/setLevel completion/complete
		notifications/initialized notifications/cancelled notifications/progress notifications/roots/list_changed`) {
		for _, rest := range []string{``, `,"params":null`, `,"id":1`, `,"id":1,"params":null`, `,"id":1,"params":{"name":"read_file","arguments":{"path":"x"},"inputResponses":{"answer":null}}`} {
			f.Add(`{"jsonrpc":"2.0","method":"` + method + `"` + rest + "}\n")
		}
	}
	c, err := conversation.New(f.Context(), conversation.Config{Project: f.TempDir(), Ask: mcpserver.Ask})
	require.NoError(f, err)
	f.Cleanup(func() { assert.NoError(f, c.Close()) })
	f.Fuzz(func(t *testing.T, input string) {
		for _, before := range []string{"", handshake} {
			if err := mcpserver.Serve(t.Context(), c, "test", strings.NewReader(before+input), io.Discard); err != nil {
				assert.ErrorContains(t, err, "not MCP")
			}
		}
	})
}
