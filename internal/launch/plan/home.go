package plan

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/lazy"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/base/stored"
	"github.com/skillhold/skillhold/internal/launch/lasting"
	"github.com/skillhold/skillhold/internal/launch/toolchain"
	"github.com/skillhold/skillhold/internal/point/sandbox"
)

// Store returns where the host keeps files for this process: in no folder that the grant gives.
func (l *Plan) Store() (lasting.Store, error) {
	user := l.planner.tools.User
	return lasting.Open(stored.CacheFolders(user.LookupEnv), func(root string) bool {
		end, _, err := pathname.Follow(root)
		overlaps := func(p sandbox.Path) bool { return pathname.Within(end, p.Path) || pathname.Within(p.Path, end) }
		return err != nil || slices.ContainsFunc(l.tools.granted.paths, overlaps) || user.InProject(root)
	})
}

// UseHome keeps the lasting home, if there is one, from being removed until done is called.
func (l *Plan) UseHome() (done func(), err error) {
	if l.tools.home == nil {
		return func() {}, nil
	}
	return l.tools.home.Use()
}

// addHome gives the process the lasting home of its authority, with the user's downloads in reach.
func (l *Plan) addHome(b *builder, grant *enforce.Grant) error {
	user := b.planner.userFor(grant)
	store, err := l.Store()
	if err != nil {
		return err
	}
	home, err := store.Home(cmp.Or(user.Project, b.dir), b.planner.authorityOf(grant))
	if err != nil {
		return err
	}
	l.tools.home, l.Spec.LastingHome = home, home.Dir

	reaches := func(tools, servers []string) bool {
		return slices.ContainsFunc(tools, func(tool string) bool { return grant.Allows(kinds.Packages, tool) }) ||
			slices.ContainsFunc(servers, func(server string) bool { return grant.Allows(kinds.Connect, server) })
	}
	downloads := user.Downloads(toolchain.Process{
		Home: home.Dir, Dirs: slices.Compact(append(b.planner.project(), b.dir)), Reaches: reaches, Shows: b.shows,
		CanLink: func(name string) bool {
			return l.Spec.Tier == sandbox.Namespaces && !b.shows(name) && isPlain(existingPart(name))
		},
	})
	for name, target := range downloads.Links {
		b.links = append(b.links, sandbox.Link{Path: name, Target: target})
	}
	l.Spec.Blank = downloads.Blank
	for _, folder := range downloads.Read {
		b.addInstalled(folder, sandbox.Read)
	}
	maps.Copy(l.variables.defaults, downloads.Env)
	maps.Copy(l.tools.inHome, downloads.Files)
	for variable, name := range l.tools.named {
		l.variables.defaults[variable] = path.Join(home.Dir, name)
	}
	if l.variables.setsHome(b.planner.runtimeEnv) {
		for variable, name := range toolchain.CacheVariables {
			l.variables.defaults[variable] = path.Join(home.Dir, name)
		}
	}

	// Where the grant gives the user's own file or folder, that is what a tool finds.
	links := l.homeLinks()
	isLinked := func(name string) bool { return linkAbove(links, name) }
	maps.DeleteFunc(l.tools.inHome, func(name, _ string) bool { return isLinked(name) && name != gitSettings })
	maps.DeleteFunc(downloads.Theirs, func(name, _ string) bool { return isLinked(name) })
	seeds := slices.DeleteFunc(downloads.Seeds, func(seed toolchain.Seed) bool { return isLinked(seed.To) || b.forbids(seed.From) })
	return errors.Join(home.Furnish(lasting.Furniture{Files: l.tools.inHome, LinkedFiles: downloads.Theirs, Links: links}), home.Seed(seeds))
}

func existingPart(name string) string {
	for name != "/" && !pathname.IsFolder(name) {
		name = path.Dir(name)
	}
	return name
}

// authorityOf lists all that tells what two processes can reach apart. Their skills' own folders do not.
func (p *Planner) authorityOf(grant *enforce.Grant) []string {
	authority := slices.Clone(p.runtime)
	for _, c := range grant.Capabilities() {
		if c.Status != enforce.Granted {
			continue
		}
		authority = append(authority, c.Kind)
		for _, resource := range c.Resources {
			authority = append(authority, c.Kind+":"+resource.String())
		}
	}
	for _, skill := range grant.Skills() {
		for _, pattern := range slices.Concat(skill.Hidden, skill.Unreadable) {
			authority = append(authority, "without "+pattern)
		}
	}
	return authority
}

// homeLinks lead from the private HOME to what is given of the real one, by their names in it.
func (l *Plan) homeLinks() map[string]string {
	tools := l.planner.tools
	names := slices.Clone(tools.VersionFiles)
	for _, t := range tools.Toolchains {
		names = append(names, t.Linked...)
	}
	for _, p := range l.tools.granted.paths {
		names = append(names, p.Path)
	}
	for _, link := range l.tools.granted.links {
		if link.Target != "" {
			names = append(names, link.Path)
		}
	}
	slices.Sort(names)
	links := map[string]string{}
	for _, name := range names {
		if below, ok := strings.CutPrefix(name, tools.User.Home+"/"); ok && !linkAbove(links, below) {
			links[below] = name
		}
	}
	return links
}

// linkAbove reports whether a name in the home is one of links, or lies below one.
func linkAbove(links map[string]string, name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if links[name] != "" {
			return true
		}
	}
	return false
}

// ownOfSystem lists the system's settings of tools that the sandbox sets up itself. They may hold tokens.
var ownOfSystem = []string{"/etc/ssh", "/etc/npmrc", "/usr/etc/npmrc", "/etc/pip.conf", "/etc/uv", "/var/lib/dbus/machine-id", "/etc/resolv.conf", "/usr/local/ssl/openssl.cnf"}

var notesOfPnpm = lazy.Regexp(`store/v\d+/projects(/|$)`)

// Needless reports an attempt for a cache or a setting of which the process has its own.
func (l *Plan) Needless(a sandbox.Attempt) bool {
	if l.tools.home == nil {
		return false
	}
	if a.Standing == sandbox.MissingInHome {
		return slices.ContainsFunc(toolchain.Replaced, func(name string) bool {
			return pathname.Within(a.Target, "/"+name) || a.Action == sandbox.MakeFolder && pathname.Within("/"+name, a.Target)
		})
	}
	if strings.HasPrefix(a.Target, "/tmp/hsperfdata_") || notesOfPnpm().MatchString(a.Target) {
		return true // Java and pnpm do without these notes on who uses them
	}
	isRoot := func(t toolchain.Toolchain) bool { return t.Root == a.Target }
	if a.Action == sandbox.List && (a.Target == "/etc" || slices.ContainsFunc(l.planner.tools.Toolchains, isRoot)) {
		return true // as pip does, to learn the system's name, and nvm, for versions in an old layout
	}
	if !a.Action.Writes() && l.planner.Unshown(a.Target) {
		return true // uv searches each folder of PATH for Pythons
	}
	isOwn := func(name string) bool { return pathname.Within(a.Target, name) }
	// Cargo looks in each folder above a project. It does without a file that is not there, but not without one that it cannot open.
	isCargos := l.Spec.Tier == sandbox.Namespaces && strings.TrimSuffix(a.Target, ".toml") == l.planner.tools.User.Place("~/.cargo/config")
	return !a.Action.Writes() && (slices.ContainsFunc(ownOfSystem, isOwn) || isCargos)
}
