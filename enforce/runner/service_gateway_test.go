package runner

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/registry"
	"github.com/skillhold/skillhold/selector"
)

func profileWithMail(t *testing.T, mail mailFixture) enforce.Config {
	kinds, err := new(registry.Registry).WithKind("calendar:read", selector.None)
	require.NoError(t, err)
	return enforce.Config{Registry: kinds, Servers: map[string]enforce.Server{"mail": mail.server(map[string][]string{
		"mail:read": {"list"}, "mail:read:inbox": {"list_inbox"}, "calendar:read": {"events"},
	})}}
}

func TestEachToolIsReachedThroughItsOwnCapability(t *testing.T) {
	for capability, want := range map[string][]string{
		"mail:read":                 {"list", "list_inbox"},
		"mail:read:inbox":           {"list_inbox"},
		"calendar:read":             {"events"},
		"tool:call:mcp__mail__send": {"send"},
		"tool:call:mcp__mail__list": {},
		"tool:call:mcp__mail__*":    {"send"},
	} {
		t.Run(capability, func(t *testing.T) {
			mail := newMailFixture(t)
			rig := newServiceRig(t, profileWithMail(t, mail), nil)
			out := rig.output("list; for tool in events list list_inbox send; do call mcp__mail__$tool; done; call task_stat", capability, "tool:call:task_stat")
			assert.Equal(t, want, mail.journal()[1:])
			assert.Equal(t, 5-len(want), strings.Count(out, "is not granted"), out)

			var reply struct {
				Result struct{ Tools []struct{ Name string } }
			}
			require.NoError(t, json.NewDecoder(strings.NewReader(out)).Decode(&reply))
			listed := []string{}
			for _, tool := range reply.Result.Tools {
				if name := strings.TrimPrefix(tool.Name, "mcp__mail__"); name != "crash" && name != "env" {
					listed = append(listed, name)
				}
			}
			assert.Equal(t, want, listed)
		})
	}
}

func TestCommandOwnsItsServers(t *testing.T) {
	mail, unused := newMailFixture(t), newMailFixture(t)
	profile := profileWithMail(t, mail)
	profile.Servers["mailer"] = unused.server(nil)
	rig := newServiceRig(t, profile, nil)

	cmd := rig.script("skill", "", "mail:read", "tool:call:mcp__mail__*")
	assert.Empty(t, mail.journal(), "loading starts nothing")
	require.NoError(t, cmd.Start())
	assert.DirExists(t, "/proc/"+mail.journal()[0])
	require.NoError(t, cmd.Wait())
	assert.NoDirExists(t, "/proc/"+mail.journal()[0])
	assert.Empty(t, unused.journal())
}

func TestFailedStartStopsTheServers(t *testing.T) {
	mail := newMailFixture(t)
	rig := newServiceRig(t, enforce.Config{Servers: map[string]enforce.Server{
		"mail":   mail.server(map[string][]string{"mail:read": {"lsit"}}),
		"broken": {Command: []string{"sh", "-c", `echo "bad token $TOKEN" >&2`}, Env: []string{"TOKEN"}},
	}}, map[string]string{"TOKEN": serviceSecret})

	assert.ErrorContains(t, rig.script("skill", "", "mail:read").Run(), "does not offer mcp__mail__lsit")
	assert.NoDirExists(t, "/proc/"+mail.journal()[0])
	assert.ErrorContains(t, rig.script("skill", "", "tool:call:mcp__broken__x").Run(), `it said "bad token ****`)
	assert.Contains(t, rig.decisions(), "not started skill sandbox ")
}

func TestCrashedServerIsAnErrorForTheSkill(t *testing.T) {
	rig := newServiceRig(t, profileWithMail(t, newMailFixture(t)), nil)
	out := rig.output("call mcp__mail__crash; call mcp__mail__send", "tool:call:mcp__mail__*")
	assert.Equal(t, 2, strings.Count(out, "has stopped"), out)
	assert.Contains(t, rig.decisions(), "failed skill rpc-authorizer tool:call:mcp__mail__crash")
	assert.Contains(t, rig.output("call mcp__mail__send", "tool:call:mcp__mail__*"), `"did":"send"`, "the next command gets a new one")
}

func TestServerIsFoundBesideTheProfileAndGetsOnlyItsVariables(t *testing.T) {
	t.Setenv("HOST_ONLY", "1")
	dir := t.TempDir()
	server := newMailFixture(t).server(nil)
	profile := enforce.Config{File: filepath.Join(dir, "host.yaml"), Path: []string{"/usr/bin", "/bin"}}
	require.NoError(t, os.WriteFile(profile.File, nil, 0o600))
	newServiceRig(t, profile, nil) // skips before the link, which not every system can make
	require.NoError(t, os.Symlink(server.Command[0], filepath.Join(dir, "mail")))
	server.Command[0], server.Env = "./mail", []string{"ACCOUNT"}
	profile.Servers = map[string]enforce.Server{"mail": server}

	rig := newServiceRig(t, profile, map[string]string{"ACCOUNT": "a", "HOME": "/h", "PATH": ".:/opt/bin", "MODEL_KEY": serviceSecret})
	assert.Contains(t, rig.output(`call mcp__mail__env; echo "[$ACCOUNT]"`, "tool:call:mcp__mail__env"),
		`{"env":"PATH=/opt/bin:/usr/bin:/bin HOME=/h ACCOUNT=a"}}}`+"\n[]\n")
}

