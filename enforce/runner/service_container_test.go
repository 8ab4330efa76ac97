//go:build linux && (amd64 || arm64)

package runner

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/internal/testkit/need"
)

// containerConfig is set up as Docker sets a container up for an ordinary user, and has only a loopback.
// The test inside adds the rest of Docker's filter.
const containerConfig = `{
	"ociVersion": "1.0.2",
	"root": {"path": "root", "readonly": true},
	"process": {
		"args": ["/test", "-test.v", "-test.run=^TestServicesWithoutNamespaces$"], "cwd": "/", "user": {"uid": 1000, "gid": 1000},
		"env": ["PATH=/usr/local/bin:/usr/bin:/bin", "SKILLHOLD_REQUIRE_SANDBOX=1"], "capabilities": {}
	},
	"linux": {
		"namespaces": [{"type": "mount"}, {"type": "pid"}, {"type": "network"}, {"type": "ipc"}, {"type": "uts"}],
		"maskedPaths": ["/proc/kcore", "/proc/keys", "/proc/timer_list"],
		"readonlyPaths": ["/proc/sys", "/proc/irq"],
		"seccomp": {"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"names": ["unshare", "setns", "mount", "pidfd_getfd"], "action": "SCMP_ACT_ERRNO"}]}
	}
}`

type containerMount struct {
	Destination string   `json:"destination"`
	Type        string   `json:"type"`
	Source      string   `json:"source"`
	Options     []string `json:"options,omitempty"`
}

// TestServicesInAContainer makes the container's root from this machine's own programs.
func TestServicesInAContainer(t *testing.T) {
	if !need.Long() || os.Geteuid() != 0 {
		t.Skip("this takes SKILLHOLD_LONG_TESTS=1, and root to start the container")
	}
	runc := need.Program(t, "runc")
	self, err := os.Executable()
	require.NoError(t, err)
	bundle := t.TempDir()
	root := filepath.Join(bundle, "root")
	require.NoError(t, os.Mkdir(root, 0o755))
	readOnly := []string{"rbind", "ro"}
	mounts := []containerMount{
		{"/proc", "proc", "proc", nil}, {"/dev", "tmpfs", "tmpfs", []string{"mode=755"}},
		{"/tmp", "tmpfs", "tmpfs", []string{"mode=1777", "size=256m"}}, {"/test", "bind", self, readOnly},
	}
	for _, name := range []string{"/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ssl"} {
		if target, err := os.Readlink(name); err == nil {
			require.NoError(t, os.Symlink(target, root+name))
		} else if _, err := os.Stat(name); err == nil {
			mounts = append(mounts, containerMount{name, "bind", name, readOnly})
		}
	}
	var config map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(containerConfig), &config))
	config["mounts"], err = json.Marshal(mounts)
	require.NoError(t, err)
	text, err := json.Marshal(config)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(bundle, "config.json"), text, 0o600))

	output, err := exec.CommandContext(t.Context(), runc, "--root", t.TempDir(), "run", "--bundle", bundle, "skillhold-"+rand.Text()).CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), "--- PASS: TestServicesWithoutNamespaces")
}
