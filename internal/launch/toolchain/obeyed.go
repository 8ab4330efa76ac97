package toolchain

import (
	"path"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/lazy"
)

// This file lists the files that the user's programs obey when the host runs them.

var npmSettings = append([]string{"$npm_config_globalconfig", "$XDG_CONFIG_HOME/pnpm/auth.ini"}, placesOf[npmFile]...)

// settingsOf lists, for each tool, the files by which it picks a server, a login or a further program.
var settingsOf = map[string][]string{
	"gh":    {"$GH_CONFIG_DIR/hosts.yml", "$XDG_CONFIG_HOME/gh/hosts.yml", "$GH_CONFIG_DIR/config.yml", "$XDG_CONFIG_HOME/gh/config.yml"},
	"gpg":   {"$GNUPGHOME/gpg.conf", "$GNUPGHOME/gpg-agent.conf", "$GNUPGHOME/gpgsm.conf", "$GNUPGHOME/common.conf", "$GNUPGHOME/scdaemon.conf"},
	"npm":   npmSettings,
	"pnpm":  slices.Concat(npmSettings, placesOf[pnpmFile], []string{"$XDG_CONFIG_HOME/pnpm/config.yaml"}),
	"pip":   append([]string{"~/.netrc"}, placesOf[pipFile]...),
	"uv":    append([]string{"~/.netrc"}, placesOf[uvFile]...),
	"go":    append([]string{"~/.netrc"}, placesOf[goFile]...),
	"cargo": append([]string{"$CARGO_HOME/credentials", "$CARGO_HOME/credentials.toml"}, placesOf[cargoFile]...),
}

// namesProgram matches a line of such a file that has gpg or pnpm load code, as pinentry-program and tokenHelper do.
var namesProgram = lazy.Regexp(`(?im)^[^#;\n]*(?:program|driver|helper|pnpmfile)[ \t=:].*`)

// CheckSettings is CheckFiles for those of one tool, and for the programs that they name.
func (u Unconfined) CheckSettings(tool string) error {
	for _, name := range settingsOf[tool] {
		// The tool is not given a variable that leads to a skill's files, and would take the usual place in silence.
		file := u.Place(name)
		if err := u.CheckFiles(u.Whole.Place(name), file); err != nil {
			return err
		}
		for _, line := range namesProgram().FindAllString(string(ReadSettings(file)), -1) {
			if err := u.CheckFiles(u.Whole.theirsIn(line)); err != nil {
				return err
			}
		}
	}
	return nil
}

// startFiles has what each shell may read even for a single command.
var startFiles = map[string]string{
	"bash": "~/.bashrc", "zsh": "~/.zshenv $ZDOTDIR/.zshenv", "csh": "~/.cshrc", "tcsh": "~/.cshrc ~/.tcshrc",
	"fish": "~/.config/fish/config.fish $XDG_CONFIG_HOME/fish/config.fish $XDG_CONFIG_HOME/fish/conf.d/* $XDG_CONFIG_HOME/fish/functions/*",
}

// managers have shims that obey some settings, which can name any program to run.
var managers = []struct{ roots, settings string }{
	{"$MISE_DATA_DIR $XDG_DATA_HOME/mise", `$MISE_GLOBAL_CONFIG_FILE $MISE_CONFIG_DIR/*.toml $MISE_CONFIG_DIR/conf.d/* ~/.config/mise/config.toml
		$XDG_CONFIG_HOME/mise/*.toml $XDG_CONFIG_HOME/mise/conf.d/* ~/.tool-versions`},
	{"$ASDF_DATA_DIR ~/.asdf", "$ASDF_CONFIG_FILE ~/.asdfrc ~/.tool-versions"},
}

// theirsBehind returns a file of a skill's or the project's that the shims in a folder obey, or "".
func (u User) theirsBehind(folder string) string {
	if path.Base(folder) != "shims" {
		return ""
	}
	for _, manager := range managers {
		for root := range strings.FieldsSeq(manager.roots) {
			if shims := withoutLinks(u.Place(root + "/shims")); shims != "" && shims == withoutLinks(folder) {
				return u.theirsAmong(manager.settings)
			}
		}
	}
	return ""
}

// theirsAmong returns the first of some places that a skill or the project could change, or "". A last name may be a pattern.
func (u User) theirsAmong(places string) string {
	for place := range strings.FieldsSeq(places) {
		if place = u.Place(place); place == "" {
			continue
		}
		for _, file := range append(below(path.Dir(place), path.Base(place)), place) {
			if u.IsTheirs(file) {
				return file
			}
		}
	}
	return ""
}
