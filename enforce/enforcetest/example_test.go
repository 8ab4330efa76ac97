package enforcetest_test

import (
	"testing"

	"github.com/skillhold/skillhold/enforce/enforcetest"
)

func ExampleRun() {
	var t *testing.T // the argument of your test

	enforcetest.Run(t, enforcetest.Profile(t, "testdata/host.yaml"), []enforcetest.Row{
		{
			Skills: []string{"testdata/skills/review", "testdata/skills/query"},
			Allow:  []string{"shell:run:git diff | jq .", "filesystem:write:/srv/project/out/review.md"},
			Deny:   []string{"shell:run:git push", "filesystem:write:/srv/project/go.mod"},
		},
		{
			Skills:  []string{"testdata/skills/silent"},
			Refused: []enforcetest.Refusal{{Code: "undeclared"}},
		},
	})
}
