package enforce_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/testkit/seeded"
)

var (
	someCapabilities = []string{
		"filesystem:read:/srv", "filesystem:read:/srv/a", "filesystem:read:/srv/keys", "filesystem:write:/srv/a/b", "filesystem:write:/opt",
		"filesystem:write:$NOPE", "exec:run:/opt/x", "exec:run:git", "env:read:HOME", "env:read", "mail:read", "mail:read:inbox", "llm:invoke",
		"network:connect:*.a.test", "network:connect:b.a.test", "tool:call:Read", "tool:call:view", "tool:call:WebFetch",
		"tool:call:mcp__s__*", "tool:call:mcp__s__put", "shell:run:git *", "shell:run:git log", "hook:run",
	}
	someRequests = append([]string{
		"filesystem:read:/srv/a/b/c", "filesystem:write:/srv/a", "filesystem:read:/opt/y", "network:connect:c.a.test",
		"tool:call:mcp__s__get", "shell:run:git log | git am",
	}, someCapabilities...)
	someProfileKeys = []string{
		"rule: conjunction",
		"forbid: [filesystem:read:/srv/keys]",
		"base: [llm:invoke]",
		"tool_map: {Read: {as: [view], needs: [filesystem:read:/srv/a]}, mcp__s__put: {needs: [filesystem:write:/opt, mail:read]}}",
	}
)

const togetherKey = "forbid_together: [[mail:read, network:connect], [filesystem:read, llm:invoke, env:read]]"

func drawHost(t *rapid.T, keys []string) *enforce.Host {
	return hostWith(t, strings.Join(rapid.SliceOfDistinct(rapid.SampledFrom(keys), rapid.ID).Draw(t, "profile"), "\n"))
}

func drawCapabilities(t *rapid.T, from []string) []string {
	capabilities := rapid.SliceOfNDistinct(rapid.SampledFrom(from), 1, 8, rapid.ID).Draw(t, "capabilities")
	for i := range capabilities {
		if rapid.Bool().Draw(t, "optional") {
			capabilities[i] = "?" + capabilities[i]
		}
	}
	return capabilities
}

func evaluate(t *rapid.T, host *enforce.Host, capabilities []string) enforce.Decision {
	d, err := host.Evaluate(t.Context(), skill(t, "s", capabilities...))
	require.NoError(t, err)
	return d
}

func allowed(g *enforce.Grant) []string {
	return slices.DeleteFunc(slices.Clone(someRequests), func(request string) bool { return !allows(g, request) })
}

func TestDeclarationOrderNeverMatters(t *testing.T) {
	seeded.Check(t, 1500, func(t *rapid.T) {
		host := drawHost(t, append([]string{togetherKey}, someProfileKeys...))
		capabilities := drawCapabilities(t, someCapabilities)
		first, second := evaluate(t, host, capabilities), evaluate(t, host, rapid.Permutation(capabilities).Draw(t, "order"))
		require.Equal(t, outcomes(first), outcomes(second))
		require.ElementsMatch(t, codes(first.Findings), codes(second.Findings))
		require.Equal(t, allowed(first.Grant), allowed(second.Grant))
	})
}

func TestAnOptionalDeclarationTakesNoAccessAway(t *testing.T) {
	// A write that could replace a program is the one exception without togetherKey.
	harmless := slices.DeleteFunc(slices.Clone(someCapabilities), func(c string) bool { return c == "exec:run:/opt/x" })
	seeded.Check(t, 1000, func(t *rapid.T) {
		host := drawHost(t, someProfileKeys)
		capabilities := drawCapabilities(t, harmless)
		capabilities[0] = "?" + strings.TrimPrefix(capabilities[0], "?")
		require.Subset(t, allowed(evaluate(t, host, capabilities).Grant), allowed(evaluate(t, host, capabilities[1:]).Grant))
	})
}

func TestCombiningIgnoresOrderAndGrouping(t *testing.T) {
	seeded.Check(t, 1000, func(t *rapid.T) {
		host := drawHost(t, append([]string{togetherKey}, someProfileKeys...))
		var grants []*enforce.Grant
		for range 3 {
			if d := evaluate(t, host, drawCapabilities(t, someCapabilities)); d.Grant != nil {
				grants = append(grants, d.Grant)
			}
		}
		atOnce, _ := host.Combine(grants...)
		stepwise, _ := host.Combine()
		for _, grant := range rapid.Permutation(grants).Draw(t, "order") {
			stepwise, _ = host.Combine(stepwise, grant)
		}
		require.Equal(t, allowed(atOnce), allowed(stepwise))
	})
}
