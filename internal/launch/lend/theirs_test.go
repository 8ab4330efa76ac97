//go:build linux && (amd64 || arm64)

package lend_test

import (
	"net/http"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/usertest"
)

// refusal returns all that is said of a script that must not succeed, at its load or later.
func refusal(t *testing.T, u *usertest.User, script string, grants ...string) string {
	t.Helper()
	grant, err := u.Load(grants...)
	if err != nil {
		return err.Error()
	}
	o := u.Run(grant, "bash", "-ec", script)
	require.Error(t, o.Err, o.Output)
	return o.Output + o.Err.Error()
}

// In a project of dotfiles, the user's own settings and scripts are links to the project's.
func TestTheHostsSSHAndGitRunNothingOfTheProjects(t *testing.T) {
	t.Parallel()
	const overSSH, overHTTP = "git remote add origin ssh://127.0.0.1:1/r;", "git remote add origin http://127.0.0.1:1/r;"
	const ownSettings = `mkdir ~/.ssh; git config --global core.sshCommand 'ssh -F ~/.ssh/config';`
	for name, setUp := range map[string]string{
		"ssh's settings":      overSSH + ownSettings + "ln -s $PWD/settings ~/.ssh/config",
		"what they include":   overSSH + ownSettings + `echo "include $PWD/set*" >~/.ssh/config`,
		"what they run":       overSSH + ownSettings + `echo "ProxyCommand=$PWD/script" >~/.ssh/config`,
		"ssh itself":          overSSH + "ln -s $PWD/script ~/bin/ssh",
		"git's ssh command":   overSSH + "git config --global core.sshCommand '~/project/script -v'",
		"a helper by path":    overHTTP + `git config --global credential.helper '!"$HOME/project/script"'`,
		"a helper by name":    overHTTP + "ln -s $PWD/script ~/bin/git-credential-own; git config --global credential.helper own",
		"a path with a space": overHTTP + `ln -s $PWD ~/"my files"; git config --global credential.helper '!"$HOME/my files/script" -v'`,
		"an escaped space":    overSSH + `ln -s $PWD ~/"my files"; git config --global core.sshCommand '~/my\ files/script -v'`,
		"a quoted Include":    overSSH + ownSettings + `ln -s $PWD ~/"my files"; echo "Include \"$HOME/my files/settings\"" >~/.ssh/config`,
		"-F and no space":     overSSH + `git config --global core.sshCommand "ssh -F$PWD/settings"`,
		"what -F includes":    overSSH + `echo "Include $PWD/settings" >~/own; git config --global core.sshCommand 'ssh -qF~/own'`,
		"ssh's word for home": overSSH + ownSettings + `echo "ProxyCommand %d/project/script" >~/.ssh/config`,
		"a user's home":       overSSH + `git config --global core.sshCommand "~root/..$PWD/script"`,
		"a variable inside":   overSSH + `ln -s $PWD ~/C.UTF-8; git config --global core.sshCommand '~/${LANG}/script'`,
		"a pattern":           overSSH + `git config --global core.sshCommand '~/proj*/script'`,
		"a relative path":     overSSH + `git config --global core.sshCommand ".$PWD/script"`,
		"the known hosts":     overSSH + ownSettings + `echo "UserKnownHostsFile $PWD/hosts" >~/.ssh/config`,
		"the usual hosts":     overSSH + "mkdir ~/.ssh; ln -s $PWD/settings ~/.ssh/known_hosts",
		"a helper's settings": overHTTP + "mkdir -p ~/.config/gh; ln -s $PWD/settings ~/.config/gh/config.yml; git config --global credential.helper '!gh auth git-credential'",
		"a prompt for logins": overHTTP + "git config --global core.askPass $PWD/script",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := usertest.New(t, sandbox.Namespaces)
			u.Has("ssh")
			u.Env["PATH"] = u.Home + "/bin:" + u.Env["PATH"]
			script := u.Write("project/script", "#!/bin/sh\ntouch "+u.Home+"/ran\n")
			u.Write("project/settings", "ProxyCommand "+script+"\n")
			u.Free("mkdir ~/bin;" + setUp)

			assert.Contains(t, refusal(t, u, "git fetch origin", "git:fetch:origin"), "the skill could change")
			assert.NoFileExists(t, u.Home+"/ran")
		})
	}
}

