package toolchain

import (
	"bytes"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/mask"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/read/header"
)

// Toolchain is one installation on this machine.
type Toolchain struct {
	Name, Root string
	// Shows lists what may be read, and Secrets what must be left out of that.
	Shows, Secrets []string
	// Linked is the part of Shows to which the private HOME must lead.
	Linked []string

	row row
}

// Found is what a user has. The zero value has nothing.
type Found struct {
	User       User
	Toolchains []Toolchain
	// Path is the user's PATH.
	Path []Folder
	// OwnPath has the folders that the profile puts before those.
	OwnPath []string
	// Env tells the toolchains where they are.
	Env map[string]string
	// VersionFiles are those in the home, and in the folders above the project.
	VersionFiles []string
}

// Folder is one entry of a search path.
type Folder struct {
	Name string
	Kind FolderKind
}

// FolderKind says how much of a folder comes with no grant.
type FolderKind int

// The kinds.
const (
	Unknown  FolderKind = iota // nothing
	Mixed                      // the programs that its toolchain shows
	Known                      // all of it
	Projects                   // whatever the grant gives of the project
)

// Find looks at the user's PATH, and at the places that the table names.
func Find(u User) *Found {
	f := &Found{User: u, Env: map[string]string{}}
	for _, r := range table {
		for root := range strings.FieldsSeq(r.roots) {
			if root = u.First(root); root != "" {
				f.add(r, root)
				break
			}
		}
	}
	for name := range strings.SplitSeq(u.Getenv("PATH"), ":") {
		f.addFolder(name)
	}
	for i := range f.Toolchains {
		f.addMixed(&f.Toolchains[i])
	}
	for _, variable := range pointers {
		root := u.Place("$" + variable)
		if root != "" && (u.InProject(root) || f.shows(root+"/bin") || f.isRoot(root) || isSystems(withoutLinks(root))) {
			f.Env[variable] = root
		}
	}
	f.findVersionFiles()
	return f
}

func (f *Found) add(r row, named string) {
	root := withoutLinks(named)
	if root == "" || pathname.Within(f.User.Home, root) {
		return
	}
	// A skill may once have written here, or another project. So a link counts only if it stays
	// inside, or if it takes a part of a toolchain that the table places to another disk.
	shows := slices.DeleteFunc(below(named, r.shows), func(name string) bool {
		end := withoutLinks(name)
		isMoved := r.marker == "" && !pathname.Within(end, f.User.Home) && !pathname.Within(f.User.Home, end)
		return end == "" || !pathname.Within(end, root) && !isMoved
	})
	f.Toolchains = append(f.Toolchains, Toolchain{
		Name: r.name, Root: root, row: r,
		Shows: shows, Secrets: below(root, r.secrets), Linked: below(named, r.linked),
	})
	if r.variable != "" {
		f.Env[r.variable] = named
	}
	variables := strings.Fields(r.passes)
	if strings.Contains(r.passes, "*") {
		for _, tool := range below(root, "installs/*") {
			name := strings.ToUpper(strings.ReplaceAll(path.Base(tool), "-", "_"))
			variables = append(variables, strings.Fields(strings.ReplaceAll(r.passes, "*", name))...)
		}
	}
	for _, variable := range variables {
		if value := f.User.Getenv(variable); value != "" {
			f.Env[variable] = value
		}
	}
}

func (f *Found) addFolder(name string) {
	if !path.IsAbs(name) {
		name = path.Join(f.User.Project, name) // as "node_modules/.bin" is meant
	}
	name = path.Clean(name)
	if !path.IsAbs(name) || slices.ContainsFunc(f.Path, func(other Folder) bool { return other.Name == name }) {
		return
	}
	end := withoutLinks(name)
	switch {
	case f.User.InProject(name):
		f.Path = append(f.Path, Folder{name, Projects})
	case end != "":
		f.Path = append(f.Path, Folder{name, f.kindOf(end)})
	}
}

func (f *Found) kindOf(folder string) FolderKind {
	isMixed := func(t Toolchain) bool { return t.row.mixed != "" && path.Join(t.Root, t.row.mixed) == folder }
	switch root := path.Dir(folder); {
	case slices.ContainsFunc(f.Toolchains, isMixed):
		return Mixed
	case f.shows(folder):
		return Known
	case !slices.Contains([]string{"/", "/usr", "/usr/local"}, root):
		f.addByMarker(root)
	}
	if f.shows(folder) || isSystems(folder) && !pathname.Within(folder, f.User.Home) {
		return Known
	}
	return Unknown
}

