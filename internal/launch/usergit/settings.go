// Package usergit makes the git in a sandbox the user's git: it reads their settings, and
// writes them again without the credentials, with helpers that ask the host for what takes one.
package usergit

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Setting is one line of "git config --list". Its section and its last name are in lower case.
type Setting struct{ Key, Value string }

// Settings are the user's and the system's, in the order in which git reads them. None is a project's.
type Settings []Setting

// Get returns the value that counts for a key, or "".
func (all Settings) Get(key string) string {
	for _, s := range slices.Backward(all) {
		if s.Key == key {
			return s.Value
		}
	}
	return ""
}

// Latest returns the setting that counts for each key that some others have.
func (all Settings) Latest(of Settings) (latest Settings) {
	for _, wanted := range of {
		isWanted := func(s Setting) bool { return s.Key == wanted.Key }
		if slices.ContainsFunc(all, isWanted) && !slices.ContainsFunc(latest, isWanted) {
			latest = append(latest, Setting{wanted.Key, all.Get(wanted.Key)})
		}
	}
	return latest
}

// Variables spells the settings so that they outrank those of any file.
func (all Settings) Variables() (env []string) {
	for i, s := range all {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, s.Key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, s.Value))
	}
	return append(env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(all)))
}

// parts splits "url.https://example.com/.insteadof" at its first and last dot.
func (s Setting) parts() (section, subsection, name string) {
	section, rest, _ := strings.Cut(s.Key, ".")
	dot := strings.LastIndexByte(rest, '.')
	return section, rest[:max(0, dot)], rest[dot+1:]
}

// LoginCommands returns what git may run to find a login, as shell text.
func (all Settings) LoginCommands() (commands []string) {
	for _, s := range all {
		section, _, name := s.parts()
		switch {
		case s.Key == "core.askpass":
			commands = append(commands, s.Value)
		case section != "credential" || name != "helper":
		case strings.HasPrefix(s.Value, "!") || strings.HasPrefix(s.Value, "/"):
			commands = append(commands, s.Value)
		default:
			commands = append(commands, "git-credential-"+s.Value)
		}
	}
	return commands
}

// Rewritten returns the URL that git would use in place of one, by the longest insteadOf. Unlike git, it moves no login to another host.
func (all Settings) Rewritten(address string, toPush bool) string {
	names := []string{"insteadof"}
	if toPush {
		names = []string{"pushinsteadof", "insteadof"}
	}
	for _, wanted := range names {
		result, longest := "", 0
		for _, s := range all {
			section, base, name := s.parts()
			if rest, ok := strings.CutPrefix(address, s.Value); ok && section == "url" && name == wanted && len(s.Value) > longest && !movesLogin(base, rest) {
				result, longest = base+rest, len(s.Value)
			}
		}
		if longest > 0 {
			return result
		}
	}
	return address
}

// movesLogin reports whether a rule has a login for one host, and the rest of an address makes that the start of another's name.
func movesLogin(base, rest string) bool {
	meant, err := url.Parse(base)
	if err != nil || meant.User == nil || meant.Hostname() == "" {
		return false
	}
	reached, err := url.Parse(base + rest)
	return err != nil || reached.Hostname() != meant.Hostname()
}
