package mcpserver_test

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce/conversation"
	"github.com/skillhold/skillhold/internal/front/mcpserver"
)

func TestEachRequestOfABatchIsAnswered(t *testing.T) {
	spell := strings.NewReplacer(
		"HELLO", `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-03-26","clientInfo":{"name":"x","version":"1"}}}`,
		"NOTE", `{"jsonrpc":"2.0","method":"notifications/initialized"}`,
		"NULL", `{"jsonrpc":"2.0","id":null,"method":"notifications/initialized"}`,
		"PING", `{"jsonrpc":"2.0","id":2,"method":"ping"}`,
	)
	for _, test := range []struct{ name, input, want string }{
		{"requests alone", "[HELLO,PING]", `[{"ID":1},{"ID":2}]`},
		{"a notification after one", "[HELLO,NOTE]", `[{"ID":1}]`},
		{"one before, on several lines", " [NOTE,\r\nHELLO]\r", `[{"ID":1}]`},
		{"one with a null id", "[HELLO,NULL]", `[{"ID":1}]`},
		{"notifications alone", "[NOTE,NOTE]\n[NOTE]\n[HELLO]", `[{"ID":1}]`},
	} {
		t.Run(test.name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
			defer cancel()
			c, err := conversation.New(ctx, conversation.Config{Project: t.TempDir(), Ask: mcpserver.Ask})
			require.NoError(t, err)
			defer c.Close()
			staying, leave := io.Pipe()
			defer leave.Close()
			answers, to := io.Pipe()
			go func() {
				to.CloseWithError(mcpserver.Serve(ctx, c, "test", io.MultiReader(strings.NewReader(spell.Replace(test.input)+"\n"), staying), to))
			}()

			line, err := bufio.NewReader(answers).ReadBytes('\n')
			require.NoError(t, err, "no answer came")
			var answered []struct{ ID int }
			require.NoError(t, json.Unmarshal(line, &answered))
			got, err := json.Marshal(answered)
			require.NoError(t, err)
			assert.JSONEq(t, test.want, string(got))
			assert.NotContains(t, string(line), "error")
		})
	}
}