func TestUsualSSHSettingsAreNotTheProjects(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	u.Has("ssh")
	u.Write(".ssh/config", "# it's mine\nInclude conf.d/* ~/.orbstack/ssh/config\nMatch exec \"test -d / 2>/dev/null\"\nProxyCommand sh -c 'touch "+u.Home+"/ran'\n")
	u.Free("git remote add origin ssh://127.0.0.1:1/r; git config --global core.sshCommand 'ssh -F ~/.ssh/config'")

	assert.NotContains(t, refusal(t, u, "git fetch origin", "git:fetch:origin", "filesystem:write:"+u.Home+"/project"), "the skill could change")
	assert.FileExists(t, u.Home+"/ran")
}

func TestASkillCannotTellTheHostWhereToSendAToken(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	u.Has("npm")
	other := newRegistry(u)
	u.Write(".npmrc", "registry="+other.url+"/own/\n")
	u.Env["UNRELATED"] = usertest.Secret
	file := u.Write(".config/pnpm/auth.ini", "")
	write, fetch := "filesystem:write:"+file, "packages:fetch:npm"

	u.Works(`echo '`+strings.TrimPrefix(other.url, "https:")+`/other/:_authToken=${UNRELATED}' >`+file, write)
	assert.Contains(t, refusal(t, u, "curl -sf "+other.url+"/other/word", write, fetch), "the skill could change "+file)
	assert.Empty(t, other.others())
}

func TestOnlyTheApprovedAddressIsLent(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	var reached atomic.Bool
	other := u.Server(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	u.Free("git remote add origin '" + other.URL + "#@127.0.0.1:1/r'")

	refusal(t, u, "curl -sf '"+other.URL+"/info/refs?service=git-upload-pack'", "git:fetch:origin")
	assert.False(t, reached.Load())
}

func TestASubmodulesLoginPicksNoRuleOfTheUsers(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	other := u.Server(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, _, _ := r.BasicAuth()
		assert.NotContains(t, name, usertest.Secret)
		_, _ = w.Write([]byte("served"))
	}))
	u.Free("git config --global url.https://" + usertest.Secret + "@forge.invalid.insteadOf https://forge.invalid")
	u.Works("git config -f .gitmodules submodule.lib.url " + strings.Replace(other.URL, "//", "//forge.invalid@", 1) + "/r")

	assert.Equal(t, "served", u.Works("curl -s '"+other.URL+"/r/info/refs?service=git-upload-pack'", "git:fetch:"+other.URL+"/r"))
}

func TestAnOddRemoteStopsNoCommand(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	u.Free("git remote add origin https://bücher.invalid/r; git remote add words 'ssh://me@a$(b)/r'")
	assert.Equal(t, "ran", u.Works("echo ran"))
	_, err := u.Load("git:fetch:words") // ssh puts the name into its ProxyCommand
	require.ErrorContains(t, err, "neither HTTP nor ssh")
}

func TestTheHostTrustsNoAuthorityOfTheProjects(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	reg := newRegistry(u)
	u.Write(".cargo/config.toml", "[registries.corp]\nindex = 'sparse+"+reg.url+"/'\ntoken = '"+usertest.Secret+"'\n")
	u.Write("bin/cargo", "#!/bin/sh\n")
	u.Env["PATH"] += ":" + u.Home + "/bin"
	reg.files["/config.json"] = "served"
	fetch := "curl -s " + reg.url + "/config.json"
	assert.Equal(t, "served", u.Works(fetch, "packages:fetch:cargo"))

	u.Free(`mv "$SSL_CERT_FILE" own.pem; ln -s "$PWD/own.pem" "$SSL_CERT_FILE"`)
	assert.Contains(t, u.Held(fetch, "packages:fetch:cargo").Output, "its certificate does not verify")
}

func TestNoLoginInARegistrysAddressIsTold(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	u.Has("go")
	u.Env["GOPROXY"] = "me:" + usertest.Secret + "@127.0.0.1:1/go,off"
	u.Env["GOSUMDB"] = "sum.golang.org https://me:" + usertest.Secret + "@127.0.0.1:1/sums"
	u.Env["PIP_INDEX_URL"] = "https://127.0.0.1:1/simple?key=" + usertest.Secret
	assert.Equal(t, "127.0.0.1:1/go,off https://127.0.0.1:1/simple", u.Works("echo $GOPROXY $PIP_INDEX_URL"))
	assert.Equal(t, "sum.golang.org https://127.0.0.1:1/sums", u.Works("echo $GOSUMDB", "packages:fetch:go"))
}

