package modelcall

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func usesOf(body string) (string, error) {
	var uses []string
	err := Read([]byte(body), func(u Use) error {
		kind := map[Kind]string{Model: "model", URL: "url", Domain: "domain", Tool: "tool"}[u.Kind]
		uses = append(uses, strings.Join(append([]string{kind, u.Value}, u.Within...), " "))
		return nil
	})
	return strings.Join(uses, ", "), err
}

func inMessage(block string) string {
	return `{"messages":[{"role":"user","content":[` + block + `]}]}`
}

var readable = []struct{ name, body, uses string }{
	{"a URL in text", `{"model":"m","system":"https://a.test","messages":[{"role":"user","content":"https://a.test"}]}`, "model m"},
	{"an escaped name", `{"mod\u0065l":"\u006d"}`, "model m"},
	{"nulls", `{"model":null,"tools":null,"mcp_servers":null,"web_search_options":null}`, ""},
	{"fallbacks", `{"fallbacks":[{"model":"a"},"b"],"models":["c"]}`, "model a, model b, model c"},
	{"the service's own fallbacks", `{"fallbacks":"default"}`, "model default"},
	{"a model that searches", `{"model":"gpt-4o-search-preview"}`, "model gpt-4o-search-preview, tool web_search"},
	{"a model that does not", `{"model":"my-research-model"}`, "model my-research-model"},

	{"an MCP server", `{"mcp_servers":[{"type":"url","name":"x","url":"U"}],"tools":[{"type":"mcp_toolset","configs":{"url":{}}}]}`, "url U"},
	{"MCP servers with no address", `{"mcp_servers":[{"type":"tunnel","name":"x"},{"url":"U","connector_id":"c"},"V"]}`, "tool mcp, url U, tool mcp, url V"},
	{"an unknown field that ends in url", `{"callback_url":"U","webhook":{"notifyUrl":"V"},"metadata":{"page_url":"W"}}`, "url U, url V"},
	{"an image", inMessage(`{"type":"image","source":{"url":"U","type":"url"}}`), "url U"},
	{"an image that poses as a citation", inMessage(`{"type":"image","source":{"url":"U","type":"url_citation"}}`), "url U"},
	{"a document in a result", inMessage(`{"type":"tool_result","content":[{"type":"document","source":{"type":"url","url":"U"}}]}`), "url U"},
	{"an image in a document", inMessage(`{"type":"document","source":{"type":"content","content":[{"type":"image","source":{"type":"url","url":"U"}}]}}`), "url U"},
	{"an unknown block with a url", inMessage(`{"type":"new","url":"U"}`), "url U"},
	{"a batch", `{"requests":[{"params":{"model":"m","mcp_servers":[{"url":"U"}],"web_search_options":{}}}]}`, "model m, url U, tool web_search"},
	{"a tool that is added later", inMessage(`{"type":"tool_addition","tool":{"definition":{"type":"web_search_20250305"}}}`), "tool web_search_20250305"},
	{"a fetch within domains", `{"tools":[{"allowed_domains":["a.test"],"type":"web_fetch_20250910"}]}`, "tool web_fetch_20250910 a.test"},
	{"a search within domains", `{"tools":[{"allowed_domains":["a.test"],"type":"web_search_20250305"}]}`, "tool web_search_20250305"},
	{"an advisor", `{"tools":[{"type":"advisor_20260301","model":"big"}]}`, "model big, tool advisor_20260301"},
	{"a client's tools", `{"tools":[{"name":"web_fetch","input_schema":{"properties":{"url":{"type":["string"]},"Model":{},"tools":[{}]}},
		"input_examples":[{"url":"U"}]},{"type":"bash_20250124"},{"type":"function","function":{"name":"f","parameters":{"url":"U"}}},
		{"type":"namespace","tools":[{"type":"custom"}]},{"type":"shell","environment":{"type":"local"}}]}`, ""},
	{"a call of a client's tool", inMessage(`{"type":"tool_use","input":{"url":"U","model":"x","Type":1,"tools":[1]}}`), ""},
	{"history", inMessage(`{"type":"text","citations":[{"url":"U","type":"web_search_result_location"}]},
		{"type":"web_search_call","action":{"type":"search","sources":[{"type":"url","url":"U"}]}},{"type":"search_result","source":"U"}`), ""},

	{"a chat's image", inMessage(`{"type":"image_url","image_url":{"url":"U"}}`), "url U"},
	{"inline images", inMessage(`{"image_url":{"url":"data:image/png;base64,AA"}},{"image_url":"data:image/png;base64,AA"}`), ""},
	{"a response's inputs", `{"input":[{"content":[{"type":"input_image","image_url":"U"},{"type":"input_file","file_url":"V"}]}]}`, "url U, url V"},
	{"a URL for a file's data", inMessage(`{"file":{"file_data":"https://a.test"}},{"file":{"file_id":"file-1"}}`), "url https://a.test"},
	{"an odd URL for a file's data", inMessage(`{"file_data":"https:a.test"},{"file_data":"data:text/plain,https://a.test"}`), "url https:a.test"},
	{"a stored prompt", `{"prompt":{"id":"p","variables":{"metadata":{"type":"input_image","image_url":"U"},"url":"text"}}}`, "tool stored_prompt, url U"},
	{"a remote MCP tool", `{"tools":[{"type":"mcp","server_url":"U"}]}`, "url U"},
	{"a connector", `{"tools":[{"type":"mcp","server_url":"U","connector_id":"connector_gmail"}]}`, "url U, tool mcp"},
	{"a hosted shell", `{"tools":[{"type":"shell","environment":{"type":"container_auto","network_policy":{"allowed_domains":["a.test"]}}}]}`, "domain a.test, tool shell"},
	{"tools among the input", `{"input":[{"type":"additional_tools","tools":[{"type":"web_search"}]}]}`, "tool web_search"},
	{"tools of other shapes", `{"tools":["browse",{"google_search":{}},[{"type":"bash_x"}]]}`, "tool browse, tool untyped, tool bash_x"},
	{"requests in a file", `{"input_file_id":"f"}`, "tool batch"},
}

