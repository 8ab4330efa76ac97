package enforce_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/registry"
	"github.com/skillhold/skillhold/selector"
)

const sampleProfile = "../testdata/compat/profile-v1.yaml"

// The sample stands for every version 1 profile that a user has stored.
func TestStoredProfileOpensWhole(t *testing.T) {
	data, err := os.ReadFile(sampleProfile)
	require.NoError(t, err)
	cfg, err := enforce.ParseProfile("host.yaml", data)
	require.NoError(t, err)

	want := cfg
	want.Name, want.File, want.Rule = "production", "host.yaml", enforce.Conjunction
	want.Described, want.Shipped, want.RequireDeclared = true, true, true
	want.Variables = map[string]string{"HOME": "/home/agent", "RELEASE": "2.10"}
	want.Env, want.Tools = []string{"AWS_REGION", "NO"}, []string{"Read", "view", "load_skill"}
	want.Path = []string{"/opt/bin", "/usr/local/bin", "/usr/bin", "/bin"}
	want.Allow, want.Forbid = []string{"filesystem:write:/srv/work", "tool:call"}, []string{"filesystem:read:~/.ssh"}
	want.ForbidTogether = [][]string{{"mail:read", "network:connect"}}
	want.Base, want.Skills = []string{"tool:call:load_skill"}, map[string][]string{"pdf": {"exec:run:pdftoppm"}}
	want.ToolMap = map[string]enforce.ToolMapping{"Read": {As: []string{"view"}, Needs: []string{"filesystem:read:/srv/work"}}}
	want.Sandbox = enforce.Sandbox{Tiers: []string{"namespaces", "landlock"}, AnyCommand: true}
	want.Runtime = enforce.Runtime{Read: []string{"/opt/venv"}, Exec: []string{"/opt/venv/bin"}, Env: map[string]string{"PYTHONUTF8": "1"}}
	want.Upstreams = map[string]enforce.Upstream{"llm:invoke": {
		URL: "https://llm.example.com", Routes: []string{"POST /v1/messages"}, Header: "Authorization", Prefix: "Bearer ",
		SecretEnv: "LLM_KEY", URLEnv: "LLM_BASE_URL", PlaceholderEnv: "LLM_API_KEY",
	}}
	want.Servers = map[string]enforce.Server{"mail": {
		Command: []string{"mail-mcp", "--port", "993"}, Env: []string{"MAIL_TOKEN"}, Grants: map[string][]string{"mail:read": {"list_messages"}},
	}}
	assert.Equal(t, want, cfg)
	assert.Equal(t, []registry.Point{{
		Name: "calendar-gate", Boundary: registry.Credential, Holds: []string{"calendar:read"},
		Match: registry.Prefix, Forms: []selector.Form{selector.Any},
	}}, cfg.Registry.Points())

	host, err := enforce.NewHost(cfg)
	require.NoError(t, err)
	assert.Equal(t, "calendar-gate", host.Registry().Points()[0].Name, "own points come first")
}

func TestProfilesAsEditorsSaveThem(t *testing.T) {
	const clean = "version: 1\nextends: skillhold\nforbid:\n  - mail:read\n"
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string]string{
		"bom.yaml": "\ufeff" + clean, "crlf.yaml": strings.ReplaceAll(clean, "\n", "\r\n"), "utf16.yml": string(wide),
		"empty-keys.yaml": "---\n" + clean + "points:\nbase:\nvariables:",
		"comments.json":   `{"version": 1, /* why */ "extends": "skillhold", "forbid": ["mail:read",],}`,
		"no-extension":    clean,
	} {
		cfg, err := enforce.ParseProfile(name, []byte(text))
		require.NoError(t, err, name)
		assert.Equal(t, []string{"mail:read"}, cfg.Forbid, name)
		assert.Nil(t, cfg.Allow, name)
	}
}

func TestBadProfiles(t *testing.T) {
	const head = "version: 1\nextends: skillhold\n"
	for profile, want := range map[string][]string{
		"":                                                        {"host.yaml:1:1", "empty"},
		"name: x":                                                 {"version"},
		"version: 2\nnew: key":                                    {"host.yaml:1:10", "upgrade"},
		"version: 0":                                              {"host.yaml:1:10"},
		"version: 1\nextends: other":                              {"host.yaml:2:10", "reference"},
		head + "forbidd: []":                                      {"host.yaml:3:1", "forbidd", `"forbid"`},
		head + "forbid: []\nforbid: []":                           {"host.yaml:4:1"},
		head + "allow:":                                           {"host.yaml:3:1", "write []"},
		head + "allow: mail:read":                                 {"host.yaml:3:8", "list"},
		head + "require_declared: yes":                            {"host.yaml:3:19"},
		head + "sandbox: {tier: [landlock]}":                      {"host.yaml:3:11", "tiers"},
		head + "forbid: [\"env:read:\xe9\"]":                      {"host.yaml:3:10", "UTF-8"},
		head + "forbid: [mail]":                                   {"host.yaml:3:10", `"mail"`},
		head + "forbid: [filesytem:read]":                         {"host.yaml:3:10", "did you mean filesystem:read"},
		head + "allow: [filesystem:read:$X]":                      {"host.yaml:3:9", "bind X"},
		head + "forbid: [filesystem:read:x]":                      {"host.yaml:3:10", "relative"},
		head + "forbid: [exec:run:py*]":                           {"host.yaml:3:10", "never a pattern"},
		head + "path: [bin]":                                      {"host.yaml:3:8", "not absolute"},
		head + "base: [mail]":                                     {"host.yaml:3:8"},
		head + "kinds: {env:read: name}":                          {"host.yaml:3:9", "already has"},
		head + "tool_map: {A*: {as: [B]}}":                        {"host.yaml:3:12", "exact name"},
		head + "forbid_together: [[a:b]]":                         {"host.yaml:3:20", "does not know"},
		head + "forbid_together: [[]]":                            {"host.yaml:3:19"},
		head + "forbid: [\"filesystem:read:/a/*.pem\"]":           {"host.yaml:3:10", "declare the folder"},
		head + "forbid_together: [[mail:read:inbox, llm:invoke]]": {"host.yaml:3:20", "bare kinds"},
		head + "points: [{name: p, boundary: rpc, holds: [a:b]}]": {"host.yaml:3:42", "does not know"},
		head + "servers: {s: {command: [s], grants: {a:b: [t]}}}": {"host.yaml:3:38", "add it under kinds"},
		head + "tool_map: {A: {as: [B]}, B: {needs: [tool:call:C]}, C: {as: [A]}}": {"host.yaml:3:12", "A -> B -> C -> A"},
	} {
		_, err := tryHost(profile)
		for _, text := range want {
			assert.ErrorContains(t, err, text, "%q", profile)
		}
	}
}

