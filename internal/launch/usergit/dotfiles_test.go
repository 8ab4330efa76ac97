//go:build linux && (amd64 || arm64)

package usergit_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/usertest"
)

func TestSettingsThatLieInTheProjectShowNothingElse(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"core.excludesFile", "commit.template", "core.hooksPath"} {
		t.Run(key, func(t *testing.T) {
			t.Parallel()
			u := usertest.New(t, sandbox.Namespaces)
			notes := u.Write("notes", usertest.Secret)
			u.Free("mv ~/.gitconfig settings; ln -s $PWD/settings ~/.gitconfig")
			u.Works("git config -f settings " + key + " " + notes)
			assert.NotContains(t, u.Held(`cat `+notes+` "$(git config core.excludesFile)"`).Output, usertest.Secret)
		})
	}
}

func TestTheIgnoreListHoldsInAProjectOfDotfiles(t *testing.T) {
	t.Parallel()
	const linkSettings = "mv ~/.gitconfig settings; ln -s $PWD/settings ~/.gitconfig"
	for name, setUp := range map[string]string{
		"the list is a link":      "mv ~/.gitignore list; ln -s $PWD/list ~/.gitignore",
		"the settings are a link": linkSettings,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := usertest.New(t, sandbox.Namespaces)
			u.Write(".gitignore", "*.private\n")
			u.Free("git config --global core.excludesFile '~/.gitignore';" + setUp)
			assert.Equal(t, "a.private", u.Works("git check-ignore a.private"))
		})
	}
}

func TestSettingsThatLieInTheProjectIncludeOnlyGitsOwn(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	notes := u.Write("notes", "[my]\nword = private\n")
	u.Write(".gitconfig.local", "[my]\nword = local\n")
	u.Free("git config --global include.path '~/.gitconfig.local'; mv ~/.gitconfig settings; ln -s $PWD/settings ~/.gitconfig")
	assert.Equal(t, "local", u.Works("git config my.word; git config -f settings include.path "+notes))
	output := u.Held("cat ~/.gitconfig").Output
	assert.NotContains(t, output, "private")
	assert.Contains(t, output, notes)
	assert.Equal(t, "private", u.Works("git config my.word", "filesystem:read:"+notes))
}

func TestAttributesHoldInAProjectOfDotfiles(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	u.Free("mkdir -p ~/.config/git; echo '* mine' >attributes; ln -s $PWD/attributes ~/.config/git/")
	assert.Equal(t, "a: mine: set", u.Works("git check-attr mine a"))
}

// Nix gives each file the same time, and a skill can.
func TestSettingsAreReadAgainWhenALinkMoves(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	notes := u.Write("notes", "[my]\nword = private\n")
	u.Write("project/own", "[my]\nword = own\n")
	u.Free("git config --global include.path $PWD/more; ln -s " + notes + " more; touch -r more own")
	require.Error(t, u.Held("ln -sf own more; git config my.word").Err)
	assert.Equal(t, "own", u.Works("git config my.word"))
}

// The user's git stands in for a skill's background process, which swaps the link just after the real one has read it.
func TestSettingsAreJudgedAsTheyWereRead(t *testing.T) {
	t.Parallel()
	u := usertest.New(t, sandbox.Namespaces)
	notes := u.Write("notes", "[my]\nword = private\n")
	u.Write("project/own", "[my]\nword = own\n")
	u.Write("bin/git", "#!/bin/sh\n/usr/bin/git \"$@\" || exit\ncase \"$*\" in *--show-origin*) ln -sf own "+u.Project+"/more; esac\n")
	u.Free("git config --global include.path $PWD/more; ln -s " + notes + " more")
	u.Env["PATH"] = u.Home + "/bin:" + u.Env["PATH"]
	u.Profile.Path = append(u.Profile.Path, u.Home+"/bin")

	assert.NotContains(t, u.Held("cat ~/.gitconfig").Output, "private")
	assert.Equal(t, "own", u.Works("git config my.word"))
}

func TestSettingsHoldWhereAVariablePutsThemInTheProject(t *testing.T) {
	t.Parallel()
	for variable, value := range map[string]string{"GIT_CONFIG_GLOBAL": "/git/config", "XDG_CONFIG_HOME": ""} {
		t.Run(variable, func(t *testing.T) {
			t.Parallel()
			u := usertest.New(t, sandbox.Namespaces)
			u.Write("project/git/config", "[my]\nword = own\n")
			u.Env[variable] = u.Project + value
			assert.Equal(t, u.Free("git config my.word"), u.Works("git config my.word"))
			u.Free("git config -f git/config include.path " + u.Write("notes", "[my]\nword = private\n"))
			assert.NotContains(t, u.Held("git config my.word; cat $GIT_CONFIG_GLOBAL").Output, "private")
		})
	}
}

func TestSettingsThatLieInTheProjectMakeTheHostWriteNothing(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"trace2.normalTarget", "trace2.perfTarget", "trace2.eventTarget"} {
		t.Run(key, func(t *testing.T) {
			t.Parallel()
			u := usertest.New(t, sandbox.Namespaces)
			u.Free("mv ~/.gitconfig settings; ln -s $PWD/settings ~/.gitconfig")
			u.Works("git config -f settings " + key + " " + u.Home + "/written")
			u.Held("true")
			assert.NoFileExists(t, u.Home+"/written")
			u.Free("git status")
			assert.FileExists(t, u.Home+"/written", "the control")
		})
	}
}