func TestUses(t *testing.T) {
	for _, c := range readable {
		t.Run(c.name, func(t *testing.T) {
			uses, err := usesOf(c.body)
			require.NoError(t, err)
			assert.Equal(t, c.uses, uses)
		})
	}
}

func TestABodyThatCouldBeReadTwoWaysIsRefused(t *testing.T) {
	var names strings.Builder
	for i := range maxOpenNames {
		fmt.Fprintf(&names, `"%d":0,`, i)
	}
	for _, c := range []struct{ name, body, why string }{
		{"a repeated name", `{"tools":[],"tools":[]}`, "twice"},
		{"a repeated name, escaped", `{"a":1,"\u0061":2}`, "twice"},
		{"a repeated name in a client's data", `{"metadata":{"a":1,"a":2}}`, "twice"},
		{"another case", `{"Tools":[]}`, `taken for "tools"`},
		{"a letter that folds", `{"toolſ":[]}`, `taken for "tools"`},
		{"camel case", `{"mcpServers":[]}`, `taken for "mcp_servers"`},
		{"a name that C would cut short", `{"model\u0000x":"m"}`, `taken for "model"`},
		{"two bodies", `{} {"secret":1}`, "one JSON object"},
		{"an array", `[{}]`, "one JSON object"},
		{"a byte order mark", "\ufeff{}", "one JSON object"},
		{"bad UTF-8", "{\"a\":\"secret\xff\"}", "one JSON object"},
		{"half a character", `{"a":"\ud800"}`, "one JSON object"},
		{"a comment", `{"a":1/*secret*/}`, "one JSON object"},
		{"cut short", `{"a":[{"b":`, "one JSON object"},
		{"a list for an address", `{"source":{"url":["U"]}}`, "not a string"},
		{"a number for a model", `{"model":4}`, "not a string"},
		{"deep", `{"a":` + strings.Repeat("[", 1000), "nests over"},
		{"deep in environments", strings.Repeat(`{"environment":`, 1000), "nests over"},
		{"wide", `{` + names.String() + `"last":0}`, "names"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := usesOf(c.body)
			require.ErrorContains(t, err, c.why)
			assert.NotContains(t, err.Error(), "secret")
		})
	}
}

// FuzzRead holds the reader to another decoder: what that finds where the APIs look, this has reported.
func FuzzRead(f *testing.F) {
	for _, c := range readable {
		f.Add(c.body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		_ = ReadForm([]byte(body), "b", func(Use) error { return nil })
		uses, err := usesOf(body)
		if err != nil {
			return
		}
		require.True(t, json.Valid([]byte(body)))
		var other struct {
			Model   string
			Servers []struct{ URL string } `json:"mcp_servers"`
		}
		_ = json.Unmarshal([]byte(body), &other)
		if other.Model != "" {
			assert.Contains(t, uses, "model "+other.Model)
		}
		for _, server := range other.Servers {
			if server.URL != "" && !isInline([]byte(server.URL)) {
				assert.Contains(t, uses, "url "+server.URL)
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	turn := `{"role":"user","content":[{"type":"text","text":"` + strings.Repeat("word ", 90) + `"}]},`
	for _, kilobytes := range []int{64, 640} {
		body := []byte(`{"model":"m","messages":[` + strings.Repeat(turn, 2*kilobytes) + `{}]}`)
		b.Run(fmt.Sprint(kilobytes, "kB"), func(b *testing.B) {
			b.SetBytes(int64(len(body)))
			for b.Loop() {
				require.NoError(b, Read(body, func(Use) error { return nil }))
			}
		})
	}
}