func TestBadConfigs(t *testing.T) {
	_, err := enforce.NewHost(enforce.Config{Rule: "lenient"})
	assert.ErrorContains(t, err, "use strict or conjunction")
	_, err = enforce.NewHost(enforce.Config{Shipped: true})
	assert.ErrorContains(t, err, "runner.New", "a live host never takes the shipped points on trust")
	_, err = enforce.Builtin("other")
	assert.ErrorContains(t, err, "skillhold or reference")
}

func FuzzProfile(f *testing.F) {
	sample, err := os.ReadFile(sampleProfile)
	require.NoError(f, err)
	f.Add(string(sample))
	f.Add(`{"version": 1, "forbid": ["filesystem:write:./"], "tool_map": {"A": {"as": ["Bash"]}}}`)
	f.Add("version: 1\nextends: workspace\nhide: ['~/**/a*', '!~/ab/', '/$V/a']\nlimits: {memory: 1.5GiB, cpu: 1m}")
	f.Fuzz(func(t *testing.T, profile string) {
		host, err := tryHost(profile)
		if err != nil {
			return
		}
		d, err := host.Evaluate(t.Context(), skill(t, "pdf", "tool:call:Read", "?mail:read", "filesystem:write:~"))
		if err != nil {
			require.ErrorContains(t, err, "cannot be resolved for this skill", "only a variable left to the load may fail it")
			return
		}
		require.NotEqual(t, d.Grant == nil, d.Err == nil)
	})
}

// Each kind derives a registry, so many would cost the square of their number.
func TestAProfileHasAtMostAThousandKinds(t *testing.T) {
	text := []byte("version: 1\nkinds:\n")
	for i := range 1000 {
		text = fmt.Appendf(text, "  k%d:read: none\n", i)
	}
	_, err := enforce.ParseProfile("host.yaml", text)
	require.NoError(t, err)
	_, err = enforce.ParseProfile("host.yaml", append(text, "  more:read: none\n"...))
	assert.ErrorContains(t, err, `host.yaml:3:3: "kinds" has too many entries`)
}

func TestAProfileHasLimits(t *testing.T) {
	for _, c := range []struct{ name, text, says string }{
		{"size", "# " + strings.Repeat("a", 1<<20), "limit of 1 MiB"},
		{"depth", "base: " + strings.Repeat("[", 65), "limit of 64 levels"},
		{"values", "base: [" + strings.Repeat("a,", 100_000) + "]", "limit of 100,000"},
		{"hidden paths", "hide: [" + strings.Repeat("/a,", 1001) + "]", "hide has over 1000 entries"},
	} {
		t.Run(c.name, func(t *testing.T) {
			cfg, err := enforce.ParseProfile("p.yaml", []byte("version: 1\n"+c.text))
			if err == nil {
				_, err = enforce.NewHost(cfg)
			}
			assert.ErrorContains(t, err, c.says)
		})
	}
}

// BenchmarkProfileGrowth shows by its two sizes that the cost is linear.
func BenchmarkProfileGrowth(b *testing.B) {
	for _, c := range []struct {
		key, piece string
		count      int
	}{
		{"undeclared", "- env:read:V%d", 1000},
		{"forbid", "- filesystem:read:/srv/%d", 1000},
		{"tool_map", "T%d: {needs: [mail:read]}", 1000},
		{"hide", `- "~/%[1]d/*"` + "\n  " + `- "!~/%[1]d/a"`, 50},
	} {
		for _, count := range []int{c.count, 10 * c.count} {
			data := []byte("version: 1\nextends: skillhold\n" + c.key + ":\n")
			for i := range count {
				data = fmt.Appendf(data, "  "+c.piece+"\n", i)
			}
			b.Run(fmt.Sprint(c.key, "/", count), func(b *testing.B) {
				for b.Loop() {
					cfg, err := enforce.ParseProfile("p.yaml", data)
					require.NoError(b, err)
					_, err = enforce.NewHost(cfg)
					require.NoError(b, err)
				}
			})
		}
	}
}
