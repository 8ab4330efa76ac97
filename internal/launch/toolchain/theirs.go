package toolchain

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/lazy"
)

// This file finds where a skill or the project would have a say in a program that the host runs.
// That is usual in a project of dotfiles, to which the user's own settings and scripts are links.

// CheckFiles refuses settings that a skill could change, or make. It skips an empty name.
func (u Unconfined) CheckFiles(files ...string) error {
	for _, file := range files {
		if file != "" && u.IsTheirs(file) {
			return fmt.Errorf("the skill could change %s, which has a say in what the host does with your login; grant it less, or keep that file out of the project", file)
		}
	}
	return nil
}

// CheckCommand refuses shell text of the user's that names such a file, by its path or as a program on PATH.
func (u Unconfined) CheckCommand(text string) error {
	files := []string{u.Whole.theirsIn(text)}
	for _, word := range wordsOf(text) {
		if err := u.CheckSettings(path.Base(word)); err != nil { // gh is a usual helper of git's
			return err
		}
		if !strings.Contains(word, "/") {
			program := u.firstProgram(word)
			files = append(files, program, u.Whole.theirsBehind(path.Dir(program)))
		}
	}
	return u.CheckFiles(files...)
}

func (u Unconfined) firstProgram(name string) string {
	files := u.candidates(name)
	if at := slices.IndexFunc(files, isProgram); at >= 0 {
		return files[at]
	}
	return ""
}

// theirsIn returns a path that a text names and that a skill or the project could change, or "".
func (u User) theirsIn(text string) string {
	if !strings.ContainsAny(text, "/$") {
		return ""
	}
	words := slices.Concat(wordsOf(text), wholeWordsOf(text), []string{text})
	for _, word := range slices.Compact(slices.Sorted(slices.Values(words))) {
		for _, file := range u.filesMeant(word) {
			if u.IsTheirs(file) {
				return file
			}
		}
	}
	return ""
}

// shortOption is what stands before the path in -F/etc/x or -i~/key.
var shortOption = lazy.Regexp(`^-\w+`)

// filesMeant returns what a shell or ssh could make of a word. A relative path starts at /, as the host's programs do.
// A pattern is returned beside its matches, since a skill could add one.
func (u User) filesMeant(word string) (files []string) {
	word = os.Expand(shortOption().ReplaceAllString(word, ""), func(name string) string { return cmp.Or(u.Place("$"+name), u.Getenv(name)) })
	if strings.Contains(word, "%") {
		me := account("")
		word = strings.NewReplacer("%d", "~", "%u", me.Username, "%i", me.Uid).Replace(word)
	}
	if !strings.Contains(word, "/") {
		return nil
	}
	files = []string{"/" + strings.TrimPrefix(word, "/")}
	switch first, rest, _ := strings.Cut(word, "/"); {
	case first == "~": // a shell takes HOME, and ssh the account's
		files = []string{u.Home + "/" + rest, account("").HomeDir + "/" + rest}
	case strings.HasPrefix(first, "~"):
		files = []string{account(first[1:]).HomeDir + "/" + rest}
	}
	for _, pattern := range files {
		if strings.ContainsAny(pattern, "*?[") {
			matches, _ := filepath.Glob(pattern) // a malformed one matches nothing
			files = append(files, matches...)
		}
	}
	return files
}

// account returns a user's, or for "" this process's. One that is not known has empty fields.
func account(name string) user.User {
	found, err := user.Current()
	if name != "" {
		found, err = user.Lookup(name)
	}
	if err != nil {
		return user.User{}
	}
	return *found
}

var unquoted = strings.NewReplacer(`"`, "", "'", "", "{", "", "}", "")

func wordsOf(text string) []string {
	return strings.FieldsFunc(unquoted.Replace(text), func(c rune) bool { return strings.ContainsRune(":=,;!&|()<>` \t\r\n", c) })
}

var shellWord = lazy.Regexp(`("[^"]*"|'[^']*'|\\.|[^\s:=,;!&|()<>"'\x60])+`)

// wholeWordsOf keeps together a path that has a space in it. A quoted text may be a command too, so [wordsOf] is still needed.
func wholeWordsOf(text string) (words []string) {
	for _, word := range shellWord().FindAllString(text, -1) {
		words = append(words, strings.ReplaceAll(unquoted.Replace(word), `\`, ""))
	}
	return words
}

// CheckSSH is CheckCommand for one that runs ssh. It checks ssh's settings too, with all that they include or name.
func (u Unconfined) CheckSSH(command string) error {
	lines := []string{"Include ~/.ssh/config /etc/ssh/ssh_config", "UserKnownHostsFile ~/.ssh/known_hosts", "ProxyCommand " + command}
	var read []string
	for i := 0; i < len(lines); i++ {
		line, words := lines[i], wholeWordsOf(lines[i])
		if len(words) == 0 || strings.HasPrefix(words[0], "#") {
			continue
		}
		var err error
		var included []string
		switch strings.ToLower(words[0]) {
		case "remotecommand", "setenv": // their paths are the server's
		case "include":
			included = words[1:]
		case "match", "proxycommand", "localcommand", "knownhostscommand":
			err, included = u.CheckCommand(line), optionF(words)
		default:
			err = u.CheckFiles(u.Whole.theirsIn(line))
		}
		if err != nil {
			return err
		}
		for _, word := range included {
			for _, file := range append(u.Whole.filesMeant(word), u.Whole.filesMeant("~/.ssh/"+word)...) {
				if err := u.CheckFiles(file); err != nil {
					return err
				}
				if !slices.Contains(read, file) {
					read, lines = append(read, file), slices.AppendSeq(lines, strings.Lines(string(ReadSettings(file))))
				}
			}
		}
	}
	return nil
}

var sshOptionF = lazy.Regexp(`^-[46AaCfGgKkMNnqsTtVvXxYy]*F(.*)`)

// optionF returns the files of settings that a command gives ssh.
func optionF(words []string) (files []string) {
	for i, word := range words {
		if match := sshOptionF().FindStringSubmatch(word); match != nil {
			files = append(files, cmp.Or(match[1], words[min(i+1, len(words)-1)]))
		}
	}
	return files
}
