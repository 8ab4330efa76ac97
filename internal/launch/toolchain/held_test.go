//go:build linux && (amd64 || arm64)

package toolchain_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
	"github.com/skillhold/skillhold/internal/testkit/usertest"
)

func says(text string) string { return "#!/bin/sh\necho " + text + "\n" }

func TestACommandGetsTheUsersPrograms(t *testing.T) {
	t.Parallel()
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		u := usertest.New(t, tier)
		programs := map[string]string{
			"node": ".nvm/versions/node/v22/bin", "cargo": ".cargo/bin", "mvn": ".sdkman/candidates/maven/3/bin",
			"ruby": ".local/share/mise/installs/ruby/3/bin", "pytest": "project/.venv/bin", "R": "envs/stats/bin", "terraform": ".asdf/shims",
		}
		for name, folder := range programs {
			u.Write(folder+"/"+name, says("my-"+name))
			u.Env["PATH"] = filepath.Join(u.Home, folder) + ":" + u.Env["PATH"]
		}
		u.Write("envs/stats/conda-meta/state", usertest.Secret)
		for file := range strings.FieldsSeq(`.cargo/credentials.toml .nvm/versions/node/v22/etc/npmrc .sdkman/candidates/maven/3/conf/settings.xml envs/stats/.condarc
			.local/share/mise/installs/ruby/3/etc/conda/activate.d/env.sh`) {
			u.Write(file, usertest.Secret)
		}
		u.Write(".local/share/uv/tools/black/bin/black", says("my-black"))
		u.Write(".local/bin/deploy", says(usertest.Secret))
		u.Free("ln -s ~/.local/share/uv/tools/black/bin/black ~/.local/bin/")
		u.Env["PATH"] += ":" + u.Home + "/.local/bin"

		assert.Equal(t, "my-node my-cargo my-mvn my-ruby my-pytest my-R my-terraform my-black", u.Works("echo $(node; cargo; mvn; ruby; pytest; R; terraform; black)"))
		require.Error(t, u.Held("echo >"+u.Home+"/.cargo/bin/cargo").Err)
		u.Lacks("exec:run:deploy", "deploy")
		u.SeesNoSecret()
		assert.Contains(t, u.Runner().Report().Toolchains, "nvm: "+u.Home+"/.nvm")
	})
}

func TestMiseGetsTheVersionsOfTheFoldersAbove(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	u.Write(".local/share/mise/installs/node/22/bin/node", says("22"))
	u.Write(".config/mise/config.toml", "[tools]\nnode = '20'\ngo = '1'\n")
	u.Write("mise.toml", "[tools]\nnode = '22'\n[env]\nWORD = '"+usertest.Secret+"'\n")
	u.Env["MISE_NODE_VERSION"] = "24"
	assert.Equal(t, "[settings]\n[tools]\ngo = '1'\nnode = '22'\n24", u.Works("cat ~/.config/mise/config.toml; echo $MISE_NODE_VERSION"))
}

func TestNoOtherVersionRunsInSilence(t *testing.T) {
	t.Parallel()
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		u := usertest.New(t, tier)
		u.Write("odd/uname", says("my-uname"))
		u.Env["PATH"] = u.Home + "/odd:" + u.Env["PATH"]

		u.Lacks("exec:run:uname", "uname")
		u.Lacks("exec:run:uname", "env uname")
		assert.Equal(t, "my-uname", u.Works("uname", "exec:run:uname"))
	})
}

func TestPathAndRuntimeStartAtTheHome(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	u.Write("odd/greet", "#!/bin/sh\ncat \"$WORDS\"\n")
	u.Write("data/words", "hello")
	u.Profile.Path = append([]string{"~/odd"}, u.Profile.Path...)
	u.Profile.Runtime.Read, u.Profile.Runtime.Env = []string{"~/data"}, map[string]string{"WORDS": "~/data/words"}
	assert.Equal(t, "hello", u.Works("greet"))
}

