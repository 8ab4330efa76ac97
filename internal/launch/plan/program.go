package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/skillhold/skillhold/internal/base/disk"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/launch/companion"
	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/read/header"
)

// chooser is who named a program. A program is readable, so a name that the skill
// chose, on a #! line or by a link, must not open a file that it could not read.
type chooser bool

const (
	byHost  chooser = true
	bySkill chooser = false
)

// builder gathers the view of one process.
type builder struct {
	view
	planner  *Planner
	dir      string   // the working directory
	theirs   []string // the trees whose content a skill controls
	hidden   []string // what is forbidden to read, as it resolved for the skills
	depth    int
	runsAll  bool // whatever can be read can be started
	runsTemp bool // so can what is in the private folders
	// accompanied lists the programs whose companions have been added.
	accompanied []string
	// heedsForbid leaves out a forbidden interpreter. The command's own is the host's choice.
	heedsForbid bool
	// addsAll is set while all of the search path is added. That passes over the folders that do not come whole.
	addsAll bool

	// Hundreds of programs lead through the same folders, to the same loader.
	linkTargets map[string]string
	added       map[addition]bool
	companions  companion.Finder
}

// An addition is a program, with all that decides what comes with it.
type addition struct {
	name        string
	chosen      chooser
	heedsForbid bool
}

// resolve is [sandbox.Resolve], but asks about each entry once.
func (b *builder) resolve(name string) (string, []sandbox.Link, error) {
	end, turns, err := pathname.Walk("/"+name, b.readLink)
	if err != nil {
		return sandbox.Resolve(name) // for its words
	}
	via := make([]sandbox.Link, len(turns))
	for i, turn := range turns {
		via[i] = sandbox.Link(turn)
	}
	return end, via, nil
}

// readLink returns nothing for an entry that is no link.
func (b *builder) readLink(entry string) (string, error) {
	if target, ok := b.linkTargets[entry]; ok {
		return target, nil
	}
	target, err := os.Readlink(entry)
	if err != nil && !errors.Is(err, syscall.EINVAL) {
		return "", err
	}
	if b.linkTargets == nil {
		b.linkTargets = map[string]string{}
	}
	b.linkTargets[entry] = target
	return target, nil
}

// find returns the file that a command's first word names.
func (b *builder) find(name string) (string, error) {
	if strings.Contains(name, "/") {
		return b.absolute(name), nil
	}
	// The shell is the host's choice, and reads a command as the grant did.
	isShell := name == "bash" || name == "sh"
	for _, folder := range b.planner.path {
		if (isShell || b.addsAll) && !b.planner.isKnown(folder) {
			continue
		}
		if file := path.Join(folder, name); name != "" && checkExecutable(file) == nil {
			return file, nil
		}
	}
	fix := "install it, or add its folder to path in the host's profile"
	if !b.planner.hasUserTools() {
		fix += "; the profile workspace has the programs on your PATH"
	}
	return "", fmt.Errorf("there is no program %q in %s; %s", name, strings.Join(b.planner.path, ", "), fix)
}

// absolute leaves dot-dot in the name, for it applies after links are followed.
func (b *builder) absolute(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return strings.TrimSuffix(b.dir, "/") + "/" + strings.TrimPrefix(name, "./")
}

// addCommand makes a command's first word executable, and returns its file.
func (b *builder) addCommand(name string, chosen chooser) (string, error) {
	file, err := b.find(name)
	if err != nil {
		return "", err
	}
	return file, b.addProgram(file, chosen)
}

// addProgram makes the file that name leads to executable, by that name.
func (b *builder) addProgram(name string, chosen chooser) error {
	asked := addition{name, chosen, b.heedsForbid}
	if b.added[asked] {
		return nil
	}
	file, via, err := b.resolve(name)
	if errors.Is(err, os.ErrNotExist) {
		return checkExecutable(name)
	} else if err != nil {
		return err
	}
	// The name is compared as it is written: cleaned, one with a dot-dot could pass for another.
	if slices.ContainsFunc(b.planner.path, func(folder string) bool { return path.Join(folder, path.Base(name)) == name }) && !b.planner.isProjects(path.Dir(name)) {
		chosen = byHost
	}
	if slices.ContainsFunc(via, func(link sandbox.Link) bool { return b.controlled(link.Path) }) {
		chosen = bySkill
	}
	if err := b.addFile(name, file, via, chosen); err != nil {
		return err
	}
	if b.added == nil {
		b.added = map[addition]bool{}
	}
	b.added[asked] = true
	return nil
}

