package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/launch/toolchain"
	"github.com/skillhold/skillhold/internal/launch/usergit"
	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/selector"
)

// userFor returns the user together with what the grant can write, so that no file there counts as the user's own.
func (p *Planner) userFor(grant *enforce.Grant) toolchain.User {
	var trees []string
	for kind, resource := range granted(grant) {
		if kind == kinds.Write {
			trees = append(trees, resource.String())
		}
	}
	user := p.tools.User
	user.Writable = func(name string) bool {
		// Allows follows links, which is slow, so it is asked only about a name in a granted tree.
		return pathname.WithinAny(name, trees) && grant.Allows(kinds.Write, name)
	}
	return user
}

// Unconfined runs the user's programs for a process under a grant, and never one that it could have changed.
func (p *Planner) Unconfined(grant *enforce.Grant) toolchain.Unconfined {
	return p.userFor(grant).Unconfined()
}

// GitSettings returns all of the user's settings, with their credentials. A host that names no home has none.
func (p *Planner) GitSettings(grant *enforce.Grant) (usergit.Found, error) {
	if p.tools.User.Home == "" {
		return usergit.Found{}, nil
	}
	return p.git.Read(context.Background(), p.Unconfined(grant))
}

// LentGitSettings is GitSettings for the programs that the host runs, which must take nothing from a skill.
func (p *Planner) LentGitSettings(grant *enforce.Grant) (usergit.Settings, error) {
	found, err := p.GitSettings(grant)
	if err != nil {
		return nil, err
	}
	if err := p.Unconfined(grant).CheckFiles(found.Files...); err != nil {
		return nil, err
	}
	return found.Settings, nil
}

// shown returns a program of the search path, if the process can read it.
func (b *builder) shown(name string) (file string, ok bool) {
	file, err := b.find(name)
	if err != nil {
		return "", false
	}
	end, _, err := sandbox.Resolve(file)
	return file, err == nil && b.shows(end)
}

func hasKind(grant *enforce.Grant, wanted ...string) bool {
	return slices.ContainsFunc(grant.Capabilities(), func(c enforce.Capability) bool {
		return c.Status == enforce.Granted && slices.Contains(wanted, c.Kind)
	})
}

// setUpGit gives git the user's settings, where it can run. finish takes the folder of the given files.
func (l *Plan) setUpGit(b *builder, grant *enforce.Grant) (finish func(given string)) {
	_, hasGit := b.shown("git")
	hasHelpers := l.addHelpers(b, grant, hasGit)
	if !hasGit {
		return func(string) {}
	}
	l.markWorktrees(b)
	p := b.planner
	givesAll := p.hasUserTools() && p.gitIdentity
	// Git gives up on a system file that it can see and not open. That may hold tokens, so it is no part of the baseline.
	if givesAll || l.Spec.Tier == sandbox.Landlock && !b.shows("/etc/gitconfig") {
		l.variables.defaults["GIT_CONFIG_NOSYSTEM"] = "1"
	}
	ignored := l.ignoreFile(b.dir)
	if ignored != "" && !givesAll {
		l.addSetting(sandbox.Setting{Name: ".config/git/ignore", Content: ignored})
	}
	givesName := p.gitIdentity && l.Home() != "" && !b.shows(path.Join(l.Home(), ".gitconfig"))
	// A protected file that git checks out lands as a copy, which git must not take for a change.
	takesCopies := usergit.Settings{{Key: "core.checkstat", Value: "minimal"}}
	if !givesAll && !givesName && !hasKind(grant, kinds.Sign) {
		if hasKind(grant, kinds.Write) {
			l.addSetting(sandbox.Setting{Name: ".config/git/config", Content: takesCopies.Text()})
		}
		return func(string) {}
	}

	all, err := p.GitSettings(grant)
	settings := all.Identity()
	// Settings that a skill or the project could have written may name any of the user's files.
	areOwn := givesAll && p.Unconfined(grant).CheckFiles(all.Files...) == nil
	if givesAll && err == nil && !areOwn {
		err = checkIncluded(grant, all.Ends)
	}
	if givesAll && err == nil {
		settings = l.addAllOfGit(b, grant, all.Public(), areOwn)
		var list string
		if list, err = l.addIgnoreList(b, grant, settings, ignored, areOwn); list != "" {
			settings = append(settings, usergit.Setting{Key: "core.excludesfile", Value: list})
		}
	}
	var stop string
	if err != nil {
		stop = "your settings for git cannot be used, so git stops here: " + err.Error()
	}
	if err != nil && b.runsAll { // git itself would say only that a line is bad
		l.tools.given["bin/git"] = "#!/bin/sh\n" + say(stop) + "\nexit 128\n"
	}
	return func(given string) {
		if l.tools.given[gitIgnored] != "" {
			l.ignored.file, l.ignored.whole = path.Join(given, gitIgnored), l.tools.given[gitIgnored]
			settings = append(settings, usergit.Setting{Key: "core.excludesfile", Value: l.ignored.file})
		}
		if l.tools.given[gitAuthorities] != "" {
			l.variables.defaults["GIT_SSL_CAINFO"] = path.Join(given, gitAuthorities)
		}
		if hasHelpers {
			settings = append(settings, all.SignedBy(given)...)
		}
		if commanded := slices.Concat(settings, takesCopies).Latest(all.Commanded.Public()); len(commanded) > 0 {
			for _, variable := range commanded.Variables() {
				name, value, _ := strings.Cut(variable, "=")
				l.variables.defaults[name] = value
			}
		}
		text := cmp.Or(stop, settings.Text()+takesCopies.Text())
		l.addSetting(sandbox.Setting{Name: gitSettings, Content: text, Variable: "GIT_CONFIG_GLOBAL"})
	}
}