func TestAProjectCannotAddAToolchain(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	u.Write("private/bin/tool", says(usertest.Secret))
	u.Write("private/pyvenv.cfg", "")
	u.Write("project/node_modules/.bin/bash", says("planted"))
	u.Free("ln -s ~/private .venv; ln -s ~/private/bin/tool node_modules/.bin/python3; ln -s ~/private .cargo")
	u.Env["PATH"] = "node_modules/.bin:" + u.Project + "/.venv/bin:" + u.Env["PATH"]
	u.Env["CARGO_HOME"] = u.Project + "/.cargo"

	assert.Equal(t, "the real shell", u.Works("echo the real shell"))
	u.SeesNoSecret()
}

func TestAShimWorksForASkillThatMayRunOnlyThatProgram(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	u.Write(".pyenv/shims/tool", "#!/usr/bin/env bash\nexec \"$PYENV_ROOT/versions/$(cat ../.python-version)/bin/tool\"\n")
	u.Write(".pyenv/versions/3.12/bin/tool", says("3.12"))
	u.Write(".python-version", "3.12")
	u.Env["PATH"] = u.Home + "/.pyenv/shims:" + u.Env["PATH"]
	u.Profile.Undeclared = nil

	assert.Equal(t, "3.12", u.Works("tool", "exec:run:tool"))
	require.Error(t, u.Held("tool").Err)
}

func TestTheUsersAuthoritiesCount(t *testing.T) {
	t.Parallel()
	sandboxtest.Program(t, "curl")
	u := usertest.New(t, sandbox.Namespaces)
	server := u.Server(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("trusted")) }))
	grant := "network:connect:" + server.Listener.Addr().String()

	assert.Equal(t, "trusted", u.Works("curl -sS "+server.URL, grant))
	u.SeesNoSecret(grant)
}

func TestToolsAreToldOfTheUsersRegistriesWithoutTheirLogins(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	login := "https://me:" + usertest.Secret + "@"
	u.Write(".npmrc", "ignore-scripts=true\r\n@corp:registry="+login+"npm.example.test/\r\n//npm.example.test/:_authToken="+usertest.Secret+"\r\n; _auth="+usertest.Secret)
	u.Write(".config/pip/pip.conf", "[global]\nindex-url = "+login+"pip.example.test/simple\n")
	u.Write(".config/uv/uv.toml", "[[index]]\nurl = '"+login+"uv.example.test/simple'\n")
	u.Write(".cargo/config.toml", "\ufeff[registries.corp]\r\nindex = 'sparse+https://cargo.example.test/'\ntoken = '"+usertest.Secret+"'\n[env]\nA = '"+usertest.Secret+"'\n")
	u.Env["GOPROXY"] = login + "go.example.test,direct"

	told := u.Works("echo $PIP_INDEX_URL $GOPROXY; cat ~/.npmrc ~/.config/uv/uv.toml ~/.cargo/config.toml")
	for _, name := range []string{"npm", "pip", "uv", "cargo", "go"} {
		assert.Contains(t, told, "https://"+name+".example.test")
	}
	assert.Contains(t, told, "ignore-scripts=true")
	u.SeesNoSecret()
}

func TestGoHasTheUsersSettings(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	u.Has("go")
	u.Write("go/pkg/mod/cache/download/sumdb/sum.golang.org/latest", "")
	u.Free("go env -w GOFLAGS=-tags=mine CGO_ENABLED=0 GOSUMDB=off GOCACHE=$HOME/built GOAUTH='print " + usertest.Secret + "' GOPROXY=me:" + usertest.Secret + "@go.example.test")
	const script = "go env GOFLAGS CGO_ENABLED GOSUMDB"
	assert.Equal(t, u.Free(script), u.Works(script))
	assert.NotContains(t, u.Works("go env GOCACHE"), "built")
	u.SeesNoSecret()
}

