package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/enforce/enforcetest"
)

func TestPolicy(t *testing.T) {
	profile, err := readProfile(profileYAML)
	require.NoError(t, err)
	profile.Variables = map[string]string{"PROJECT_DIR": "/srv/project"}

	enforcetest.RunFS(t, profile, skills, []enforcetest.Row{
		{
			Skills: []string{"skills/notes"},
			Allow:  []string{"filesystem:read:/srv/project/go.mod", "filesystem:write:/srv/project/out/notes.md"},
			Deny:   []string{"filesystem:write:/srv/project/go.mod", "shell:run:ls"},
		},
		{Skills: []string{"skills/sort-lines"}, Deny: []string{"shell:run:sort a | uniq -c"}},
		{Skills: []string{"skills/sort-lines", "skills/count-repeats"}, Allow: []string{"shell:run:sort a | uniq -c"}},
		{Skills: []string{"skills/auto-format"}, Refused: []enforcetest.Refusal{{Capability: "hook:run"}}},
		{Skills: []string{"skills/notes", "skills/release-notes"}, Refused: []enforcetest.Refusal{{Code: "forbidden"}}},
	})
}

func TestOperatorsGrants(t *testing.T) {
	profile, err := readProfile(profileYAML)
	require.NoError(t, err)

	enforcetest.RunFS(t, profile, skills, []enforcetest.Row{
		{Allow: []string{"tool:call:load_skill"}, Deny: []string{"filesystem:read:/project", "tool:call:read_file"}},
		{
			Skills:  []string{"skills/house-style"},
			Options: []enforce.LoadOption{enforce.WithVariable("PROJECT_DIR", "/srv/other")},
			Allow:   []string{"filesystem:read:/srv/other/docs/style.md"},
			Deny:    []string{"filesystem:read:/srv/other/go.mod", "filesystem:read:/project/docs/style.md"},
		},
		{
			Skills: []string{"skills/release-notes"},
			Allow:  []string{"network:connect:example.com:443"},
			Deny:   []string{"network:connect:example.org:443"},
		},
	})
}
