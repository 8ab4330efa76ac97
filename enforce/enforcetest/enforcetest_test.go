package enforcetest

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/manifest"
)

var skills = os.DirFS("testdata/skills")

func TestRowsThatHold(t *testing.T) {
	cfg := Profile(t, "testdata/host.yaml")
	cfg.Described = false // as a live host has it; NewHost alone would refuse this
	elsewhere := []enforce.LoadOption{enforce.WithVariable("PROJECT_DIR", "/other"), enforce.WithCapabilities("env:read:TZ")}

	RunFS(t, cfg, skills, []Row{
		{Allow: []string{"tool:call:load_skill"}, Deny: []string{"tool:call:Bash", "mail:read"}},
		{Options: elsewhere, Allow: []string{"env:read:TZ"}},
		{
			Skills: []string{"review"},
			Allow:  []string{"filesystem:read:/srv/project/out/a", "Shell:Run:git diff\ngit diff --stat"},
			Deny:   []string{"shell:run:git diff | jq .", "shell:run:git diff $(id)", "filesystem:write:/srv/docs"},
		},
		{Skills: []string{"review", "query"}, Allow: []string{"shell:run:git diff | jq ."}},
		{Skills: []string{"review"}, Options: elsewhere, Allow: []string{"filesystem:write:/other/out"}, Deny: []string{"filesystem:write:/srv/project/out"}},
		{Skills: []string{"hooked"}, Refused: []Refusal{{Capability: "Hook:Run"}, {"filesystem:read:docs", "unresolvable-selector"}}},
		{Skills: []string{"broken", "silent"}, Refused: []Refusal{{Code: "invalid-manifest"}, {Code: "undeclared"}}},
	})
	Run(t, cfg, []Row{
		{Name: "from disk", Skills: []string{"testdata/skills/inbox"}, Allow: []string{"mail:read"}},
		{
			Skills:  []string{"testdata/skills/inbox", "testdata/skills/fetch"},
			Refused: []Refusal{{"mail:read", "forbidden"}, {"network:connect:example.com", "forbidden"}},
		},
	})
}