// gitAuthor has the variables that outrank the name and the address in the user's settings, or stand in for them.
var gitAuthor = []string{"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL", "EMAIL"}

const (
	gitSettings    = ".gitconfig"    // in the private HOME
	gitAuthorities = "trust/git.pem" // among the given files
	gitIgnored     = "ignore"        // likewise
)

// checkIncluded keeps a skill from reading any file of git's format by including it, or linking to it.
func checkIncluded(grant *enforce.Grant, ends []string) error {
	for _, end := range ends {
		isGits := strings.Contains(path.Base(end), "gitconfig") || path.Base(path.Dir(end)) == "git"
		if !isGits && !grant.Allows(kinds.Read, end) {
			return fmt.Errorf("the skill could have chosen %s as a part of them; grant filesystem:read for it", end)
		}
	}
	return nil
}

// addAllOfGit shows what the user's settings name.
func (l *Plan) addAllOfGit(b *builder, grant *enforce.Grant, public usergit.Settings, areOwn bool) usergit.Settings {
	user := b.planner.userFor(grant)
	settings, files := public.WithFiles(user)
	for _, file := range files {
		if areOwn && !pathname.Within(user.Home, file) {
			b.addInstalled(file, sandbox.Exec) // it may be the folder of hooks
		}
	}
	for _, filter := range settings.Filters() {
		if file, err := b.find(filter); err == nil && !b.runsAll && b.planner.isKnown(path.Dir(file)) {
			b.addUnasked(file)
		}
	}
	for _, name := range gitAuthor {
		if value := user.Getenv(name); value != "" {
			l.variables.defaults[name] = value
		}
	}
	if files := settings.Authorities(user); areOwn && len(files) > 0 && user.Getenv("GIT_SSL_CAINFO") == "" {
		l.tools.given[gitAuthorities] = user.Bundle(files...)
	}
	return settings
}

// addIgnoreList gives a copy of the user's list, after the hidden files. Where a skill could have chosen the
// file, it returns its name, for git to read with the skill's own rights. Without the list, git clean would delete too much.
func (l *Plan) addIgnoreList(b *builder, grant *enforce.Grant, settings usergit.Settings, hidden string, areOwn bool) (string, error) {
	file := settings.IgnoreList(b.planner.tools.User)
	if file == "" {
		return "", nil
	}
	end, _, missing := sandbox.Resolve(file)
	isList := areOwn || strings.Contains(path.Base(end), "ignore")
	switch {
	case missing != nil:
		l.tools.given[gitIgnored] = hidden + "\n"
	case isList && !b.planner.userFor(grant).IsTheirs(file):
		l.tools.given[gitIgnored] = hidden + string(toolchain.ReadSettings(file)) + "\n" // the user's lines win
	case b.shows(end):
		return end, nil
	default:
		return "", fmt.Errorf("the skill could have chosen %s as your list of ignored files; grant filesystem:read for it", end)
	}
	return "", nil
}

// addSetting puts a file in the private HOME, of either kind.
func (l *Plan) addSetting(s sandbox.Setting) {
	if !l.planner.hasUserTools() {
		l.Spec.Settings = append(l.Spec.Settings, s)
		return
	}
	l.tools.inHome[s.Name] = s.Content
	if s.Variable != "" {
		l.tools.named[s.Variable] = s.Name
	}
}

// addHelpers gives git and ssh the scripts through which they ask the host.
func (l *Plan) addHelpers(b *builder, grant *enforce.Grant, hasGit bool) bool {
	ssh, hasSSH := b.shown("ssh")
	borrows := hasKind(grant, kinds.Fetch, kinds.Push, kinds.Sign)
	connects := hasKind(grant, kinds.Connect)
	if !borrows && !b.planner.hasUserTools() || !hasGit && (!hasSSH || !connects) {
		return false
	}
	bash, err := b.find("bash")
	if err != nil || !b.addUnasked(bash) {
		return false
	}
	if cat, err := b.find("cat"); err == nil && (borrows || connects) {
		b.addUnasked(cat)
	}
	if !hasSSH {
		ssh = ""
	}
	maps.Copy(l.tools.given, usergit.Helpers(bash, ssh))
	if hasSSH && connects {
		l.addSSH(b, grant)
	}
	return true
}

func (l *Plan) addSSH(b *builder, grant *enforce.Grant) {
	var servers []string
	for kind, resource := range granted(grant) {
		if kind == kinds.Connect && resource.Form() == selector.Closed {
			servers = append(servers, resource.String())
		}
	}
	known := usergit.KnownHosts(b.planner.userFor(grant), servers)
	l.tools.given["known_hosts"] = known
	if own := b.planner.tools.User.First("~/.ssh/config"); own != "" && grant.Allows(kinds.Read, own) {
		l.tools.given["ssh_config"] += "Include " + strconv.Quote(own) + "\n"
	}
	// These are for scp and whatever else does not find ssh on PATH.
	l.addSetting(sandbox.Setting{Name: ".ssh/config", Content: usergit.SSHSettings})
	l.addSetting(sandbox.Setting{Name: ".ssh/known_hosts2", Content: known})
	if l.Spec.Tier == sandbox.Landlock {
		b.addInstalled("/etc/passwd", sandbox.Read) // ssh will not start without its user's entry
	}
}

func repositoryOf(dir string) (top string, ok bool) {
	for ; dir != path.Dir(dir); dir = path.Dir(dir) {
		if _, err := os.Lstat(dir + "/.git"); err == nil {
			return dir, true
		}
	}
	return "", false
}