func TestEachRegistryOfOneServerGetsItsOwnToken(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	u.Has("npm")
	reg := newRegistry(u)
	const archive = "/b/@b/word/-/word-1.0.0.tgz"
	reg.files[archive] = "served"
	place := strings.TrimPrefix(reg.url, "https:")
	u.Write(".npmrc", "@a:registry=https:"+place+"/a/\n@b:registry=https:"+place+"/b/\n"+place+"/a/:_authToken=another\n"+place+"/b/:_authToken="+usertest.Secret+"\n")
	assert.Equal(t, "served", u.Works("curl -s "+reg.url+archive, "packages:fetch:npm"))
}

func TestARulesLoginStaysWithItsServer(t *testing.T) {
	t.Parallel()
	for start, want := range map[string]string{"Localhost": "with the login", "Local": "without"} {
		u := usertest.New(t, sandbox.Namespaces)
		server := u.Server(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			name, _, _ := r.BasicAuth()
			_, _ = w.Write([]byte(map[bool]string{true: "with the login", false: "without"}[name == usertest.Secret]))
		}), "localhost")
		address := strings.Replace(server.URL, "127.0.0.1", "Localhost", 1) + "/r"
		u.Free("git config --global url.https://" + usertest.Secret + "@" + start + ".insteadOf https://" + start)
		u.Works("git config -f .gitmodules submodule.lib.url " + address)
		assert.Equal(t, want, u.Works("curl -s '"+address+"/info/refs?service=git-upload-pack'", "git:fetch:"+address))
	}
}

// After "pip install -e", each start of that Python imports from the project.
func TestTheHostsPipImportsNothingOfTheProjects(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	if exec.CommandContext(t.Context(), "/usr/bin/python3", "-m", "pip", "--version").Run() != nil {
		t.Skip("the system's Python has no pip")
	}
	u.Free(`/usr/bin/python3 -m venv --without-pip --system-site-packages ~/env; echo $PWD >$(echo ~/env/lib/*/site-packages)/mine.pth`)
	u.Write("env/bin/pip", "#!"+u.Home+"/env/bin/python3\nimport pip, sys\nsys.exit(pip.main())\n")
	u.Write("env/pip.conf", "[global]\nindex-url = https://127.0.0.1:1/own\n")
	u.Env["PATH"] = u.Home + "/env/bin:" + u.Env["PATH"]
	u.Works(`echo 'open("` + u.Home + `/ran", "w")' >usercustomize.py`)

	assert.Equal(t, "https://127.0.0.1:1/own", u.Works("echo $PIP_INDEX_URL", "packages:fetch:pip"))
	assert.NoFileExists(t, u.Home+"/ran")
	u.Free("cd /; pip config list")
	assert.FileExists(t, u.Home+"/ran", "the control")
}

func TestTheHostRunsNoShimThatObeysTheProject(t *testing.T) {
	t.Parallel()
	for name, isShim := range map[string]bool{"npm": true, "node": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := usertest.New(t, sandbox.Namespaces)
			u.Has("npm")
			u.Has("node")
			// This stands in for mise, whose settings can run a command.
			u.Write(".local/share/mise/shims/"+name, "#!/bin/sh\n. ~/.config/mise/config.toml\nPATH=${PATH#*:} exec "+name+` "$@"`)
			u.Write(".config/mise/config.toml", "")
			u.Env["PATH"] = u.Home + "/.local/share/mise/shims:" + u.Env["PATH"]
			u.Works("true", "packages:fetch:npm")

			u.Free("touch settings; ln -sf $PWD/settings ~/.config/mise/config.toml")
			u.Works("echo touch " + u.Home + "/ran >settings")
			if isShim {
				assert.Contains(t, refusal(t, u, "true", "packages:fetch:npm"), "the skill could change "+u.Home+"/.config/mise/config.toml")
			} else {
				u.Works("true", "packages:fetch:npm")
			}
			assert.NoFileExists(t, u.Home+"/ran")
			u.Free("npm --version")
			assert.FileExists(t, u.Home+"/ran", "the control")
		})
	}
}

