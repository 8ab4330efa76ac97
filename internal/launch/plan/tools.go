package plan

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/launch/lasting"
	"github.com/skillhold/skillhold/internal/launch/toolchain"
	"github.com/skillhold/skillhold/internal/point/sandbox"
)

// This file gives a process the user's own tools, which come with no grant.

// ownTools is what one process has of them.
type ownTools struct {
	plugins []string
	granted view              // all that the process saw before them
	given   map[string]string // read-only files, by their names in one folder
	home    *lasting.Home     // nil unless the profile has user_tools
	inHome  map[string]string // settings, by their names in that
	named   map[string]string // the variables that name some of those
}

// addOwnTools comes between the grant's paths and its programs, which may lie in a toolchain.
func (l *Plan) addOwnTools(b *builder, grant *enforce.Grant) {
	l.tools = ownTools{plugins: b.addPlugins(grant), given: map[string]string{}, inHome: map[string]string{}, named: map[string]string{}}
	l.tools.granted = view{slices.Clone(b.paths), slices.Clone(b.links)}
	l.variables.defaults = maps.Clone(b.planner.tools.Env)
	if l.variables.defaults == nil {
		l.variables.defaults = map[string]string{}
	}
	if b.planner.hasUserTools() {
		b.theirs = append(b.theirs, b.planner.project()...)
		b.includeShared(b.planner.toolchains())
	}
}

// furnish comes last, since it depends on what the process can run.
func (l *Plan) furnish(b *builder, grant *enforce.Grant) error {
	before := view{b.paths, b.links}
	finishGit := l.setUpGit(b, grant)
	trust := l.addTrust(b, grant)
	l.addBrowsers(b)
	shadows := l.addShadows(b)
	folder, err := l.give(b)
	if err != nil {
		return err
	}
	finishGit(folder)
	for variable, name := range trust.Env {
		l.variables.defaults[variable] = inFolder(folder, name)
	}
	if b.planner.hasUserTools() {
		if err := l.addHome(b, grant); err != nil {
			return err
		}
	}
	l.variables.path = l.searchPath(folder, shadows)
	l.Spec.Paths = append(slices.Clip(l.Spec.Paths), b.paths[len(before.paths):]...)
	l.Spec.Links = append(slices.Clip(l.Spec.Links), b.links[len(before.links):]...)
	return nil
}

func (p *Planner) hasUserTools() bool { return p.tools.Env != nil }

// isKnown reports whether all of a folder of the search path comes with no grant.
func (p *Planner) isKnown(folder string) bool {
	return slices.Contains(p.path, folder) && p.tools.KindOf(folder) == toolchain.Known
}

// Unshown reports a folder of the user's PATH that does not come whole.
func (p *Planner) Unshown(folder string) bool {
	kind := p.tools.KindOf(folder)
	return kind == toolchain.Unknown || kind == toolchain.Mixed
}

func (p *Planner) isProjects(folder string) bool { return p.tools.KindOf(folder) == toolchain.Projects }

// project returns the project's folder, or nothing if the host has none.
func (p *Planner) project() []string {
	if p.tools.User.Project == "" {
		return nil
	}
	return []string{p.tools.User.Project}
}

// Toolchains describes what was found of the user's tools.
func (p *Planner) Toolchains() []string { return p.tools.Describe() }

// allToolchains shows each toolchain, less its secrets and what the profile forbids.
func (p *Planner) allToolchains() view {
	b := builder{planner: p, theirs: p.project()}
	b.include(p.baseline)
	for _, t := range p.tools.Toolchains {
		for _, name := range t.Shows {
			b.addInstalled(name, sandbox.Read)
		}
	}
	for _, name := range p.tools.VersionFiles {
		b.addInstalled(name, sandbox.Read)
	}
	for _, folder := range p.tools.Path {
		if _, via, err := sandbox.Resolve(folder.Name); err == nil && folder.Kind != toolchain.Projects {
			b.links = append(b.links, via...)
		}
	}
	return view{b.paths[len(p.baseline.paths):], b.links[len(p.baseline.links):]}
}

// addLaunched lets a toolchain's launcher, such as a shim, start the real program.
func (b *builder) addLaunched(file string) {
	trees, programs := b.planner.tools.Launched(file)
	for _, tree := range trees {
		b.addInstalled(tree, sandbox.Exec)
	}
	for _, program := range programs {
		if found, err := b.find(program); err == nil && b.addUnasked(found) {
			b.addCompanions(found)
		}
	}
}

func (l *Plan) addTrust(b *builder, grant *enforce.Grant) toolchain.Trust {
	if !b.planner.hasUserTools() {
		return toolchain.Trust{}
	}
	trust := b.planner.userFor(grant).Trust(func(name string) bool {
		end, via, err := sandbox.Resolve(name)
		return err == nil && b.planner.baseline.shows(end) && !slices.ContainsFunc(via, func(link sandbox.Link) bool { return !b.planner.baseline.shows(link.Path) })
	})
	maps.Copy(l.tools.given, trust.Files)
	return trust
}

// chromes build a sandbox of their own from namespaces, which ours denies, and stop if they cannot.
var chromes = []string{"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge", "brave-browser"}

