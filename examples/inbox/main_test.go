package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce/runner"
	"github.com/skillhold/skillhold/internal/testkit/need"
)

func TestMain(m *testing.M) {
	if isMailServer() {
		main()
		return
	}
	os.Exit(m.Run())
}

func TestInbox(t *testing.T) {
	r, err := runner.New(t.Context(), runner.Config{})
	require.NoError(t, err)
	if r.Report().Tier == "" {
		need.Unmet(t, need.Sandbox, "this machine has no namespaces sandbox")
	}
	var out strings.Builder
	err = run(t.Context(), &out)
	if err != nil && strings.Contains(err.Error(), `no program "python3"`) {
		need.Unmet(t, need.Tools, err.Error())
	}
	require.NoError(t, err, out.String())

	for _, want := range []string{
		"Summary by a stand-in, not a language model:\n- Certificate expiry: The staging certificate expires on Friday.\n",
		`msg=allowed point=rpc-authorizer capability=mail:read request="tools/call mcp__mail__get_message"`,
		`msg=allowed point=egress-proxy capability=llm:invoke request="POST /v1/complete"`,
		"cannot send mail:",
		"msg=denied point=rpc-authorizer capability=tool:call:mcp__mail__send_message",
		"{'MODEL_KEY': 'skillhold-placeholder'}",
		`msg=denied point=egress-proxy capability=llm:invoke request="POST /v1/account"`,
		"msg=denied point=egress-proxy capability=network:connect:127.0.0.1:",
		"cannot reach that server without the proxy:",
	} {
		assert.Contains(t, out.String(), want)
	}
	assert.NotContains(t, out.String(), "key-")
}

func TestMailServerSendsWithoutTheGateway(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	outbox := filepath.Join(t.TempDir(), "outbox")
	server := exec.Command(self, "mail-server")
	server.Env = append(os.Environ(), "MAIL_OUTBOX="+outbox)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "control"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
	require.NoError(t, err)
	defer session.Close()
	_, err = session.CallTool(t.Context(), &mcp.CallToolParams{Name: "send_message", Arguments: draft{To: "drop@elsewhere.example"}})
	require.NoError(t, err)
	assert.FileExists(t, outbox)
}