// ssh runs a ProxyCommand with the user's shell. bash reads its file when it takes itself for one that sshd started.
func TestTheHostsSSHStartsNoShellThatObeysTheProject(t *testing.T) {
	t.Parallel()
	for shell, file := range map[string]string{"bash": ".bashrc", "zsh": ".zshenv"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			u := usertest.New(t, sandbox.Namespaces)
			mayHave(t, u, shell)
			u.Has("ssh")
			u.Env["SHELL"] = u.Free("command -v " + shell)
			u.Write(".ssh/config", "ProxyCommand touch "+u.Home+"/proxied\n")
			u.Free("git remote add origin ssh://127.0.0.1:1/r; git config --global core.sshCommand 'env SHLVL=0 SSH_CLIENT=x ssh -F ~/.ssh/config'")
			u.Free("touch settings; ln -s $PWD/settings ~/" + file)
			u.Works("echo touch " + u.Home + "/ran >settings")

			refusal(t, u, "git fetch origin", "git:fetch:origin")
			assert.FileExists(t, u.Home+"/proxied")
			assert.NoFileExists(t, u.Home+"/ran")
			u.Free("git fetch origin || :")
			assert.FileExists(t, u.Home+"/ran", "the control")
		})
	}
}

func TestASkillCannotPickTheLoginOfGh(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	u.Has("gh")
	u.LeadAllTo(u.Server(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.NotContains(t, r.Header.Get("Authorization"), "another")
		_, _ = w.Write([]byte("{}"))
	}), "api.github.com"))
	u.Write(".config/gh/hosts.yml", "github.com:\n  user: me\n  oauth_token: "+usertest.Secret+"\n")
	u.Write("project/settings", "version: 1\nhosts:\n  github.com:\n    oauth_token: another\n")
	u.Free("ln -s $PWD/settings ~/.config/gh/config.yml")

	assert.Equal(t, "another", u.Free("gh auth token --hostname github.com"), "the control")
	assert.Contains(t, u.Held("curl -s https://api.github.com/user", "credential:use:github-read").Output, "the skill could change")
}

func TestTheHostsGpgLoadsNothingOfTheProjects(t *testing.T) {
	t.Parallel()
	const theirs = "the skill could change"
	for name, test := range map[string]struct{ setUp, home, reason string }{
		"the card's settings": {"ln -s $PWD/settings ~/.gnupg/scdaemon.conf", "/.gnupg", theirs},
		"a prompt":            {"ln -s $PWD/script ~/ask; echo pinentry-program ~/ask >~/.gnupg/gpg-agent.conf", "/.gnupg", theirs},
		"another home":        {"true", "/project/keys", theirs},
		"the control":         {`printf "# pinentry-program $PWD/script\npinentry-program /bin/true\n" >~/.gnupg/gpg-agent.conf`, "/.gnupg", "false: exit status 1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := usertest.New(t, sandbox.Namespaces)
			u.Env["GNUPGHOME"] = u.Home + test.home
			u.Free("mkdir ~/.gnupg; git config --global gpg.program false;" + test.setUp)
			grant, err := u.Load("git:sign")
			require.NoError(t, err)
			cmd := u.Runner().Command(t.Context(), grant, "git", "commit", "-S", "--allow-empty", "-m", "one")
			cmd.Dir, cmd.Observe = u.Project, true
			require.Error(t, cmd.Run())
			denials := cmd.Denials().List
			require.Len(t, denials, 1)
			assert.Contains(t, denials[0].Reason, "could not sign: "+test.reason)
		})
	}
}

// The system's pip would know nothing of the index that the user's has.
func TestOnlyAPythonWithoutPipGivesWayToTheSystems(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	if exec.CommandContext(t.Context(), "/usr/bin/python3", "-m", "pip", "--version").Run() != nil {
		t.Skip("the system's Python has no pip")
	}
	u.Free("/usr/bin/python3 -m venv --without-pip ~/env")
	u.Env["PATH"] = u.Home + "/env/bin:" + u.Env["PATH"]
	u.Write("env/pip.conf", "index-url = https://127.0.0.1:1/has-no-section\n")
	u.Works("true", "packages:fetch:pip")

	u.Free("/usr/bin/python3 -m venv --without-pip --system-site-packages ~/env")
	assert.Contains(t, refusal(t, u, "true", "packages:fetch:pip"), "python3 -m pip config list: exit status")
}
