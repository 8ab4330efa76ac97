package main

import (
	"testing"

	"github.com/skillhold/skillhold/enforce/enforcetest"
)

func TestPolicy(t *testing.T) {
	enforcetest.Run(t, enforcetest.Profile(t, "host.yaml"), []enforcetest.Row{
		{
			Skills: []string{"skills/house-style"},
			Allow:  []string{"filesystem:read:/project/docs/style.md"},
			Deny:   []string{"filesystem:read:/project/go.mod", "shell:run:ls"},
		},
		{Skills: []string{"skills/sort-lines"}, Deny: []string{"shell:run:sort a | uniq -c"}},
		{Skills: []string{"skills/auto-format"}, Refused: []enforcetest.Refusal{{Capability: "hook:run"}}},
		{Skills: []string{"skills/notes", "skills/release-notes"}, Refused: []enforcetest.Refusal{{Code: "forbidden"}}},
	})
}
