package gateway

import (
	"bufio"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	onePing = `{"tools":[{"name":"ping","inputSchema":{"type":"object"}}]}`
	pong    = `{"jsonrpc":"2.0","id":ID,"result":{"content":[{"type":"text","text":"pong"}]}}`
)

// scripted puts a gateway in front of a server in this process. That server has list
// for its result to tools/list. To the first call it prints lines, with the call's id for ID, and exits.
func scripted(t testing.TB, list, lines string) (*Gateway, error) {
	fromGateway, toServer := io.Pipe()
	fromServer, toGateway := io.Pipe()
	go func() {
		defer func() { _, _ = toGateway.Close(), fromGateway.Close() }()
		for in := bufio.NewScanner(fromGateway); in.Scan(); {
			var id, method value
			assert.NoError(t, fields{"id": &id, "method": &method}.from(in.Bytes()))
			switch stringOf(method) {
			case "tools/list":
				fmt.Fprintf(toGateway, `{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", id, list)
			case "tools/call":
				fmt.Fprintln(toGateway, strings.ReplaceAll(lines, "ID", string(id)))
				return
			}
		}
	}()
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(func() { cancel(); _, _ = toServer.Close(), fromServer.Close() })
	s := &Server{name: "box", peer: newPeer(ctx, fromServer, toServer, io.Discard), secrets: newRedactor([]string{token})}
	err := s.listTools(ctx)
	return New(Config{Tools: s.tools, Check: func(string) (string, error) { return "", nil }}), err
}

func answerTo(t testing.TB, lines string) string {
	g, err := scripted(t, onePing, lines)
	require.NoError(t, err)
	return post(g, callOf("ping")).Body.String()
}

var sloppyLines = []struct{ name, before string }{
	{"a line of text", "working\n"},
	{"text without a line break", "working... "},
	{"empty lines", "\r\n\n"},
	{"a byte order mark", "\ufeff"},
	{"JSON that is no message", `{"level":"info"}` + "\n42\n[]\nnull\n{\n"},
	{"a notification without params", `{"jsonrpc":"2.0","method":"notifications/elicitation/complete"}` + "\n"},
	{"progress without params", `{"jsonrpc":"2.0","method":"notifications/progress","params":null}` + "\n"},
	{"a request of its own", `{"jsonrpc":"2.0","id":ID,"method":"roots/list"}` + "\n"},
	{"a reply to nothing", `{"jsonrpc":"2.0","id":99,"result":{}}` + "\n" + `{"jsonrpc":"2.0","id":null,"error":{}}` + "\n"},
}

func TestOneFlawOfAServerDoesNotCostTheRest(t *testing.T) {
	for _, c := range sloppyLines {
		t.Run(c.name, func(t *testing.T) { assert.Contains(t, answerTo(t, c.before+pong), `"pong"`) })
	}
	for _, c := range []struct{ name, reply, want string }{
		{"large integers", `{"id":ID,"result":{"_meta":{"n":1234567890123456789},"content":[{"type":"new","n":9007199254740993}]}}`,
			`{"content":[{"type":"new","n":9007199254740993}],"_meta":{"n":1234567890123456789}}`},
		{"an id as a string, and a null error", `{"id":"ID","error":null,"result":{"content":null}}`, `"result":{"content":[]}`},
		{"a null method in a reply", `{"id":ID,"method":null,"result":{}}`, `"result":{"content":[]}`},
		{"an error that is only text", `{"id":ID,"error":"no luck"}`, `"error":{"code":-32603,"message":"no luck"}`},
		{"a number that JSON lacks", `{"id":ID,"result":{"n":NaN}}`, "not valid MCP"},
	} {
		t.Run(c.name, func(t *testing.T) { assert.Contains(t, answerTo(t, c.reply), c.want) })
	}
}

func TestAPoorDefinitionDoesNotCostTheList(t *testing.T) {
	for _, cursor := range []string{`""`, `null`, `"the same again"`} {
		g, err := scripted(t, `{"nextCursor":`+cursor+`,"tools":[`+poorTools+"]}", pong)
		require.NoError(t, err)
		listed := post(g, rpc("tools/list", "{}")).Body.String()
		assert.Contains(t, listed, `{"name":"mcp__box__bare","inputSchema":{"type":"object"}}`)
		assert.Contains(t, listed, `{"name":"mcp__box__odd","inputSchema":{"type":"object","properties":{"a":{}}}}`)
		assert.Contains(t, listed, `"maximum":9223372036854775807},"description":"d","annotations":{`)
		var reply struct{ Result mcp.ListToolsResult }
		require.NoError(t, json.Unmarshal([]byte(listed), &reply))
		assert.Len(t, reply.Result.Tools, 3)
		assert.Contains(t, post(g, callOf("odd")).Body.String(), `"pong"`)
	}
}

const poorTools = `null,{"description":"nameless"},{"name":"bare"},` +
	`{"name":"odd","description":7,"annotations":"x","outputSchema":{"type":"array"},"inputSchema":{"properties":{"a":true},"required":true}},` +
	`{"name":"good","description":"d","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object","maximum":9223372036854775807}}`

func TestASecretIsStarredOutOfEveryPartOfAnError(t *testing.T) {
	blob := base64.StdEncoding.EncodeToString([]byte("k=" + token))
	var escaped strings.Builder
	for _, c := range token {
		fmt.Fprintf(&escaped, `\u%04x`, c)
	}
	for _, part := range []string{
		`"_meta":{"key":"SECRET"}`, `"_meta":{"SECRET":1}`, `"structuredContent":{"a":[["SECRET"]]}`,
		`"content":[{"type":"resource","resource":{"uri":"log://SECRET","text":"SECRET"}}]`,
		`"content":[{"type":"resource_link","name":"SECRET","_meta":{"a":"SECRET"}}]`,
	} {
		for _, spelling := range []string{token, escaped.String(), blob} {
			part := strings.ReplaceAll(part, "SECRET", spelling)
			if spelling == blob && strings.Contains(part, "log://") {
				continue
			}
			assert.Contains(t, answerTo(t, `{"id":ID,"result":{`+part+`}}`), spelling, "the control")
			for _, reply := range []string{`"result":{"isError":true,` + part + `}`, `"error":{"code":1,"message":"m","data":{` + part + `}}`} {
				got := answerTo(t, `{"id":ID,`+reply+`}`)
				assert.NotContains(t, got, spelling)
				assert.NotContains(t, got, token)
				assert.True(t, json.Valid([]byte(got)), got)
			}
		}
	}
}

func TestASecretIsStarredOutOfAQuotedLogin(t *testing.T) {
	for _, user := range []string{"a:", "ab:", "abc:"} {
		login := base64.StdEncoding.EncodeToString([]byte(user + token))
		got := answerTo(t, `{"id":ID,"error":{"code":1,"message":"refused: Basic `+login+`"}}`)
		assert.Contains(t, got, "refused: Basic ")
		assert.NotContains(t, got, login[8:16], user)
	}
}

// FuzzServer has a server say anything. The skill always gets one whole answer.
func FuzzServer(f *testing.F) {
	for _, c := range sloppyLines {
		f.Add(`{"tools":[`+poorTools+`,{"name":"ping"}]}`, c.before+pong)
	}
	f.Add(onePing, `{"id":ID,"error":{"code":1,"data":"`+token+`"}}`)
	f.Add(onePing, `{"id":ID,"result":{"isError":true,"_meta":{"a":"`+token+`"},"structuredContent":1e3}}`)
	f.Fuzz(func(t *testing.T, list, lines string) {
		if !json.Valid([]byte(list)) || strings.Contains(list, "\n") {
			list = onePing // or the server would be silent until the time is up
		}
		g, err := scripted(t, list, lines)
		if err != nil {
			return
		}
		for _, body := range []string{rpc("tools/list", "{}"), callOf("ping")} {
			got := post(g, body).Body.Bytes()
			require.True(t, json.Valid(got), "%s", got)
		}
	})
}

// FuzzSkill has a skill say anything. What a server is sent is always one call of the granted tool.
func FuzzSkill(f *testing.F) {
	for _, body := range []string{
		callOf("ping"), rpc("initialize", `{"protocolVersion":"2025-06-18"}`), rpc("initialize", "null"), rpc("ping", "[]"),
		rpc("server/discover", `{"_meta":{"`+mcp.MetaKeyProtocolVersion+`":"2026-07-28"}}`), `{"jsonrpc":"2.0","method":"notifications/cancelled"}`,
		rpc("tools/call", "{\"name\":\"mcp__box__ping\",\"arguments\":{\r\n},\"_meta\":{\"progressToken\":1}}"),
	} {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		var sent strings.Builder
		s := &Server{peer: newPeer(t.Context(), strings.NewReader(""), &sent, io.Discard)}
		g := New(Config{Tools: []Tool{{name: "mcp__box__ping", definition: value("{}"), call: s.forward("ping")}}, Check: func(string) (string, error) { return "", nil }})
		got := post(g, body)
		require.Less(t, got.Code, http.StatusInternalServerError)
		if got.Header().Get("Content-Type") == "application/json" {
			require.True(t, json.Valid(got.Body.Bytes()), got.Body.String())
		}
		var call struct{ Params struct{ Name string } }
		line := strings.TrimSuffix(cmp.Or(sent.String(), `{"params":{"name":"ping"}}`), "\n")
		require.NoError(t, json.Unmarshal([]byte(line), &call))
		require.Equal(t, "ping", call.Params.Name)
		require.False(t, strings.ContainsAny(line, "\r\n"))
	})
}
