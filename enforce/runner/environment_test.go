//go:build linux && (amd64 || arm64)

package runner_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
)

func environmentOf(s *site, grant *enforce.Grant) map[string]string {
	s.t.Helper()
	output, err := s.run(grant, "env")
	require.NoError(s.t, err, output)
	env := map[string]string{}
	for line := range strings.Lines(output) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		env[name] = value
	}
	return env
}

func TestAVariableIsGrantedByItsExactName(t *testing.T) {
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		s := newSite(t, tier)
		for name, value := range map[string]string{"HOME": "/home/a", "HOME_SSH_KEY_PATH": "secret", "HOMEBREW_GITHUB_API_TOKEN": "secret", "home": "secret"} {
			s.env[name] = value
			t.Setenv(name, value)
		}
		env := environmentOf(s, s.grant("env:read:HOME", "env:read:UNSET"))
		assert.Equal(t, map[string]string{
			"HOME": "/home/a", "TMPDIR": env["TMPDIR"], "LANG": "C.UTF-8", "PATH": "/usr/bin:/bin:/usr/local/bin", "SKILL_DIR": s.path("skill"),
		}, env)
		assert.NotEqual(t, s.env["TMPDIR"], env["TMPDIR"])
		assert.Equal(t, "secret", environmentOf(s, s.grant("env:read:HOME_SSH_KEY_PATH"))["HOME_SSH_KEY_PATH"])
	})
}

func TestASubprocessCannotWriteThroughTMPDIR(t *testing.T) {
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		s := newSite(t, tier)
		s.env["TMPDIR"] = s.path("elsewhere")
		require.NoError(t, os.Mkdir(s.path("elsewhere"), 0o755))
		const script = `echo >scratch/granted && sh -c 'echo >"$TMPDIR/leak"'`

		s.fails(s.grant("filesystem:write:$SITE/scratch", "env:read:TMPDIR"), "sh", "-c", script)
		assert.FileExists(t, s.path("scratch/granted"))
		s.prints("", s.grant("filesystem:write:$SITE/scratch"), "sh", "-c", script) // into its private folder
		left, err := os.ReadDir(s.path("elsewhere"))
		require.NoError(t, err)
		assert.Empty(t, left)

		control := exec.Command("sh", "-c", script)
		control.Dir, control.Env = s.dir, []string{"TMPDIR=" + s.env["TMPDIR"], "PATH=/usr/bin:/bin"}
		require.NoError(t, control.Run())
		assert.FileExists(t, s.path("elsewhere/leak"))
	})
}

func TestThePrivateFoldersStartEmpty(t *testing.T) {
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		s := newSite(t, tier)
		for range 2 {
			s.prints("", s.grant("env:read:HOME"), "sh", "-c", `set -C; echo >"$HOME/a" && echo >"$TMPDIR/a"`)
		}
	})
}

func TestWhatWinsInTheEnvironment(t *testing.T) {
	sandboxtest.Require(t, sandbox.Namespaces)
	s := newSite(t, sandbox.Namespaces, func(_ string, profile *enforce.Config) {
		profile.Runtime.Env = map[string]string{"LANG": "runtime", "TZ": "runtime"}
	})
	s.env["TZ"], s.env["SITE"], s.env["SKILL_DIR"] = "declared", "declared", "declared"
	env := environmentOf(s, s.grant("env:read:TZ", "env:read:SITE", "env:read:SKILL_DIR", "filesystem:read:$SITE/in"))
	assert.Subset(t, env, map[string]string{"LANG": "runtime", "TZ": "declared", "SITE": s.dir, "SKILL_DIR": s.path("skill")})
}
