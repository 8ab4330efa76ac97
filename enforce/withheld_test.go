//go:build linux

package enforce_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/afero"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/manifest"
)

// plant makes files, and links from "name -> target", in a new folder.
func plant(t *testing.T, entries ...string) string {
	root := realTempDir(t)
	for _, entry := range entries {
		name, target, isLink := strings.Cut(entry, " -> ")
		require.NoError(t, os.MkdirAll(filepath.Dir(root+"/"+name), 0o755))
		if isLink {
			require.NoError(t, os.Symlink(target, root+"/"+name))
		} else {
			require.NoError(t, os.WriteFile(root+"/"+name, []byte("name: s\nentrypoint: run.sh\ncapabilities: []\n"), 0o644))
		}
	}
	return root
}

func TestNoGrantAllowsAWriteToWhatDecidesTheNextLoad(t *testing.T) {
	root := plant(t, "store/real.yaml", "s/skill.yaml -> ../store/real.yaml", "s/run.sh", "etc/host.yaml", "profile -> etc/host.yaml", "alias -> s")
	require.NoError(t, os.Link(root+"/s/run.sh", root+"/hard"))
	m, err := manifest.Read(afero.NewOsFs(), root+"/s")
	require.NoError(t, err)
	grant, err := hostOverFiles(t, enforce.Config{File: root + "/profile"}).Load(t.Context(), m, enforce.WithCapabilities("filesystem:write:"+root))
	require.NoError(t, err)

	for _, name := range []string{"s/skill.yaml", "store/real.yaml", "alias/run.sh", "hard", "s/skill.json", "s/Skill.MD", "profile", "etc/host.yaml"} {
		denied := denial(t, grant, "filesystem:write:"+root+"/"+name)
		assert.Empty(t, denied.Missing, name)
		assert.Contains(t, denied.Reason, "stay read-only", name)
		assert.True(t, grant.Allows("filesystem:read", root+"/"+name), name)
	}
	for _, name := range []string{"other", "s/notes.md", "s/sub/skill.json", "etc/other.yaml"} {
		assert.True(t, grant.Allows("filesystem:write", root+"/"+name), name)
	}
}

func TestSelfWritable(t *testing.T) {
	root := plant(t, "store/real.yaml", "skills/s/skill.yaml -> ../../store/real.yaml", "links/s -> ../skills/s")
	m, err := manifest.Read(afero.NewOsFs(), root+"/links/s")
	require.NoError(t, err)
	for _, c := range []struct {
		name, written string
		cfg           enforce.Config
		warns         bool
	}{
		{name: "a parent folder", written: root + "/skills", warns: true},
		{name: "the folder of a link to the skill", written: root + "/links", warns: true},
		{name: "the folder that the manifest leads to", written: root + "/store", warns: true},
		{name: "a folder beside it", written: root + "/skills/s2"},
		{name: "a parent that is read-only", written: root + "/skills", cfg: enforce.Config{ReadOnly: []string{root + "/skills/*"}}},
		{name: "a described host's folder", written: root, cfg: enforce.Config{Described: true}},
		{name: "a described host's variable", written: "${P}", cfg: enforce.Config{Described: true, Variables: map[string]string{"P": root}}, warns: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			grant, err := hostOverFiles(t, c.cfg).Load(t.Context(), m, enforce.WithCapabilities("filesystem:write:"+c.written))
			require.NoError(t, err)
			assert.Equal(t, c.warns, slices.Contains(codes(grant.Warnings()), "self-writable"))
		})
	}
}

func TestLinksDoNotGetRoundHide(t *testing.T) {
	root := plant(t, "real/conf/top", "real/.env -> conf/top", "real/conf/deep", "real/a/.env -> ../conf/deep", "real/b/.env", "real/innocent -> b/.env",
		"real/.env.example -> b/.env", "real/vault/key", "real/keys -> vault", "real/open", "p -> real")
	host := hostOverFiles(t, enforce.Config{
		Variables: map[string]string{"P": root + "/p"},
		Hide:      []string{"${P}/**/.env*", "!${P}/.env.example", "${P}/keys"},
	})
	grant, err := host.Load(t.Context(), skill(t, "s", "filesystem:read:${P}"))
	require.NoError(t, err)
	for _, top := range []string{"/p/", "/real/"} {
		for _, name := range []string{".env", "conf/top", "a/.env", "innocent", ".env.example", "keys/key", "vault/key", "conf/../b/.env"} {
			denied := denial(t, grant, "filesystem:read:"+root+top+name)
			assert.Empty(t, denied.Missing, name)
			assert.Contains(t, denied.Reason, "hides", name)
		}
		assert.True(t, grant.Allows("filesystem:read", root+top+"open"))
	}
}

func TestWorkspaceKeepsWhatHooksAndSkillsLinkTo(t *testing.T) {
	root := plant(t, "scripts/check", "scripts/other", ".git/hooks/pre-commit -> ../../scripts/check", "skills/a/SKILL.md", ".claude/skills -> ../skills")
	cfg, err := enforce.Builtin("workspace")
	require.NoError(t, err)
	host := hostOverFiles(t, enforce.Config{ReadOnly: cfg.ReadOnly, Variables: map[string]string{"PROJECT_DIR": root}})
	grant, err := host.Load(t.Context(), skill(t, "s", "filesystem:write:"+root))
	require.NoError(t, err)
	write := "filesystem:write:" + root
	assertAllows(t, grant, []string{write + "/scripts/other"}, []string{write + "/scripts/check", write + "/skills/a/SKILL.md", write + "/skills/new/SKILL.md"})
}

func TestADenialNeverSaysWhereALinkLeads(t *testing.T) {
	root := realTempDir(t)
	for _, folder := range []string{"/p", "/target-name/forbidden"} {
		require.NoError(t, os.MkdirAll(root+folder, 0o755))
	}
	require.NoError(t, os.Symlink(root+"/target-name", root+"/p/link"))
	require.NoError(t, os.Symlink(root+"/target-name", root+"/outside"))
	require.NoError(t, os.Symlink("loop", root+"/target-name/loop"))
	host := hostOverFiles(t, enforce.Config{Forbid: []string{"filesystem:read:" + root + "/target-name/forbidden"}})
	m := skill(t, "s", "filesystem:read:"+root+"/p")
	grant, err := host.Load(t.Context(), m)
	require.NoError(t, err)

	for _, kind := range []string{"filesystem:read", "filesystem:write", "exec:run"} {
		for _, link := range []string{"/p/link", "/outside"} {
			for _, rest := range []string{"", "/a", "/loop", "/forbidden/a", "/a/../../b", "/" + strings.Repeat("a", 300)} {
				denied := denial(t, grant, kind+":"+root+link+rest)
				assert.NotContains(t, denied.Error()+strings.Join(denied.Missing, " "), "target-name")
			}
		}
	}
	missing := denial(t, grant, "filesystem:read:"+root+"/p/link/a").Missing
	grant, err = host.Load(t.Context(), m, enforce.WithCapabilities(missing...))
	require.NoError(t, err)
	assert.True(t, grant.Allows("filesystem:read", root+"/p/link/a"))
}
