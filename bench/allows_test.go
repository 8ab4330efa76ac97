package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cedar-policy/cedar-go"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/manifest"
)

// Cedar gets the same grants as permit policies, and a request built beforehand.
// Both are asked about the last grant.
func BenchmarkAllows(b *testing.B) {
	for _, c := range []struct{ name, kind, granted, asked, condition string }{
		{"tool", "tool:call", "mcp__notes__get%d", "mcp__notes__get%d", `== "mcp__notes__get%d"`},
		{"host", "network:connect", "api%d.example.com:443", "api%d.example.com:443", `== "api%d.example.com:443"`},
		{"path", "filesystem:read", "/srv/data/%d", "/srv/data/%d/reports/q1.txt", `like "/srv/data/%d/*"`},
	} {
		for _, n := range []int{10, 1000} {
			b.Run(fmt.Sprintf("%s/%d", c.name, n), func(b *testing.B) {
				m, err := manifest.Parse("skill.json", manifestJSON(b, numbered(n, c.kind+":"+c.granted)))
				require.NoError(b, err)
				grant, err := describedHost(b, nil).Load(b.Context(), m)
				require.NoError(b, err)
				asked := fmt.Sprintf(c.asked, n-1)

				permits := numbered(n, `permit(principal, action == Action::"`+c.kind+`", resource) when { context.asked `+c.condition+` };`)
				policies, err := cedar.NewPolicySetFromBytes("grants.cedar", []byte(strings.Join(permits, "\n")))
				require.NoError(b, err)
				request := cedar.Request{
					Principal: cedar.NewEntityUID("Skill", "s"),
					Action:    cedar.NewEntityUID("Action", cedar.String(c.kind)),
					Resource:  cedar.NewEntityUID("Host", "h"),
					Context:   cedar.NewRecord(cedar.RecordMap{"asked": cedar.String(asked)}),
				}
				entities := cedar.EntityMap{}

				ask := func() {
					if !grant.Allows(c.kind, asked) {
						b.Fatal("skillhold denied it")
					}
				}
				race(b, 1000, time.Nanosecond, entrant{"skillhold", ask}, entrant{"cedar", func() {
					if decision, _ := cedar.Authorize(policies, entities, request); decision != cedar.Allow {
						b.Fatal("cedar denied it")
					}
				}})
				b.ReportMetric(testing.AllocsPerRun(100, ask), "skillhold-allocs")
			})
		}
	}
}
