package usergit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"github.com/skillhold/skillhold/internal/launch/toolchain"
)

// Found is the settings at one moment, with where they came from.
type Found struct {
	Settings
	// Commanded has those that came from variables, and so outrank a repository's.
	Commanded Settings
	// Files lists those that have settings, and the usual ones that would.
	Files []string
	// Ends lists where the names of the first led when they were read.
	Ends []string
}

// Reader asks git for the settings, and again only when one of their files or variables has changed. It is safe for concurrent use.
type Reader struct {
	User toolchain.User

	mu      sync.Mutex
	found   Found
	watched []string // its files, and what an include may depend on
	state   string
}

// Read returns the settings as they hold in the project, for an include may depend on that. Without git there are none.
func (r *Reader) Read(ctx context.Context, git toolchain.Unconfined) (Found, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := git.CheckGitVariables(); err != nil {
		return Found{}, err
	}
	git = git.WithGitFiles()
	variables := git.GitVariablesNow()
	if r.watched != nil && variables+stateOf(r.watched) == r.state {
		return r.found, nil
	}
	// Listing settings runs nothing that they name.
	list := []string{"config", "--list", "--show-scope", "--show-origin", "--null"}
	text, err := git.Output(ctx, "git", append([]string{"-C", r.User.Project}, list...)...)
	if errors.Is(err, exec.ErrNotFound) {
		return Found{}, nil
	}
	if err != nil {
		text, err = git.Output(ctx, "git", list...) // the project's own may be broken
	}
	if err != nil {
		return Found{}, err
	}
	found, entries := parse(text)
	for _, file := range found.Files {
		end := endOf(file)
		if git.IsTheirs(file) && !hasAll(ctx, git, end, entries[file]) {
			return Found{}, fmt.Errorf("%s changed while git read it; try again", file)
		}
		found.Ends = append(found.Ends, end)
	}
	found.Files = append(found.Files, "/etc/gitconfig", r.User.Place("~/.gitconfig"), r.User.Place("$XDG_CONFIG_HOME/git/config"), r.User.Place("$GIT_CONFIG_GLOBAL"), r.User.Place("$GIT_CONFIG_SYSTEM"))
	found.Files = slices.DeleteFunc(found.Files, func(file string) bool { return file == "" })
	r.found, r.watched = found, slices.Clone(found.Files)
	if slices.ContainsFunc(found.Settings, func(s Setting) bool { return strings.HasPrefix(s.Key, "includeif.") }) {
		r.watched = append(r.watched, r.User.Project+"/.git/HEAD", r.User.Project+"/.git/config")
	}
	r.state = variables + stateOf(r.watched)
	return found, nil
}

// hasAll reports whether a file has some entries. git opens files by name, so a skill could have swapped a link since.
func hasAll(ctx context.Context, git toolchain.Unconfined, end string, entries []string) bool {
	cmd, err := git.Command(ctx, "git", "config", "--file", "-", "--no-includes", "--list", "--null")
	if err != nil {
		return false
	}
	cmd.Stdin = bytes.NewReader(toolchain.ReadEnd(end))
	text, _ := cmd.Output() // what fails has none
	has := map[string]bool{}
	for entry := range strings.SplitSeq(string(text), "\x00") {
		has[entry] = true
	}
	return !slices.ContainsFunc(entries, func(entry string) bool { return !has[entry] })
}

// parse reads records of three fields: the scope, the origin, and an entry of a key with its value. It also returns each file's entries.
func parse(text string) (found Found, entries map[string][]string) {
	entries = map[string][]string{}
	for record := range slices.Chunk(strings.Split(text, "\x00"), 3) {
		if len(record) < 3 || record[0] == "local" || record[0] == "worktree" {
			continue
		}
		key, value, hasValue := strings.Cut(record[2], "\n")
		if !hasValue {
			value = "true"
		}
		found.Settings = append(found.Settings, Setting{key, value})
		if record[0] == "command" {
			found.Commanded = append(found.Commanded, Setting{key, value})
		}
		if file, ok := strings.CutPrefix(record[1], "file:"); ok {
			if entries[file] == nil {
				found.Files = append(found.Files, file)
			}
			entries[file] = append(entries[file], record[2])
		}
	}
	return found, entries
}

// stateOf has where each name leads, since two files can have the same time.
func stateOf(files []string) string {
	var state strings.Builder
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			state.WriteString(endOf(file) + info.ModTime().String())
		}
	}
	return state.String()
}