func TestFailureMessages(t *testing.T) {
	host, err := enforce.NewHost(Profile(t, "testdata/host.yaml"))
	require.NoError(t, err)
	review, hooked := []string{"review"}, []string{"hooked"}

	for name, c := range map[string]struct {
		row  Row
		want []string // the start of each message
	}{
		"nothing asserted": {Row{Skills: review}, []string{"it asserts nothing"}},
		"empty refusal":    {Row{Skills: hooked, Refused: []Refusal{{}}}, []string{"an empty Refusal asserts nothing"}},
		"both":             {Row{Refused: []Refusal{{Code: "forbidden"}}, Deny: []string{"mail:read"}}, []string{"refused skills have no grant"}},
		"missing skill": {
			Row{Skills: []string{"reveiw"}, Refused: []Refusal{{Code: "invalid-manifest"}}},
			[]string{`the skill "reveiw" was neither loaded nor refused: `},
		},
		"not allowed": {
			Row{Skills: review, Allow: []string{"filesystem:write:/etc"}},
			[]string{`want allowed, but "filesystem:write:/etc" is not granted: filesystem:write is granted only for "/srv/project/out"`},
		},
		"not denied": {
			Row{Skills: review, Deny: []string{"filesystem:read:/srv/project/out/a", "tool:call:load_skill"}},
			[]string{
				`want denied, but "filesystem:read:/srv/project/out/a" is allowed by "filesystem:write:${PROJECT_DIR}/out" from the manifest, for skill "review", at review/skill.json:1:61, held by sandbox`,
				`want denied, but "tool:call:load_skill" is allowed by "tool:call:load_skill" from the profile, for skill "review", at testdata/host.yaml:5:8`,
			},
		},
		"allowed only together": {
			Row{Skills: []string{"review", "query"}, Deny: []string{"shell:run:git diff | jq ."}},
			[]string{`want denied, but "shell:run:git diff | jq ." is allowed by "shell:run:git diff *" from the manifest, for skill "review", at review/skill.json:1:37, held by rpc-authorizer; and by "shell:run:jq *"`},
		},
		"denials that prove nothing": {
			Row{Skills: review, Deny: []string{
				"filesystem:wirte:/etc", "filesystem:write:${PROJECT_DIR}/out", "filesystem:write", "shell", "env:read: TZ", "env:read:AWS_*",
			}},
			[]string{
				`"filesystem:wirte:/etc" is no request that a grant could allow: `,
				`"filesystem:write:${PROJECT_DIR}/out" is no request that a grant could allow: the path is relative`,
				`"filesystem:write" is no request that a grant could allow: nothing is named`,
				`"shell" is no request`, `"env:read: TZ" is no request`, `"env:read:AWS_*" is no request that a grant could allow: a request is never a pattern`,
			},
		},
		"refused, so Deny proves nothing": {
			Row{Skills: []string{"silent", "broken"}, Deny: []string{"mail:read"}},
			[]string{`unexpected refusal [undeclared]: silent/skill.json:1:1: skill "silent"`, `unexpected refusal [invalid-manifest]: broken/skill.json:1:20`},
		},
		"one refusal more": {
			Row{Skills: hooked, Refused: []Refusal{{Capability: "filesystem:read:docs"}, {Capability: "mail:read"}}},
			[]string{
				`want "mail:read" refused, but the skills are refused only for other reasons`,
				`unexpected refusal [no-enforcement-point]: hooked/skill.json:1:37: skill "hooked": capability "hook:run" has no enforcement point`,
			},
		},
		"another code": {
			Row{Skills: hooked, Refused: []Refusal{{"hook:run", "forbidden"}, {Code: "unresolvable-selector"}}},
			[]string{`want "hook:run" refused as forbidden, but it is refused as no-enforcement-point`, `unexpected refusal [no-enforcement-point]`},
		},
		"loads": {
			Row{Skills: []string{"query"}, Refused: []Refusal{{Capability: "shell:run:jq *"}, {Capability: "hook:run"}, {Capability: "mail:read"}, {Code: "forbidden"}}},
			[]string{
				`want "shell:run:jq *" refused, but the skills load, with "shell:run:jq *" from the manifest, for skill "query"`,
				`want "hook:run" refused, but it is optional`,
				`want "mail:read" refused, but the skills load, and nothing declares it`,
				`want a refusal as forbidden, but the skills load`,
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := c.row.failures(t.Context(), host, func(path string) (*manifest.Manifest, error) { return manifest.ReadFS(skills, path) })
			require.Len(t, got, len(c.want))
			for i, want := range c.want {
				assert.Equal(t, want, got[i][:min(len(want), len(got[i]))], got[i])
			}
		})
	}
}

// Only a test that really fails shows what its author reads, so this one runs itself.
func TestWhatGoTestPrints(t *testing.T) {
	if os.Getenv("ENFORCETEST_FAIL") != "" {
		cfg := Profile(t, "testdata/host.yaml")
		t.Run("table", func(t *testing.T) {
			RunFS(t, cfg, skills, []Row{
				{Name: "holds", Deny: []string{"mail:read"}},
				{Skills: []string{"review", "query"}, Deny: []string{"filesystem:wirte:/etc"}},
			})
		})
		t.Run("empty", func(t *testing.T) { Run(t, cfg, nil) })
		t.Run("missing", func(t *testing.T) { Profile(t, "testdata/none.yaml") })
		t.Run("unparsable", func(t *testing.T) { Profile(t, "testdata/skills/silent/skill.json") })
		t.Run("policy", func(t *testing.T) { Run(t, enforce.Config{Forbid: []string{"no:such"}}, []Row{{}}) })
		return
	}

	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestWhatGoTestPrints$")
	cmd.Env = append(os.Environ(), "ENFORCETEST_FAIL=1")
	output, err := cmd.CombinedOutput()
	require.Error(t, err)
	for _, pattern := range []string{
		`table/review\+query .*\n +enforcetest_test\.go:\d+: row 2 \(review\+query\): "filesystem:wirte:/etc" .*filesystem:write`,
		`empty .*\n +enforcetest_test\.go:\d+: the table has no rows`,
		`missing .*\n.*cannot read the profile`,
		`unparsable .*\n.*the profile is bad`,
		`policy .*\n.*the profile is bad: .*no:such`,
	} {
		assert.Regexp(t, pattern, string(output))
	}
	assert.NotContains(t, string(output), "table/holds")
}