// Cargo reads the file in each folder above a project. Only in this tier can it see one that it may not open.
func TestCargoFindsTheUsersOwnFileEmpty(t *testing.T) {
	t.Parallel()
	const script = "cat ../.cargo/config.toml"
	u := usertest.New(t, sandbox.Landlock)
	for _, text := range []string{
		"[env]\nA = '%s'\n", "[registry]\ntoken = '%s'\n", "[credential-alias]\nmine = ['cargo:token-from-stdout', 'echo', '%s']\n",
		"[registry]\nglobal-credential-providers = ['cargo:libsecret']\n# token = '%s'\n",
	} {
		file := u.Write(".cargo/config.toml", fmt.Sprintf(text, usertest.Secret))
		assert.Empty(t, u.Works(script))
		u.SeesNoSecret()
		assert.Contains(t, u.Held(script, "filesystem:read:"+file).Output, usertest.Secret, "the control")
	}
	u.Free("mv ~/.cargo/config.toml ~/linked; ln -s ../linked ~/.cargo/config.toml")
	assert.Empty(t, u.Works(script))
	u.Lacks("filesystem:read:"+u.Home+"/linked", "cat ../linked")
}

func TestASearchOfThePathNamesNoDenial(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Landlock)
	file := u.Write("odd/tool", says(usertest.Secret))
	u.Env["PATH"] += ":" + filepath.Dir(file)
	u.Works("ls ../odd || :") // as uv does, for Pythons
	u.Lacks("filesystem:read:"+file, "cat "+file)
}

// A virtualenv's interpreter is a link, which a search passes over if it leads nowhere.
func TestNoOtherVersionRunsInThePlaceOfAProjectsLink(t *testing.T) {
	t.Parallel()
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		u := usertest.New(t, tier)
		file := u.Write("odd/uname", says("my-uname"))
		u.Free("mkdir -p .venv/bin; cd .venv/bin; ln -s " + file + " real; ln -s real uname; ln -s /bin/echo date")
		u.Env["PATH"] = u.Project + "/.venv/bin:" + u.Env["PATH"]

		u.Lacks("exec:run:"+file, "uname")
		u.Lacks("exec:run:"+file, "env uname")
		assert.Equal(t, "my-uname", u.Works("uname", "exec:run:"+file))
		assert.Equal(t, "linked\nLinux", u.Works("date linked; rm .venv/bin/*; hash -r; date >/dev/null; uname -s"))
	})
}

func TestMakingAToolsFolderInThePrivateHomeNamesNoDenial(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	u.Write(".local/share/notes/one", "")
	u.Write(".local/share/pnpm/store/v10/one", "")                // or else the private home has one, in that folder
	u.Works(`mkdir ~/.local/share || mkdir -p ~/.local/share/uv`) // from the deepest up, as Rust does
	u.Lacks("filesystem:read:"+u.Home+"/.local/share/notes/one", "cat ~/.local/share/notes/one")
}

func TestGoHasTheUsersFlagsLessThoseWithASecret(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ set, names, want string }{
		{
			`GOFLAGS="-tags=mine '-ldflags=-s -X main.licenseKey=SECRET' -trimpath" CC='cc -DAPI_TOKEN=SECRET' CGO_CFLAGS='-O1 -DDB_PASS=SECRET -DWITH_TOKENIZER=1 -DNAME=mine'`,
			"GOFLAGS CC CGO_CFLAGS", "-tags=mine -trimpath\ncc\n-O1 -DWITH_TOKENIZER=1 -DNAME=mine",
		},
		{
			`CGO_CFLAGS='-D API_TOKEN=SECRET -O1 -D WITH_TOKENIZER=1' CGO_CPPFLAGS='-DAPI_TOKEN="Bearer SECRET" -O1' GOPRIVATE='me:SECRET@corp.invalid,git?.corp.invalid'`,
			"CGO_CFLAGS CGO_CPPFLAGS GOPRIVATE", "-O1 -D WITH_TOKENIZER=1\n-O1\ncorp.invalid,git?.corp.invalid",
		},
	} {
		u := usertest.New(t, sandbox.Namespaces)
		u.Has("go")
		u.Free("go env -w " + strings.ReplaceAll(test.set, "SECRET", usertest.Secret))
		assert.Equal(t, test.want, u.Works("go env "+test.names))
		u.SeesNoSecret()
	}
}

