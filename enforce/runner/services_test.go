package runner

import (
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce"
)

func TestMissingServiceRefusesTheLoad(t *testing.T) {
	keyedBy := func(name string) enforce.Upstream {
		return enforce.Upstream{URL: "https://llm.example", Routes: []string{"GET /"}, SecretEnv: name}
	}
	rig := newServiceRig(t, enforce.Config{
		Upstreams: map[string]enforce.Upstream{
			"llm:invoke": keyedBy("SET"), "credential:use:unset": keyedBy("UNSET"),
			"credential:use:empty": keyedBy("EMPTY"), "credential:use:broken": keyedBy("BROKEN"),
		},
		Servers: map[string]enforce.Server{
			"mail":    {Command: []string{"sh"}, Grants: map[string][]string{"mail:read": {"list"}}},
			"absent":  {Command: []string{"no-such-server"}},
			"folder":  {Command: []string{t.TempDir()}},
			"keyless": {Command: []string{"sh"}, Env: []string{"UNSET"}},
		},
	}, map[string]string{"SET": serviceSecret, "EMPTY": "", "BROKEN": serviceSecret + "\n"})

	for capability, want := range map[string]string{
		"llm:invoke:fast":           `no entry "llm:invoke:fast" under upstreams`,
		"credential:use:other":      "under upstreams",
		"credential:use:unset":      "set UNSET",
		"credential:use:empty":      "set EMPTY",
		"credential:use:broken":     "line break",
		"mail:read:inbox":           `lists "mail:read:inbox" under grants`,
		"tool:call:mcp__absent__x":  "no such program",
		"tool:call:mcp__absent__*":  "no such program",
		"tool:call:mcp__folder__x":  "no such program",
		"tool:call:mcp__keyless__x": "needs UNSET",
	} {
		_, err := rig.load("skill", capability)
		var refused *enforce.UnverifiableCapabilityError
		require.ErrorAs(t, err, &refused, capability)
		assert.Equal(t, capability, refused.Capability)
		assert.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), serviceSecret)
	}
	rig.grant("skill", "llm:invoke", "mail:read", "tool:call:mcp__mail__send", "tool:call:mcp__hosts_own__x")
}

func TestBadServiceProfile(t *testing.T) {
	const good = "url: https://llm.example, routes: [GET /]"
	for text, want := range map[string]string{
		`upstreams: {"mail:read": {` + good + `}}`:                                  "an upstream serves",
		`upstreams: {"credential:use": {` + good + `}}`:                             "an upstream serves",
		`upstreams: {"llm:invoke": {` + good + `}, "LLM:invoke": {` + good + `}}`:   "same capability",
		`upstreams: {"llm:invoke": {` + good + `, url_env: https_proxy}}`:           "cannot set the variable",
		`upstreams: {"llm:invoke": {` + good + `, url_env: A, placeholder_env: A}}`: "the same variable",
		`upstreams: {"llm:invoke": {` + good + `, header: X-Key}}`:                  "add secret_env",
		`upstreams: {"llm:invoke": {url: "https://llm.example", routes: [/v1]}}`:    `route "/v1"`,
		`upstreams: {"llm:invoke": {` + good + `, models: [m]}}`:                    "its requests are not read",
		`proxy: {url: "http://me:pw@proxy.example"}`:                                "user info",
		`servers: {a__b: {command: [x]}}`:                                           "__",
		`servers: {a_: {command: [x]}}`:                                             "end in _",
		`servers: {a: {command: [""]}}`:                                             "no command",
		`servers: {a: {command: [x], grants: {"mail:read": []}}}`:                   "lists no tool",
		`servers: {a: {command: [x], grants: {"tool:call:Read": [get]}}}`:           "a server can grant",
	} {
		profile, err := enforce.ParseProfile("host.yaml", []byte("version: 1\n"+text))
		if err == nil {
			_, err = New(t.Context(), Config{Profile: profile})
		}
		assert.ErrorContains(t, err, want, text)
	}
}

func TestCommandLeavesNothingBehind(t *testing.T) {
	site := newLoopbackSite(t, httptest.NewServer)
	profile := profileWithMail(t, newMailFixture(t))
	profile.Upstreams = map[string]enforce.Upstream{"llm:invoke": site.asUpstream()}
	rig := newServiceRig(t, profile, map[string]string{"MODEL_KEY": serviceSecret})
	held := func() (goroutines, descriptors int) {
		open, _ := os.ReadDir("/proc/self/fd") // the first count is checked
		return runtime.NumGoroutine(), len(open)
	}
	goroutines, descriptors := held()
	require.NotZero(t, descriptors)

	const runs = 4
	for range runs {
		out := rig.output(`call mcp__mail__list; call mcp__mail__send; for how in -s -sp; do curl $how `+site.URL+` "$MODEL_URL/v1/ask"; done`,
			"mail:read", "llm:invoke", "network:connect:"+site.addr)
		require.Equal(t, 4, strings.Count(out, "hello"), out)
	}
	assert.Eventually(t, func() bool {
		g, d := held()
		return g < goroutines+runs && d < descriptors+runs
	}, time.Minute, 10*time.Millisecond)
}
