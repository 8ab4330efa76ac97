package usergit

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/launch/toolchain"
	"github.com/skillhold/skillhold/internal/read/gitconfig"
	"github.com/skillhold/skillhold/internal/read/login"
)

var (
	// hostsSections are of use only to the host: logins, mail, and lists of the user's other repositories.
	hostsSections = []string{"credential", "include", "includeif", "sendemail", "imap", "maintenance", "scalar"}
	// hostsNames lead to a login, or to a way out or a daemon that the sandbox does not have.
	hostsNames = strings.Fields("askpass sshcommand gitproxy proxy extraheader sslcert sslkey proxysslcert proxysslkey defaultkeycommand fsmonitor")
	// ownWords are sections whose names the user makes up, so that "token" in one says nothing.
	ownWords = []string{"alias", "pretty", "color", "pager"}
	// fileKeys name a file or a folder that git reads.
	fileKeys = []string{
		"core.attributesfile", "core.hookspath", "commit.template", "init.templatedir", "blame.ignorerevsfile", "diff.orderfile",
		"mailmap.file", "gpg.ssh.allowedsignersfile", "gpg.ssh.revocationfile",
	}
)

// Public returns the settings that hold no credential, and lead to none.
func (all Settings) Public() (public Settings) {
	for _, s := range all {
		section, subsection, name := s.parts()
		if section == "url" {
			// The host adds the login again, where it lends it.
			subsection = login.WithoutUsers(subsection)
			s.Key = section + "." + subsection + "." + name
		}
		isSecret := login.IsName(name) && !slices.Contains(ownWords, section) || login.IsIn(subsection) || login.IsIn(s.Value)
		if !isSecret && !slices.Contains(hostsSections, section) && !slices.Contains(hostsNames, name) {
			public = append(public, s)
		}
	}
	return public
}

// Identity returns only the user's name and address.
func (all Settings) Identity() Settings {
	return slices.DeleteFunc(slices.Clone(all), func(s Setting) bool { return s.Key != "user.name" && s.Key != "user.email" })
}

// WithFiles spells out each of the user's files that a setting names, since ~ is another folder
// in the sandbox. It returns those that a skill has no say in. git reads the others with the skill's own rights.
func (all Settings) WithFiles(u toolchain.User) (spelled Settings, files []string) {
	if attributes := u.Place("$XDG_CONFIG_HOME/git/attributes"); endOf(attributes) != "" {
		spelled = Settings{{"core.attributesfile", attributes}}
	}
	spelled = append(spelled, all...)
	for i, s := range spelled {
		if strings.HasPrefix(s.Value, "~/") && (slices.Contains(fileKeys, s.Key) || s.Key == "safe.directory") {
			spelled[i].Value = u.Place(s.Value)
		}
	}
	for _, key := range fileKeys {
		switch file := spelled.Get(key); {
		case !path.IsAbs(file) || endOf(file) == "":
		case u.IsTheirs(file):
			spelled = append(spelled, Setting{key, endOf(file)})
		default:
			files = append(files, file)
		}
	}
	return spelled, files
}

// endOf returns where a name leads, or "".
func endOf(name string) string {
	if name == "" {
		return ""
	}
	end, _ := filepath.EvalSymlinks(name)
	return end
}

// IgnoreList returns the file of the user's own list of ignored files, or "".
func (all Settings) IgnoreList(u toolchain.User) string {
	return u.Place(cmp.Or(all.Get("core.excludesfile"), "$XDG_CONFIG_HOME/git/ignore"))
}

// Authorities returns the files of certificate authorities that the settings name.
func (all Settings) Authorities(u toolchain.User) (files []string) {
	for _, s := range all {
		if section, _, name := s.parts(); section == "http" && name == "sslcainfo" {
			files = append(files, u.Place(s.Value))
		}
	}
	return files
}

// Filters returns the programs that the settings run on a file's content, such as git-lfs.
func (all Settings) Filters() (programs []string) {
	for _, s := range all {
		section, _, name := s.parts()
		if words := strings.Fields(s.Value); section == "filter" && name != "required" && len(words) > 0 {
			programs = append(programs, words[0])
		}
	}
	return programs
}

// Text writes the settings as a file.
func (all Settings) Text() string {
	var text strings.Builder
	for _, s := range all {
		section, subsection, name := s.parts()
		text.WriteString("[" + section)
		if subsection != "" {
			text.WriteString(` "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(subsection) + `"`)
		}
		text.WriteString("]\n\t" + name + " = " + gitconfig.Quote(s.Value) + "\n")
	}
	return text.String()
}
