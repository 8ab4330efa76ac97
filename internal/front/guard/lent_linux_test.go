package guard_test

import (
	"context"
	"io"
	"net/http"
	"net/http/cgi" //nolint:gosec // git's own server, for the test's own remote
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/internal/point/sandbox"
	. "github.com/skillhold/skillhold/internal/testkit/agenttest" //nolint:revive // scripts read better so
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
	"github.com/skillhold/skillhold/internal/testkit/usertest"
)

const corpHost, corpURL = "corp.example.test", "https://corp.example.test"

// withLogins has the user log in to one server, which has the project's remote, a registry and GitHub's API. It returns the flags for that.
func (u *user) withLogins(tier sandbox.Tier) []string {
	me := usertest.New(u.t, tier)
	me.Home, me.Project, me.Env["HOME"] = u.Home, u.Project, u.Home
	me.Has("gh")
	me.Has("npm")
	routes := http.NewServeMux()
	routes.Handle("/", &cgi.Handler{
		Path: sandboxtest.Program(u.t, "git"), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + u.Home, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=me"},
	})
	routes.HandleFunc("/api/v3/user", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"login": "logged-in"}`) })
	routes.HandleFunc("/npm/word/-/word-1.0.0.tgz", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, u.Path("~/word.tgz")) })
	me.LeadAllTo(me.Server(usertest.WithLogin(routes), corpHost))
	me.Env["GH_HOST"], me.Env["GH_ENTERPRISE_TOKEN"], me.Env["NPM_TOKEN"] = corpHost, usertest.Secret, usertest.Secret
	u.Write("~/.gitconfig", "[user]\nname = Someone\nemail = someone@example.test\n[credential]\nhelper = store\n")
	u.Write("~/.git-credentials", "https://me:"+usertest.Secret+"@"+corpHost+"\n")
	u.Write("~/.npmrc", "fetch-retries=0\nregistry="+corpURL+"/npm/\n//"+corpHost+"/npm/:_authToken=${NPM_TOKEN}\n")
	u.Write("~/package/package.json", `{"name": "word", "version": "1.0.0"}`)
	u.Write("package.json", `{"dependencies": {"word": "`+corpURL+`/npm/word/-/word-1.0.0.tgz"}}`)
	me.Free(`tar -C ~ -czf ~/word.tgz package; git init -qb main; git commit -q --allow-empty -m one
		git clone -q --bare . ~/app.git; git remote add origin ` + corpURL + `/app.git`)
	for name, value := range me.Env {
		u.Env = append(u.Env, name+"="+value)
	}
	u.skill("demo", "")
	profile := u.Write("~/profile/host.yaml", "version: 1\nextends: workspace\nproxy: {url: '"+me.Profile.Proxy.URL+"'}\n")
	return []string{"--tier", string(tier), "--host", profile}
}

// borrowAll has each command fail, and then work once allow has been called.
func (u *user) borrowAll(run func(script string) string, allow func(capability, script string)) {
	for _, step := range []struct{ capability, script, want string }{
		{"git:fetch:" + corpURL + "/app.git", "git fetch -q && git log --format=fetched-%s origin/main", "fetched-one"},
		{"git:push:" + corpURL + "/app.git", "git push origin main:pushed", "[new branch]"},
		{"credential:use:github-read", "gh api user", "logged-in"},
		{"packages:fetch:npm", "npm install", "added 1 package"},
	} {
		require.NotContains(u.t, run(step.script), step.want)
		allow(step.capability, step.script)
		require.Contains(u.t, run(step.script), step.want)
	}
	u.Write("control", "control-text")
	seen := run(`{ env; gh auth token; cat /proc/*/environ; grep -rsaho -e 'control-t.*' -e 'made-up-.*' . ~ "${SSL_CERT_FILE%/*}" ` +
		u.Home + `; } 2>&1 | grep -ao -e 'control-t[a-z]*' -e 'made-up-[a-z0-9-]*'`)
	assert.Contains(u.t, seen, "control-text")
	assert.NotContains(u.t, seen, usertest.Secret)
}

func TestGuardLendsWhatADenialNames(t *testing.T) {
	t.Parallel()
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		u := bareUser(t, Codex)
		u.install(u.withLogins(tier)...)
		t.Cleanup(u.requireNothingRuns)
		c := u.chat("one")
		c.start("demo")
		u.borrowAll(func(script string) string {
			result := c.bash(script)
			return result.stdout + result.stderr
		}, func(capability, _ string) {
			c.hook("Stop", nil)
			require.Contains(t, c.told(), "denied "+capability)
			c.say("skillhold allow")
		})
	})
}

func TestServeLendsWhatADenialNames(t *testing.T) {
	t.Parallel()
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		u := bareUser(t, Codex)
		serve := append([]string{u.program, "serve", ".agents/skills"}, u.withLogins(tier)...)
		wanted := make(chan string, 1)
		client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
			ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				if len(wanted) == 0 {
					return &mcp.ElicitResult{Action: "cancel"}, nil
				}
				assert.Contains(t, r.Params.Message, <-wanted)
				return &mcp.ElicitResult{Action: "accept", Content: Input{"answer": "allow for this conversation"}}, nil
			},
		})
		session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: u.command(serve...)}, nil)
		require.NoError(t, err)
		defer session.Close()
		call := func(tool string, arguments Input) string {
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
			require.NoError(t, err)
			return strings.TrimSpace(result.Content[0].(*mcp.TextContent).Text)
		}
		call("load_skill", Input{"name": "demo"})
		run := func(script string) string { return call("bash", Input{"command": script}) }
		u.borrowAll(run, func(capability, script string) {
			wanted <- capability
			require.Contains(t, run(script), "now allowed")
		})
	})
}