func (f *Found) addByMarker(root string) {
	for _, r := range table {
		if len(below(root, r.marker)) > 0 && !f.isRoot(root) {
			f.add(r, root)
		}
	}
}

func (f *Found) isRoot(name string) bool {
	name = withoutLinks(name)
	return slices.ContainsFunc(f.Toolchains, func(t Toolchain) bool { return t.Root == name })
}

func isSystems(folder string) bool {
	return pathname.Within(folder, "/usr") || folder == "/bin" || folder == "/sbin"
}

// shows reports whether a name leads into a toolchain.
func (f *Found) shows(name string) bool {
	end := withoutLinks(name)
	for _, t := range f.Toolchains {
		if inside, ok := strings.CutPrefix(end, t.Root+"/"); ok && matchesStart(t.row.shows, inside) {
			return true
		}
	}
	return false
}

// matchesStart reports whether one of the patterns matches a relative name, or a folder above it.
func matchesStart(patterns, name string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		for start := name; start != "."; start = path.Dir(start) {
			if matches, _ := path.Match(pattern, start); matches {
				return true
			}
		}
	}
	return false
}

// addMixed looks only at a folder that is on PATH.
func (f *Found) addMixed(t *Toolchain) {
	for _, folder := range f.Path {
		if folder.Kind != Mixed || withoutLinks(folder.Name) != path.Join(t.Root, t.row.mixed) {
			continue
		}
		for _, name := range below(folder.Name, "*") {
			if isProgram(name) && !f.User.InProject(name) && (f.shows(name) || isInstalled(name)) {
				t.Shows = append(t.Shows, name)
			}
		}
	}
}

// isInstalled tells what a package manager has put in a folder from the user's own
// scripts, which may hold tokens. It is a binary, or a launcher such as pip and pnpm write.
func isInstalled(file string) bool {
	h, err := header.Read(file)
	if err != nil || h.Binary {
		return err == nil
	}
	text := readSmall(file, 4<<10)
	has := func(part string) bool { return bytes.Contains(text, []byte(part)) }
	return has("sys.argv[0] = ") && has("sys.exit(") || has("\nbasedir=$(dirname ") && has("exit $?\n") || has("\nbasedir=$(dirname ") && has(`exec node `)
}

func isProgram(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

func (f *Found) findVersionFiles() {
	for _, folder := range f.User.foldersAbove() {
		for _, name := range versionFiles {
			if info, err := os.Lstat(path.Join(folder, name)); err == nil && info.Mode().IsRegular() {
				f.VersionFiles = append(f.VersionFiles, path.Join(folder, name))
			}
		}
	}
}

// Launched returns what a launcher, such as a shim of pyenv's, goes on to start:
// files and folders, and programs by their bare names. It has nothing for any other program.
func (f *Found) Launched(program string) (trees, programs []string) {
	if len(f.Toolchains) == 0 {
		return nil, nil
	}
	named, end := path.Join(withoutLinks(path.Dir(program)), path.Base(program)), withoutLinks(program)
	for _, t := range f.Toolchains {
		isLauncher := func(file string) bool {
			return slices.ContainsFunc(strings.Fields(t.row.launchers), func(pattern string) bool {
				matches, _ := path.Match(path.Join(mask.Literal(t.Root), pattern), file)
				return matches
			})
		}
		if !isLauncher(named) && !isLauncher(end) {
			continue
		}
		for _, other := range f.Toolchains {
			if other.Root == t.Root || other.Name == launchedBy[t.Name] {
				trees = append(trees, other.Shows...)
				programs = append(programs, strings.Fields(other.row.programs)...)
			}
		}
	}
	return trees, programs
}

// Programs returns those in one folder of a search path. Of a folder as large as
// Windows' own under WSL, it returns only those that have a namesake in a later one.
func Programs(folder string, later []string) (names []string) {
	const large = 500
	entries, _ := os.ReadDir(folder) // what cannot be listed has nothing to run
	isLarge := len(entries) >= large
	for _, entry := range entries {
		if isLarge && HasNamesake(folder, entry.Name(), later) || !isLarge && isProgram(path.Join(folder, entry.Name())) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// HasNamesake reports whether a folder has a program of some name, and so has one of the later ones.
func HasNamesake(folder, name string, later []string) bool {
	isThere := func(other string) bool { return isProgram(path.Join(other, name)) }
	return slices.ContainsFunc(later, isThere) && isThere(folder)
}
