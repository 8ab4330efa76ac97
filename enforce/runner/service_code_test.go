package runner

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce"
)

func TestWriteGrantCannotCoverAServersCode(t *testing.T) {
	newServiceRig(t, enforce.Config{}, nil) // skips before the links, which not every system can make
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	at := func(name string) string { return filepath.Join(root, name) }
	for name, text := range map[string]string{
		"profile/host.yaml": "", "profile/lib/near.py": "", "profile/out/result": "", "data/note": "", "code-not/file": "",
		"code/server": "#!" + at("runtime/run"), "runtime/run": "", "script/server.py": "", "settings/a b.conf": "", "inline/server": "",
		"bin/by-env": "#!/usr/bin/env tool", "versions/tool": "", "link/file": "", "through/file": "", "later/file": "",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(at(name)), 0o700))
		require.NoError(t, os.WriteFile(at(name), []byte(text), 0o700))
	}
	for name, target := range map[string]string{
		"link/server": "../through/code/server", "through/code": at("code"), "bin/tool": at("versions/tool"),
		"alias": "code", "dangling": "later/deeper",
	} {
		require.NoError(t, os.Symlink(target, at(name)))
	}
	profile := enforce.Config{File: at("profile/host.yaml"), Servers: map[string]enforce.Server{
		"linked":   {Command: []string{at("link/server"), at("data"), at("absent/cache.db")}},
		"scripted": {Command: []string{"sh", at("script/server.py"), "lib/near.py", at("settings/a b.conf"), "--require=" + at("unborn/hook.js")}},
		"inline":   {Command: []string{"sh", "-c", "exec '" + at("inline/server") + "' --stdio"}},
		"on-path":  {Command: []string{"by-env"}},
		"missing":  {Command: []string{at("dangling/bin/server")}},
	}}
	env := map[string]string{"PATH": at("shadow/bin") + ":" + at("bin")}
	rig := newServiceRig(t, profile, env)
	profile.Servers = nil
	control := newServiceRig(t, profile, env)

	for tree, want := range map[string]string{
		"code": "a program of", "code/server": "a program of", "alias": "a program of", "link": "a program of", "through": "a program of",
		"runtime": "a program of", "versions": "a program of", "later": "a program of", "later/deeper/bin": "a program of",
		"script": "a file in the command", "profile/lib": "a file in the command", "settings": "a file in the command",
		"unborn": "a file in the command", "inline": "a file in the command",
		"shadow": "on the PATH", "bin": "on the PATH", "profile": "working directory", ".": "runs unconfined",
		"data": "", "absent": "", "code-not": "", "profile/out": "", "later/file": "",
	} {
		capability := "filesystem:write:" + at(tree)
		control.grant("skill", capability)
		rig.grant("skill", strings.Replace(capability, "write", "read", 1))
		_, err := rig.load("skill", capability)
		if want == "" {
			assert.NoError(t, err, tree)
			continue
		}
		assert.ErrorAs(t, err, new(*enforce.UnverifiableCapabilityError), tree)
		assert.ErrorContains(t, err, want, tree)
	}
}

func TestConjunctionRuleCannotStartASkillThatWritesAServersCode(t *testing.T) {
	code, beside := t.TempDir(), t.TempDir()
	rig := newServiceRig(t, enforce.Config{
		Rule: enforce.Conjunction, Servers: map[string]enforce.Server{"mail": {Command: []string{filepath.Join(code, "server")}}},
	}, nil)
	assert.ErrorContains(t, rig.script("skill", "", "filesystem:write:"+code).Run(), "runs unconfined")
	assert.NoError(t, rig.script("skill", "", "filesystem:write:"+beside).Run())
}
