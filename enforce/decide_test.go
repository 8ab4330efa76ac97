package enforce_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	granted      = "granted"
	denied       = "denied"
	forbidden    = "forbidden"
	unresolvable = "unresolvable-selector"
	unenforced   = "no-enforcement-point"
)

func TestDecisions(t *testing.T) {
	const readMap = `tool_map: {Read: {as: [view], needs: ["filesystem:read:${PROJECT_DIR}"]}}` + "\n"
	for name, c := range map[string]struct {
		profile string
		// declares gives each declaration's outcome, and brings the outcomes of
		// what comes with them.
		declares, brings map[string]string
		warnings         []string
	}{
		"forbidding write leaves read": {
			profile:  "forbid: [filesystem:write:/srv]",
			declares: map[string]string{"filesystem:read:/srv": granted, "filesystem:write:/srv/a": forbidden, "tool:call:Read": granted, "tool:call:Edit": forbidden},
		},
		"allowing write allows read, but not the reverse": {
			profile:  "allow: [filesystem:write:/a, filesystem:read:/b]",
			declares: map[string]string{"filesystem:read:/a/x": granted, "filesystem:write:/b/x": forbidden},
		},
		"a bare kind means all of it": {
			profile: "allow: [tool:call, mail:read, kernel:introspect, llm:invoke:small]\nforbid: [mail:read:secret]",
			declares: map[string]string{
				"tool:call:mcp__a__*": granted, "kernel:introspect": granted, "mail:read:inbox": granted, "mail:read": forbidden,
				"llm:invoke:small": granted, "llm:invoke": forbidden,
			},
		},
		"an upstream's secret cannot be read": {
			profile:  `upstreams: {"llm:invoke": {url: "https://llm.example", routes: [], secret_env: KEY}}` + "\nenv: [KEY, KEG]",
			declares: map[string]string{"env:read:KEY": forbidden, "env:read:KE?": forbidden, "env:read:KEG": granted},
		},
		"an unresolvable capability counts as any": {
			profile:  "rule: conjunction\nforbid: [filesystem:read:/srv/keys]",
			declares: map[string]string{"filesystem:write:$NOPE": forbidden, "tool:call:Re*": forbidden, "shell:run:*": granted},
			warnings: []string{"admitted-with-gap"},
		},
		"the conjunction still refuses what is malformed or unknown": {
			profile:  "rule: conjunction",
			declares: map[string]string{"filesystem:read:/a/../b": "malformed-selector", "a:b": unenforced, "hook:run": granted},
			warnings: []string{"admitted-with-gap"},
		},
		"write counts as read together": {
			profile:  "forbid_together: [[filesystem:read, network:connect]]",
			declares: map[string]string{"filesystem:write:/a": forbidden, "network:connect:a.test": forbidden, "tool:call:WebSearch": forbidden, "mail:read": granted},
		},
		"a refused member does not complete a set": {
			profile:  "forbid_together: [[mail:read, network:connect]]",
			declares: map[string]string{"mail:read": granted, "network:connect:*": unresolvable},
		},
		"an optional member gives way": {
			profile:  "forbid_together: [[mail:read, network:connect]]",
			declares: map[string]string{"mail:read": granted, "?network:connect:a.test": denied},
			warnings: []string{"optional-denied"},
		},
		"an optional capability is denied for any reason": {
			profile:  "forbid: [mail:read]",
			declares: map[string]string{"?mail:read": denied, "?a:b": denied, "?filesystem:read:/a/..": denied, "?llm:invoke": granted},
			warnings: []string{"optional-denied", "optional-denied", "optional-denied"},
		},
		"a bare program in a writable folder of the path": {
			declares: map[string]string{"exec:run:git": unresolvable, "exec:run:/opt/x": granted, "filesystem:write:/usr/local": granted},
		},
		"a denied write replaces nothing": {
			profile:  "forbid: [filesystem:write:/opt]",
			declares: map[string]string{"exec:run:/opt/x": granted, "?filesystem:write:/opt": denied},
			warnings: []string{"optional-denied"},
		},
		"any command, where the sandbox is told to hold it": {
			profile:  "sandbox: {any_command: true}",
			declares: map[string]string{"shell:run:*": granted, "tool:call:*": unresolvable},
		},
		"a server grants a kind of the host's own": {
			profile:  "kinds: {calendar:read: none, calendar:write: none}\nservers: {cal: {command: [cal], grants: {calendar:read: [list]}}}",
			declares: map[string]string{"calendar:read": granted, "calendar:write": unenforced},
		},
		"launchers": {
			declares: map[string]string{
				"shell:run:/usr/bin/python3.12 *": granted, "shell:run:A=1 env bash -c *": granted,
				"shell:run:python3 x.py *": granted, "shell:run:python3": granted, "shell:run:shellcheck *": granted,
			},
			warnings: []string{"runs-anything", "runs-anything"},
		},
		"either name declares both, and the needs": {
			profile:  readMap + "forbid: [filesystem:read:/srv/keys]",
			declares: map[string]string{"tool:call:view": granted},
			brings:   map[string]string{"tool:call:Read": granted, "filesystem:read:${PROJECT_DIR}": granted},
		},
		"both names meet policy": {
			profile:  readMap + "forbid: [tool:call:view]",
			declares: map[string]string{"tool:call:Read": granted},
			brings:   map[string]string{"tool:call:view": forbidden, "filesystem:read:${PROJECT_DIR}": granted},
		},
		"another name does not bound a wide tool": {
			profile:  "tool_map: {Read: {as: [view]}}\nforbid: [filesystem:read:/srv/keys]",
			declares: map[string]string{"tool:call:view": granted},
			brings:   map[string]string{"tool:call:Read": forbidden},
		},
		"an optional tool falls with what it needs": {
			profile:  readMap + "forbid: [filesystem:read:/project/.env]",
			declares: map[string]string{"?tool:call:Read": denied},
			brings:   map[string]string{"tool:call:view": denied, "filesystem:read:${PROJECT_DIR}": denied},
			warnings: []string{"optional-denied"},
		},
		"a required tool makes an optional need required": {
			profile:  readMap + "forbid: [filesystem:read:/project/.env]",
			declares: map[string]string{"tool:call:Read": granted, "?filesystem:read:${PROJECT_DIR}": forbidden},
			brings:   map[string]string{"tool:call:view": granted},
		},
		"a server's tools bring their needs": {
			profile:  "tool_map: {mcp__fs__put: {needs: [filesystem:write:/etc]}, mcp__fs2__x: {needs: [mail:read]}}\nforbid: [filesystem:write:/etc]",
			declares: map[string]string{"tool:call:mcp__fs__*": granted},
			brings:   map[string]string{"filesystem:write:/etc": forbidden},
		},
		"an optional tool falls with what its needs need": {
			profile:  "tool_map: {a: {needs: [tool:call:b, llm:invoke]}, b: {needs: [mail:read]}, c: {needs: [llm:invoke]}}\nforbid: [mail:read]",
			declares: map[string]string{"?tool:call:a": denied, "?tool:call:c": granted},
			brings:   map[string]string{"tool:call:b": denied, "mail:read": denied, "llm:invoke": granted},
			warnings: []string{"optional-denied"},
		},
		"the shell under another name is still the shell": {
			profile:  "tool_map: {Bash: {as: [terminal]}}",
			declares: map[string]string{"tool:call:terminal": granted, "shell:run:ls": granted},
			brings:   map[string]string{"shell:run:*": unresolvable},
		},
		"the operator's entries meet the same rule": {
			profile:  "base: [hook:run]\nskills: {s: {capabilities: [mail:read, env:read]}, t: {capabilities: [llm:invoke]}}",
			declares: map[string]string{"?mail:read": granted},
			brings:   map[string]string{"hook:run": unenforced, "env:read": unresolvable},
		},
	} {
		t.Run(name, func(t *testing.T) {
			d, err := hostWith(t, c.profile).Evaluate(t.Context(), skill(t, "s", slices.Sorted(maps.Keys(c.declares))...))
			require.NoError(t, err)

			want, loads := map[string]string{}, true
			maps.Copy(want, c.brings)
			for text, outcome := range c.declares {
				want[strings.TrimPrefix(text, "?")] = outcome
			}
			wantCodes := c.warnings
			for _, outcome := range want {
				if outcome != granted && outcome != denied {
					wantCodes, loads = append(wantCodes, outcome), false
				}
			}
			assert.Equal(t, want, outcomes(d))
			assert.ElementsMatch(t, wantCodes, codes(d.Findings))
			assert.Equal(t, loads, d.Grant != nil)
			assert.Equal(t, loads, d.Err == nil)
			for capability, outcome := range want {
				assert.False(t, outcome != granted && allows(d.Grant, capability), capability)
			}
		})
	}
}