func TestGosSettingsMeanWhatTheyDoOutside(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	u.Has("go")
	u.Free("go env -w GOFLAGS=-tags=old GOPRIVATE='git?.corp.invalid/*' GOSUMDB='sums.invalid https://me:" + usertest.Secret + "@sums.invalid'")
	u.Env["GOFLAGS"] = "-tags=new"
	const script = "go env GOFLAGS GOPRIVATE"
	assert.Equal(t, u.Free(script), u.Works(script))
	assert.Equal(t, "sums.invalid https://sums.invalid", u.Works("go env GOSUMDB"))
}

func TestASearchPassesAProjectsLinkAsItDoesOutside(t *testing.T) {
	t.Parallel()
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		u := usertest.New(t, tier)
		u.Free("mkdir bin; ln -s ../not-built/uname bin/uname; ln -s " + u.Write("odd/printenv", says("mine")) + " bin/printenv")
		u.Env["PATH"] = u.Project + "/bin:" + u.Env["PATH"]

		assert.Equal(t, u.Free("uname"), u.Works("uname"))
		u.Lacks("exec:run:"+u.Home+"/odd/printenv", "printenv PATH")
		u.Works(`rm bin/printenv; [ "$(printenv PATH)" = "$PATH" ]`)
	})
}

func TestAProjectsLinkTellsNothingOfTheHostsFolders(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	u.Write("project/tool", says("ran"))
	u.Free("mkdir bin ~/there; for name in there missing; do ln -s ~/$name/../project/tool bin/$name; done; ln -s ../../project/tool bin/plain")
	u.Env["PATH"] = u.Project + "/bin:" + u.Env["PATH"]
	assert.Equal(t, "missing\nthere\nran", u.Held(`ls $(tr : '\n' <<<$PATH | grep /after-); plain`).Output)
}

func TestASearchStopsAtAProjectsFolderThatIsALinkToElsewhere(t *testing.T) {
	t.Parallel()
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		u := usertest.New(t, tier)
		u.Write("envs/one/bin/uname", says("mine"))
		u.Free("ln -s ~/envs/one .venv; ln -s uname .venv/bin/printenv; ln -s uname .venv/bin/private-name")
		u.Env["PATH"] = u.Project + "/.venv/bin:" + u.Env["PATH"]

		for _, name := range []string{"uname", "printenv"} {
			o := u.Held("env " + name)
			assert.Error(t, o.Err, name)
			assert.Contains(t, o.Output, "your "+name+" is "+u.Project+"/.venv/bin/"+name)
			assert.NotEmpty(t, o.Denied, name)
		}
		assert.NotContains(t, u.Held(`ls $(tr : '\n' <<<$PATH | grep /after-)`).Output, "private-name")
		assert.Equal(t, "mine", u.Works("uname", "filesystem:read:"+u.Home+"/envs/one"), "the control")
		assert.Equal(t, "Linux", u.Works("rm .venv; uname"))
	})
}

func TestASearchEndsOnAPathThatHasItsFoldersTwice(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	u.Env["PATH"] = u.Project + "/bin:" + u.Env["PATH"]
	for _, path := range []string{"$PATH", "$PATH:$PATH", "/usr/bin:$(dirname $(command -v tool))"} {
		u.Free("mkdir -p bin; ln -s " + u.Write("odd/tool", says("mine")) + " bin/tool")
		assert.Equal(t, "skillhold: tool is not on your PATH", u.Held("rm bin/tool; PATH="+path+"; timeout 5 tool").Output, path)
	}
}

// Cargo opens both of its names, and comes by the folders above the project, whatever CARGO_HOME says.
func TestCargoFindsTheUsersOwnFileEmptyByEachName(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Landlock)
	u.Write(".cargo/config.toml", "# "+usertest.Secret+"\n")
	assert.Empty(t, u.Works("cat ../.cargo/config.toml"), "the control")
	u.Free("ln -s . ~/alias")
	u.Env["CARGO_HOME"] = u.Home + "/alias/.cargo"
	assert.Empty(t, u.Works("cat ../.cargo/config.toml"))
	u.Free("ln -s config.toml ~/.cargo/config")
	assert.Empty(t, u.Works("cat ../.cargo/config ../.cargo/config.toml"))
}
