//go:build linux && (amd64 || arm64)

package lend_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/skillhold/skillhold/internal/launch/lend"
	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/usertest"
)

func TestADenialNamesTheToolThatAskedWhereRegistriesShareAServer(t *testing.T) {
	t.Parallel()
	for tool, script := range map[string]string{
		"npm": "npm view word", "pip": "python3 -m pip download --retries 0 word", "uv": "echo word | UV_HTTP_RETRIES=0 uv pip compile -",
		"go": "go list -m example.test/word@latest",
	} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			u := usertest.New(t, sandbox.Namespaces)
			if tool != "pip" {
				mayHave(t, u, tool)
			} else if exec.CommandContext(t.Context(), "/usr/bin/python3", "-m", "pip", "--version").Run() != nil {
				t.Skip("the system's Python has no pip")
			}
			const server = "https://corp.example.test"
			u.Write(".npmrc", "fetch-retries=0\nregistry="+server+"/npm/\n")
			u.Write(".cargo/config.toml", "[registries.corp]\nindex = 'sparse+"+server+"/cargo/'\n")
			u.Env["PIP_INDEX_URL"], u.Env["UV_DEFAULT_INDEX"], u.Env["GOPROXY"] = server+"/simple", server+"/simple", server+"/go"
			u.LeadAllTo(u.Server(&registry{}, "corp.example.test"))
			u.Write(".cargo/bin/cargo", "#!/bin/sh\n")
			u.Env["PATH"] += ":" + u.Home + "/.cargo/bin"

			u.Lacks("packages:fetch:"+tool, script)
			u.Lacks("packages:fetch:"+tool, script, "packages:fetch:cargo")
			assert.Empty(t, u.Held(script, "packages:fetch:"+tool).Denied, "the control")
		})
	}
}

func TestAnOfflineInstallAsksForNoAudit(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	u.Has("npm")
	withNpmRegistry(u)
	u.Free("npm install; rm -r node_modules; sed -i /^audit/d ~/.npmrc")
	u.Works("npm ci")
	assert.NotEmpty(t, u.Held("npm audit").Denied, "the control")
}

func TestADenialNamesGhWhereItsServerIsLentForGit(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	u.Has("gh")
	u.Env["GH_HOST"] = "corp.example.test"
	u.Write(".config/gh/hosts.yml", "corp.example.test:\n  oauth_token: "+usertest.Secret+"\n")
	u.Write(".config/gh/config.yml", "version: 1\n")
	u.Free("git remote add origin https://corp.example.test/me/mine.git")
	u.LeadAllTo(u.Server(usertest.WithLogin(&registry{files: map[string]string{"/api/v3/user": "{}"}}), "corp.example.test"))

	u.Lacks(lend.GitHubRead, "gh api user", "git:fetch:origin")
	u.Works("gh api user", "git:fetch:origin", lend.GitHubRead)
}

// Go asks for a tunnel as gh and git-lfs do, so the first guess may be wrong.
func TestEachDenialNamesAFurtherCapabilityWhereOneServerHasAll(t *testing.T) {
	t.Parallel()
	const script = "go list -m corp.invalid/word@latest"
	u := usertest.New(t, sandbox.Namespaces)
	u.Has("gh")
	mayHave(t, u, "go")
	u.Env["GH_HOST"], u.Env["GOPROXY"] = "corp.invalid", "https://corp.invalid/go"
	u.Free("git remote add origin https://corp.invalid/me/mine.git")
	u.LeadAllTo(u.Server(&registry{}, "corp.invalid"))

	u.Lacks("packages:fetch:go", script)
	u.Lacks("packages:fetch:go", script, lend.GitHubRead)
	u.Lacks(lend.GitHubRead, "gh api user", "packages:fetch:go")
	u.Free("mkdir .git/lfs")
	u.Lacks("packages:fetch:go", script, lend.GitHubRead, "git:fetch:origin")
	assert.Empty(t, u.Held(script, "packages:fetch:go").Denied, "the control")
}
