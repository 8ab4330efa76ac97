package plan

import (
	"io/fs"
	"iter"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/read/header"
	"github.com/skillhold/skillhold/selector"
)

// This file lets the programs in a folder run: a skill's own scripts, and those of exec:run:FOLDER/**.

// maxEntries bounds the search of one folder for programs. Those beyond it cannot be started.
const maxEntries = 10_000

// programsIn yields the executable files and the links below a folder, nearest first, or
// the folder itself if it is a file. It enters no link, and no store of libraries.
func programsIn(top string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if checkExecutable(top) == nil {
			yield(top)
			return
		}
		left := maxEntries
		for folders := []string{top}; len(folders) > 0 && left > 0; folders = folders[1:] {
			entries := firstEntries(folders[0], left)
			left -= len(entries)
			for _, entry := range entries {
				name := path.Join(folders[0], entry.Name())
				switch {
				case !entry.IsDir():
					if checkExecutable(name) == nil && !yield(name) {
						return
					}
				case !slices.Contains([]string{".git", "node_modules", "site-packages", "__pycache__"}, entry.Name()):
					folders = append(folders, name)
				}
			}
		}
	}
}

func firstEntries(folder string, most int) []fs.DirEntry {
	dir, err := os.OpenFile(folder+"/", os.O_RDONLY, 0) // with the slash, a named pipe cannot stall the host
	if err != nil {
		return nil
	}
	defer dir.Close()
	entries, _ := dir.ReadDir(most)
	return entries
}

// addOwnScripts lets a skill start each script of its own whose interpreter it may run already.
func (b *builder) addOwnScripts(dir string) {
	for file := range programsIn(dir) {
		if !isPlain(file) || !b.shows(file) {
			continue
		}
		h, err := header.Read(file)
		if err == nil && !h.Binary && path.IsAbs(h.Interpreter) && !b.planner.forbidsRunning(file) && b.reachInterpreter(h) {
			b.paths = append(b.paths, executable(file))
		}
	}
}

// reachInterpreter reports whether a #! line leads to a program that may run, and lets its spelling work.
func (b *builder) reachInterpreter(h header.Header) bool {
	name := h.Interpreter
	program, throughEnv := h.EnvProgram()
	if throughEnv {
		name, _ = b.find(program)
	}
	file, via, err := sandbox.Resolve(name)
	if err != nil || !b.runs(file) {
		return false
	}
	b.links = append(b.links, via...)
	return !throughEnv || b.addEnv()
}

// addEnv lets "#!/usr/bin/env NAME" work. It starts nothing that could not be started without it.
func (b *builder) addEnv() bool {
	const env = "/usr/bin/env"
	return b.runs(env) || b.addUnasked(env)
}

// addProgramFolder lets what is in a folder run. It makes no data readable: where the
// folder is not, only the programs that are in it now are given, as if each were granted.
func (b *builder) addProgramFolder(resource selector.Resource) {
	folder, named := folderOf(resource.String()), folderOf(resource.Named())
	_, via, _ := sandbox.Resolve(named) // it may be yet to come
	b.links = append(b.links, via...)
	b.addEnv() // and with it the loader, which a program that is built later needs
	b.runsTemp = b.runsTemp || folder == sandbox.Temp
	switch {
	case b.writes(folder):
		b.paths = append(b.paths, sandbox.Path{Path: folder, Access: sandbox.Write | sandbox.Exec})
	case b.shows(folder):
		b.paths = append(b.paths, sandbox.Path{Path: folder, Access: sandbox.Exec, Optional: true})
	case folder == sandbox.Temp: // the skill's is private, and the host's programs are none of its business
		b.runShownBelow(folder)
		return
	default:
		b.runShownBelow(folder)
		b.addProgramsIn(folder)
	}
	// A folder such as node_modules/.bin holds only links.
	for _, entry := range firstEntries(folder, maxEntries) {
		if entry.Type() != fs.ModeSymlink {
			continue
		}
		file, via, err := sandbox.Resolve(path.Join(folder, entry.Name()))
		if err == nil && b.shows(file) && checkExecutable(file) == nil {
			b.include(view{paths: []sandbox.Path{executable(file)}, links: via})
		}
	}
}

func (b *builder) runShownBelow(folder string) {
	for i, p := range b.paths {
		if pathname.Within(p.Path, folder) {
			b.paths[i].Access |= sandbox.Exec
		}
	}
}

func (b *builder) addProgramsIn(folder string) {
	for file := range programsIn(folder) {
		if !isPlain(file) || b.forbids(file) {
			continue
		}
		if h, err := header.Read(file); err == nil && (h.Binary || h.Interpreter != "") {
			b.paths = append(b.paths, executable(file))
		}
	}
}

func folderOf(programs string) string { return path.Clean(strings.TrimSuffix(programs, "**")) }

// executable is for a file that is given unasked, so that its loss stops no start.
func executable(file string) sandbox.Path {
	return sandbox.Path{Path: file, Access: sandbox.Exec | sandbox.File, Optional: true}
}