func TestServersVariablesCannotBeDeclared(t *testing.T) {
	rig := newServiceRig(t, enforce.Config{
		Env:     []string{"MAIL_TOKEN", "MAIL_THEME"},
		Servers: map[string]enforce.Server{"mail": {Command: []string{"sh"}, Env: []string{"MAIL_TOKEN"}}},
	}, map[string]string{"MAIL_TOKEN": serviceSecret, "MAIL_THEME": "dark"})
	for _, capability := range []string{"env:read:MAIL_TOKEN", "env:read:MAIL_*"} {
		_, err := rig.load("skill", capability)
		assert.ErrorAs(t, err, new(*enforce.ForbiddenError), capability)
	}
	assert.Equal(t, "dark\n", rig.output(`echo "$MAIL_THEME$MAIL_TOKEN"`, "env:read:MAIL_THEME"))
}

// A pausedSkill runs each line that it is given, as a script, while other skills run too.
type pausedSkill struct {
	t   *testing.T
	in  io.Writer
	out *bufio.Reader
}

func (rig *serviceRig) startPaused(name string, capabilities ...string) (skill pausedSkill, end func()) {
	t := rig.t
	cmd := rig.script(name, `while read -r line; do echo $(eval "$line" 2>&1); done`, capabilities...)
	stdin, in, err := os.Pipe()
	require.NoError(t, err)
	defer stdin.Close()
	out, stdout, err := os.Pipe()
	require.NoError(t, err)
	defer stdout.Close()
	cmd.Stdin, cmd.Stdout = stdin, stdout
	require.NoError(t, cmd.Start())
	return pausedSkill{t, in, bufio.NewReader(out)}, func() {
		require.NoError(t, in.Close())
		require.NoError(t, cmd.Wait())
		require.NoError(t, out.Close())
	}
}

func (s pausedSkill) run(line string) string {
	_, err := io.WriteString(s.in, line+"\n")
	require.NoError(s.t, err)
	answer, err := s.out.ReadString('\n')
	require.NoError(s.t, err)
	return strings.TrimSpace(answer)
}

func TestTwoSkillsAtOnceKeepTheirOwnAccess(t *testing.T) {
	siteA, siteB, model := newLoopbackSite(t, httptest.NewServer), newLoopbackSite(t, httptest.NewServer), newLoopbackSite(t, httptest.NewServer)
	mail := newMailFixture(t)
	profile := profileWithMail(t, mail)
	profile.Upstreams = map[string]enforce.Upstream{"llm:invoke": model.asUpstream()}
	rig := newServiceRig(t, profile, map[string]string{"MODEL_KEY": serviceSecret})
	a, endA := rig.startPaused("monitor", "network:connect:"+siteA.addr, "llm:invoke", "mail:read", "kernel:introspect")
	defer endA()
	b, endB := rig.startPaused("observe", "network:connect:"+siteB.addr, "tool:call:mcp__mail__send")

	for _, c := range []struct {
		line, works string
		has, lacks  pausedSkill
	}{
		{"curl -s " + siteA.URL, "hello", a, b},
		{"curl -s " + siteB.URL, "hello", b, a},
		{"curl -s " + a.run("echo $MODEL_URL") + "/v1/ask", "hello", a, b},
		{"curl -s -x " + a.run("echo $HTTP_PROXY") + " " + siteA.URL, "hello", a, b},
		{"(SKILLHOLD_MCP_URL=" + a.run("echo $SKILLHOLD_MCP_URL") + "; call mcp__mail__list)", `"did":"list"`, a, b},
		{"call mcp__mail__list", `"did":"list"`, a, b},
		{"call mcp__mail__send", `"did":"send"`, b, a},
		{"list", "task_stat", a, b},
		{`rpc tools/call '{"name":"task_stat","arguments":{"task":"monitor"},"_meta":{"skill":"monitor"}}'`, `"name":"observe","state":"Running"`, a, b},
	} {
		assert.NotContains(t, c.lacks.run(c.line), c.works, c.line)
		assert.Contains(t, c.has.run(c.line), c.works, c.line)
	}
	assert.Len(t, siteA.requests(), 2)
	assert.Len(t, siteB.requests(), 1)
	assert.Len(t, model.requests(), 1)
	assert.Equal(t, []string{"list", "list", "send"}, mail.journal()[2:])
	assert.Contains(t, rig.decisions(), "allowed monitor kernel kernel:introspect")
	assert.Contains(t, rig.decisions(), "denied observe rpc-authorizer kernel:introspect")

	endB()
	assert.Contains(t, a.run("call task_stat"), `"name":"observe","state":"Dead","restarts":0`)
	_, endB = rig.startPaused("observe")
	defer endB()
	assert.Contains(t, a.run("call task_stat"), `"name":"observe","state":"Running","restarts":1`)
}
