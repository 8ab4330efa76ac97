package runner

import (
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce"
)

func TestAModelReachesOnlyGrantedHosts(t *testing.T) {
	model := newLoopbackSite(t, httptest.NewServer)
	profile, err := enforce.ParseProfile("host.yaml", []byte(`{version: 1, extends: skillhold, upstreams: {"llm:invoke":
    {url: "`+model.URL+`", routes: [POST /v1/messages], url_env: MODEL_URL, models: [m], hosted_tools: [web_search_*]}}}`))
	require.NoError(t, err)
	profile.File = ""
	rig := newServiceRig(t, profile, nil)
	const script = `ask() { curl -so /dev/null -w '%{http_code} ' --http2 "$MODEL_URL/v1/messages" -d "$1"; }
		ask '{"model":"m","tools":[{"type":"web_search_20250305"}]}'
		ask '{"model":"other"}'
		ask '{"model":"m","tools":[{"type":"web_fetch_20250910"}]}'
		ask '{"model":"m","mcp_servers":[{"type":"url","url":"https://tools.example.test"}]}'`
	assert.Equal(t, "200 403 403 403 ", rig.output(script, "llm:invoke"))
	assert.Len(t, model.requests(), 1)
	assert.Equal(t, "200 403 403 200 ", rig.output(script, "llm:invoke", "network:connect:tools.example.test"))
}

func TestTheProfilesProxyCarriesWhatIsGranted(t *testing.T) {
	company := newLoopbackSite(t, httptest.NewServer)
	profile := enforce.Config{
		Proxy:   enforce.Proxy{URL: company.URL, SecretEnv: "LOGIN"},
		Runtime: enforce.Runtime{Env: map[string]string{"JAVA_TOOL_OPTIONS": "-Xmx1g"}},
	}
	rig := newServiceRig(t, profile, map[string]string{"LOGIN": "me:" + serviceSecret})
	out := rig.output(`set; curl -s http://site.example.test/a http://other.example.test/b`, "network:connect:http://site.example.test")
	assert.Equal(t, []string{"/a"}, company.requests())
	assert.Contains(t, out, "-Xmx1g -Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=")

	_, err := rig.load("skill", "env:read:LOGIN")
	assert.ErrorAs(t, err, new(*enforce.ForbiddenError))
	_, err = newServiceRig(t, profile, nil).load("skill", "network:connect:site.example.test")
	assert.ErrorContains(t, err, "set LOGIN")
}
