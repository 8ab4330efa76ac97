package egress

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_, _ = w.Write(body)
}

func postTo(t testing.TB, addr, path, body string, headers ...string) reply {
	t.Helper()
	return dialWire(t, addr).send(t, request("POST "+path, append(headers, fmt.Sprint("Content-Length: ", len(body)))...)+body)
}

func TestAModelIsNoWayOut(t *testing.T) {
	s := newSite(t, httptest.NewServer, echo)
	var log auditLog
	cfg := UpstreamConfig{Capability: "llm:invoke", URL: s.URL, Routes: []string{"POST /v1/*"}, Log: log.logger()}
	cfg.Model = ModelConfig{API: otherAPI}
	control := start(t, newUpstream(t, cfg))
	cfg.Model = ModelConfig{Models: []string{"m", "small-*"}, HostedTools: []string{"code_execution_*"}, Check: func(dest string) error {
		if dest == "one.test:443" || dest == "all.test:443" || strings.HasSuffix(dest, ".all.test:443") {
			return nil
		}
		return lacksConnect(dest)
	}}
	held := start(t, newUpstream(t, cfg))

	image := func(url string) string { return fmt.Sprintf(`{"model":"m","input":[{"image_url":%q}]}`, url) }
	tool := func(definition string) string { return `{"model":"m","tools":[` + definition + `]}` }
	form := func(model string) string {
		return "--b\r\nContent-Disposition: form-data; name=\"model\"\r\n\r\n" + model + "\r\n--b--\r\n"
	}
	const upload = "Content-Type: multipart/form-data; boundary=b"
	for _, c := range []struct{ name, path, body, header, refusal string }{
		{name: "a URL in text", body: `{"model":"small-1","messages":[{"content":"https://out.test"}]}`},
		{name: "another model", body: `{"model":"large"}`, refusal: `does not cover the model "large"; its models are m, small-*`},
		{name: "no model", body: `{}`, refusal: "names no model"},
		{name: "a granted host", body: image("https://ONE.test/a?b")},
		{name: "another host", body: image("https://out.test/a"), refusal: "lacks network:connect:out.test:443"},
		{name: "another port", body: image("http://one.test/a"), refusal: "lacks network:connect:one.test:80"},
		{name: "a backslash", body: image(`https://out.test\@one.test/`), refusal: "not a plain"},
		{name: "user info", body: image("https://out.test@one.test/"), refusal: "not a plain"},
		{name: "a name that IDNA changes", body: image("https://ｏne.test/"), refusal: "not a plain"},
		{name: "another scheme", body: image("gs://one.test/a"), refusal: "not a plain"},
		{name: "a hosted tool", body: tool(`{"type":"web_fetch_20250910"}`), refusal: `hosted tool "web_fetch_20250910"`},
		{name: "an unknown tool", body: tool(`{"type":"teleport"}`), refusal: "hosted_tools"},
		{name: "a listed tool", body: tool(`{"type":"code_execution_20250825"}`)},
		{name: "a fetch within the grant", body: tool(`{"type":"web_fetch_20250910","allowed_domains":["all.test/docs"]}`)},
		{name: "a fetch that takes in subdomains", body: tool(`{"type":"web_fetch_20250910","allowed_domains":["one.test"]}`), refusal: "lacks network:connect:*.one.test"},
		{name: "a repeated name", body: `{"model":"m","model":"large"}`, refusal: "twice"},
		{name: "compressed", body: `{"model":"m"}`, header: "Content-Encoding: br", refusal: "Content-Encoding"},
		{name: "another charset", body: `{"model":"m"}`, header: "Content-Type: application/json; charset=utf-7", refusal: "UTF-8"},
		{name: "a form to a model's route", body: form("m"), header: upload, refusal: "one JSON object"},
		{name: "an upload", path: "/v1/audio/transcriptions", body: form("m"), header: upload},
		{name: "an upload to another model", path: "/v1/audio/transcriptions", body: form("large"), header: upload, refusal: `"large"`},
		{name: "no body", path: "/v1/responses/r/cancel"},
		{name: "a large body", body: `{"model":"m","system":"` + strings.Repeat("x", 1<<20) + `"}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			path, header := "/v1/messages", "Content-Type: application/x-www-form-urlencoded"
			if c.path != "" {
				path = c.path
			}
			if c.header != "" {
				header = c.header
			}
			require.Equal(t, c.body, postTo(t, control, path, c.body, header).body, "the control")
			before := len(s.requests())
			got := postTo(t, held, path, c.body, header)
			arrived := s.requests()[before:]
			if c.refusal != "" {
				assert.Contains(t, got.body, c.refusal)
				assert.Empty(t, arrived)
				return
			}
			assert.Equal(t, c.body, got.body)
			if c.path == "" {
				assert.Equal(t, "application/json", arrived[0].Header.Get("Content-Type"), "so that it is not read as a form")
			}
		})
	}
	assert.Contains(t, log.String(), `"needs":"network:connect:out.test:443"`)
}

func TestWhichUpstreamsAreRead(t *testing.T) {
	for _, c := range []struct {
		capability, url, route, api string
		read                        bool
	}{
		{"llm:invoke", "https://llm.test", "POST /v1/messages", "", true},
		{"llm:invoke", "https://llm.test/openai/v1", "POST /responses", "", true},
		{"llm:invoke", "https://llm.test", "POST /*", "", true},
		{"llm:invoke", "https://llm.test", "POST /generate", "", false},
		{"llm:invoke", "https://llm.test", "POST /generate", "openai", true},
		{"llm:invoke", "https://llm.test", "POST /v1/messages", "other", false},
		{"credential:use:ai", "https://api.openai.com", "POST /v1/*", "", true},
		{"credential:use:ai", "https://llm.test", "POST /deployments/*/chat/completions", "", true},
		{"credential:use:chat", "https://chat.test", "POST /channels/*/messages", "", false},
		{"credential:use:shop", "https://shop.test", "POST /v1/*", "", false},
	} {
		t.Run(c.capability+" "+c.route+" "+c.api, func(t *testing.T) {
			cfg := UpstreamConfig{Capability: c.capability, URL: c.url, Routes: []string{c.route}, Model: ModelConfig{API: c.api}}
			assert.Equal(t, c.read, newUpstream(t, cfg).ReadsBodies())
			cfg.Model.Models = []string{"m"}
			_, err := NewUpstream(cfg)
			assert.Equal(t, c.read, err == nil, "a list that cannot be held is refused")
		})
	}

	s := newSite(t, httptest.NewServer, echo)
	wide := start(t, newUpstream(t, UpstreamConfig{Capability: "credential:use:x", URL: s.URL, Routes: []string{"POST /*"}}))
	const body = `{"tools":[{"type":"web_search"}]}`
	assert.Equal(t, http.StatusForbidden, postTo(t, wide, "/V1/%72esponses/", body).status, "a model's route under a wildcard")
	assert.JSONEq(t, body, postTo(t, wide, "/orders", body).body)
}