func (b *builder) controlled(name string) bool {
	return slices.ContainsFunc(b.theirs, func(tree string) bool { return pathname.Within(name, tree) })
}

// addFile makes a link-free file executable, with all that it needs to start.
func (b *builder) addFile(name, file string, via []sandbox.Link, chosen chooser) error {
	if err := checkExecutable(file); err != nil {
		return err
	}
	h, err := header.Read(file)
	if err != nil && !errors.Is(err, os.ErrPermission) { // a binary may run without being readable
		return err
	}
	if !b.shows(file) {
		if chosen == bySkill && !h.Binary {
			return fmt.Errorf("%q is a script outside the skill's grant; grant exec:run:%s", file, file)
		}
		if err := checkReadable(b.forbids, file); err != nil {
			return err
		}
	}
	if err := b.addInterpreter(h); err != nil {
		return fmt.Errorf("the interpreter of %q: %w", name, err)
	}
	b.include(view{paths: []sandbox.Path{{Path: file, Access: sandbox.Exec | sandbox.File}}, links: via})
	b.addPythonLibrary(name, file)
	return nil
}

func (b *builder) addInterpreter(h header.Header) error {
	if h.Interpreter == "" {
		return nil
	}
	if b.depth == header.MaxInterpreters {
		return errors.New("too many levels of interpreters")
	}
	b.depth++
	defer func() { b.depth-- }()
	isForbidden := func(name string) bool { return b.heedsForbid && !h.Binary && b.planner.forbidsRunning(name) }
	if isForbidden(b.absolute(h.Interpreter)) {
		return nil
	}
	if err := b.addProgram(b.absolute(h.Interpreter), bySkill); err != nil {
		return err
	}
	if program, ok := h.EnvProgram(); ok && !isForbidden(program) {
		_, err := b.addCommand(program, bySkill)
		return err
	}
	return nil
}

// addPythonLibrary adds what Python finds beside its binary: a virtualenv's
// packages by the name that started it, and the standard library by the real file.
func (b *builder) addPythonLibrary(name, file string) {
	if !strings.HasPrefix(path.Base(file), "python") {
		return
	}
	if prefix := path.Dir(path.Dir(file)); isPlain(path.Join(prefix, "lib", path.Base(file), "os.py")) {
		b.addBeside(prefix, "lib")
	}
	if venv, via, err := b.resolve(path.Dir(path.Dir(name))); err == nil && isPlain(path.Join(venv, "pyvenv.cfg")) {
		b.links = append(b.links, via...)
		b.addBeside(venv, "pyvenv.cfg", "lib", "lib64")
	}
}

// addBeside makes entries of a link-free folder readable. A link among them gives nothing.
func (b *builder) addBeside(dir string, names ...string) {
	for _, name := range names {
		entry := path.Join(dir, name)
		if target, err := os.Readlink(entry); err == nil {
			b.links = append(b.links, sandbox.Link{Path: entry, Target: target})
		} else if !b.shows(entry) {
			b.include(withoutForbidden(b.forbids, sandbox.Path{Path: entry, Access: sandbox.Read, Optional: true}))
		}
	}
}

// isPlain reports whether a file exists, with no link on the way to it.
func isPlain(file string) bool {
	resolved, _, err := sandbox.Resolve(file)
	return err == nil && resolved == file
}

func checkExecutable(file string) error {
	switch info, err := disk.At(file).Stat(file); { // check --live also asks about a skill in an archive
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("there is no program %q; install it", file)
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%q is not a file, so it cannot be a program", file)
	case info.Mode()&0o111 == 0:
		return fmt.Errorf("%q is not executable; use chmod +x if it is a program", file)
	}
	return nil
}