func (l *Plan) addBrowsers(b *builder) {
	if !b.runsAll || !b.planner.hasUserTools() {
		return
	}
	for _, name := range chromes {
		if file, ok := b.shown(name); ok {
			l.tools.given["bin/"+name] = "#!/bin/sh\nexec " + plain.ShellWord(file) + ` --no-sandbox "$@"` + "\n"
		}
	}
}

// addShadows stands a script in for each program that the sandbox does not show, so that a search
// fails aloud and finds no other version. It returns the given folder that is to follow each such folder on PATH.
func (l *Plan) addShadows(b *builder) map[string]string {
	after := map[string]string{}
	if !b.runsAll {
		return after // the other cannot be started either
	}
	for i, folder := range b.planner.path {
		names, stop := b.planner.shadows()[folder], stopProgram
		if b.planner.isProjects(folder) {
			names, stop = b.mayLeadOut(folder, b.planner.path[i+1:]), stopLink
		}
		for _, name := range names {
			file := path.Join(folder, name)
			if way, ok := b.reaches(file); !ok {
				after[folder] = "after-" + strconv.Itoa(i)
				l.tools.given[path.Join(after[folder], name)] = "#!/bin/sh\n" + stop(file, way) + "\nexec " + plain.ShellWord(file) + ` "$@"` + "\n" // the attempt is for the list of denials
			}
		}
	}
	return after
}

// say returns a command that prints a line for the user.
func say(text string) string { return `printf '%s\n' ` + plain.ShellWord("skillhold: "+text) + " >&2" }

func stopProgram(file string, _ []pathname.Turn) string {
	name := path.Base(file)
	return say("your " + name + " is " + file + ", which the sandbox does not show. Grant exec:run:" + name + ", or add its folder to path in the profile")
}

// stopLink lets the search go on once a link on the way is gone, as when a virtualenv is made again.
func stopLink(file string, way []pathname.Turn) string {
	stands := "true"
	for _, link := range pathname.Links(way) {
		stands += " && [ -L " + plain.ShellWord(link) + " ]"
	}
	name := path.Base(file)
	next := `"$folder"/` + plain.ShellWord(name)
	// It starts behind the last mention of its own folder, or it could find itself for ever.
	search := `set -f; IFS=:; folders=$PATH:; for folder in ${folders##*"${0%/*}":}; do [ -f ` + next + ` ] && [ -x ` + next + ` ] && exec ` + next + ` "$@"; done; `
	return stands + " || { " + search + say(name+" is not on your PATH") + "; exit 127; }\n" +
		say("your "+name+" is "+file+", a link to what the sandbox does not show. Put the folder of its target on your PATH, or grant exec:run for that file")
}

// mayLeadOut returns the links in a folder of the project's. Where the folder itself leads out, a skill
// could have chosen it, so it returns only the programs in whose place a search would find another.
func (b *builder) mayLeadOut(folder string, later []string) (names []string) {
	_, isShown := b.reaches(folder)
	for _, entry := range firstEntries(folder, maxEntries) {
		if isShown && entry.Type() == fs.ModeSymlink || !isShown && toolchain.HasNamesake(folder, entry.Name(), later) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// allShadows returns the programs of each folder that does not come whole.
func (p *Planner) allShadows() map[string][]string {
	shadows := map[string][]string{}
	for i, folder := range p.path {
		if p.Unshown(folder) {
			later := slices.DeleteFunc(slices.Clone(p.path[i+1:]), func(other string) bool { return p.tools.KindOf(other) == toolchain.Unknown })
			shadows[folder] = toolchain.Programs(folder, later)
		}
	}
	return shadows
}

// give writes the given files, if there are any, and returns their folder.
func (l *Plan) give(b *builder) (folder string, err error) {
	if len(l.tools.given) == 0 {
		return "", nil
	}
	store, err := l.Store()
	if err == nil {
		folder, err = store.Give(l.tools.given)
	}
	b.paths = append(b.paths, sandbox.Path{Path: folder, Access: sandbox.Exec})
	return folder, err
}

func (l *Plan) searchPath(given string, after map[string]string) (folders []string) {
	for name := range l.tools.given {
		if strings.HasPrefix(name, "bin/") {
			folders = []string{given + "/bin"}
		}
	}
	for _, folder := range l.planner.path {
		folders = append(folders, folder)
		if after[folder] != "" {
			folders = append(folders, path.Join(given, after[folder]))
		}
	}
	if home := l.Spec.LastingHome; home != "" {
		folders = append(folders, home+"/.local/bin", home+"/go/bin", home+"/.cargo/bin") // where a skill installs its own
	}
	return folders
}

func inFolder(folder, name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(folder, name)
}

// addPlugins shows the plugins that the skills lie in, as their own folders are shown.
func (b *builder) addPlugins(grant *enforce.Grant) (roots []string) {
	for _, skill := range grant.Skills() {
		for _, root := range skill.Own {
			if root != skill.Dir && !slices.Contains(roots, root) {
				b.addSkillFolder(root)
				roots = append(roots, root)
			}
		}
	}
	return roots
}
