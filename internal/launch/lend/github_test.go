//go:build linux && (amd64 || arm64)

package lend_test

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
	"github.com/skillhold/skillhold/internal/testkit/usertest"
)

func TestGh(t *testing.T) {
	t.Parallel()
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		u := usertest.New(t, tier)
		u.Has("gh")
		var mu sync.Mutex
		var seen []string
		u.LeadAllTo(u.Server(usertest.WithLogin(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			seen = append(seen, r.Method+" "+r.Host+r.URL.Path)
			_, _ = io.WriteString(w, `{"data": {}}`)
		})), "api.github.com"))
		u.Write(".config/gh/hosts.yml", "github.com:\n  user: me\n  oauth_token: "+usertest.Secret+"\n  users:\n    me:\n      oauth_token: "+usertest.Secret+"\n")
		u.Write(".config/gh/config.yml", "version: 1\n")
		const read, all = "credential:use:github-read", "credential:use:github"
		const mutation = `gh api graphql -f query='mutation { addStar }'`

		u.Lacks(read, "gh api user")
		u.Works(`gh api user; gh api graphql -f query='{ viewer { login } }'`, read)
		u.Lacks(all, mutation, read)
		u.Lacks(all, "gh api -X DELETE repos/me/r", read)
		u.Lacks(all, `echo '{"query": "\u006dutation { addStar }"}' | gh api graphql --input -`, read)
		u.Works(mutation+"; gh api -X DELETE repos/me/r; gh auth token", all)
		u.SeesNoSecret(all)

		mu.Lock()
		defer mu.Unlock()
		assert.Equal(t, "GET api.github.com/user, POST api.github.com/graphql, POST api.github.com/graphql, DELETE api.github.com/repos/me/r", strings.Join(seen, ", "))
	})
}
