package runner

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/point/egress"
	"github.com/skillhold/skillhold/internal/point/sandbox"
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

func TestLandlockTierRefusesWhatNeedsASocket(t *testing.T) {
	profile := profileWithMail(t, newMailFixture(t))
	profile.Sandbox.Tiers = []string{"landlock"}
	profile.Upstreams = map[string]enforce.Upstream{"llm:invoke": {URL: "https://llm.example", Routes: []string{"GET /"}}}
	rig := newServiceRig(t, profile, nil)
	for _, capability := range []string{"network:connect:api.example", "llm:invoke", "mail:read", "calendar:read", "tool:call:mcp__mail__send", "kernel:introspect"} {
		_, err := rig.load("skill", capability)
		assert.ErrorContains(t, err, "no socket", capability)
	}
	assert.Equal(t, "ran\n", rig.output("echo ran", "tool:call:Read", "shell:run:echo *"))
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

// TestServiceProbeNoticesFaults breaks one thing at a time between the probe and the real launch path.
func TestServiceProbeNoticesFaults(t *testing.T) {
	rig := newServiceRig(t, enforce.Config{}, nil)
	sound := rig.serviceTrial(systemView())
	replace := func(at int, h http.Handler) func(*session, []sandbox.Step) {
		return func(s *session, _ []sandbox.Step) { s.handlers[at] = h }
	}
	const upstreamPort, gatewayPort, proxyPort = 0, 1, 2
	open := egress.NewProxy(egress.ProxyConfig{Check: func(string) error { return nil }})
	defer open.Close()

	for _, c := range []struct {
		name, failing, why string
		spoil              func(*session, []sandbox.Step)
	}{
		{"nothing", "", "", func(*session, []sandbox.Step) {}},
		{"an open proxy", "proxy", "worked without being granted", replace(proxyPort, open)},
		{"a dead upstream", "upstream", "was granted but got", replace(upstreamPort, http.NotFoundHandler())},
		{"a dead gateway", "gateway kernel", "was granted but got", replace(gatewayPort, http.NotFoundHandler())},
		{"a faked answer", "upstream", "reached the canary 0 times", func(s *session, _ []sandbox.Step) {
			genuine := s.handlers[upstreamPort]
			s.handlers[upstreamPort] = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/upstream/0" && s.grant.Allows(kinds.Model, "") {
					_, _ = io.WriteString(w, canaryReply)
					return
				}
				genuine.ServeHTTP(w, r)
			})
		}},
		{"a way round", "gateway kernel proxy upstream", "avoids the proxy", func(_ *session, steps []sandbox.Step) {
			_, err := sandbox.NewTrial(steps[0]).Unconfined(t.Context(), nil)
			assert.NoError(t, err)
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			results := probeServices(t.Context(), func(ctx context.Context, s *session, steps []sandbox.Step) ([]sandbox.Outcome, error) {
				c.spoil(s, steps)
				return sound(ctx, s, steps)
			})
			var failing []string
			for name, err := range map[string]error{"proxy": results.proxy, "upstream": results.upstream, "gateway": results.gateway, "kernel": results.kernel} {
				if err != nil {
					assert.ErrorContains(t, err, c.why)
					failing = append(failing, name)
				}
			}
			slices.Sort(failing)
			assert.Equal(t, c.failing, strings.Join(failing, " "))
		})
	}

	rig.services.results = probeServices(t.Context(), func(_ context.Context, s *session, _ []sandbox.Step) ([]sandbox.Outcome, error) {
		return nil, errors.Join(errors.New("no answer"), s.close())
	})
	for _, capability := range []string{"network:connect:api.example", "kernel:introspect"} {
		_, err := rig.load("skill", capability)
		assert.ErrorContains(t, err, "its probe could not run: no answer", capability)
	}
}

func TestServiceProbeCountsOnlyWithItsSandbox(t *testing.T) {
	rig := newServiceRig(t, enforce.Config{}, nil)
	for want, found := range map[string]sandboxResult{
		"":          {tier: sandbox.Namespaces},
		"no socket": {tier: sandbox.Landlock},
		"leaks":     {err: errors.New("the sandbox leaks")},
	} {
		s, err := newServices(Config{Logger: rig.logger, LookupEnv: rig.lookupEnv})
		require.NoError(t, err)
		require.ErrorContains(t, s.served(kinds.Connect), "not been probed")
		s.startProbe(t.Context(), []sandbox.Tier{sandbox.Namespaces, sandbox.Landlock}, rig.serviceTrial(systemView()))(found)
		require.Zero(t, s.results)
		if want == "" {
			assert.NoError(t, s.served(kinds.Connect))
		} else {
			assert.ErrorContains(t, s.served(kinds.Connect), want)
		}
	}
}

// BenchmarkServiceProbe is the work that New does beside the sandbox's probe.
func BenchmarkServiceProbe(b *testing.B) {
	r, err := New(b.Context(), Config{})
	require.NoError(b, err)
	if r.sandbox.err != nil {
		b.Skip(r.sandbox.err)
	}
	try := r.serviceTrial(systemView())
	for b.Loop() {
		require.Zero(b, probeServices(b.Context(), try))
	}
}
