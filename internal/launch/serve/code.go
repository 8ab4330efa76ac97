package serve

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/read/header"
)

// A server is not confined, so a skill that could change what one runs would be out
// of its sandbox at the next start. The grant is refused, rather than the files kept
// read-only: a new file beside a script, or earlier on PATH, would do just as well.

// A codePlace is a file or folder that decides what a server runs.
type codePlace struct{ name, what, fix string }

// CheckWritable refuses a link-free tree that holds code of any server, granted or not.
func (s *Services) CheckWritable(tree string) error {
	for _, server := range s.servers {
		for _, place := range server.code() {
			if slices.ContainsFunc(wayTo(place.name), func(part string) bool { return pathname.Within(part, tree) }) {
				return fmt.Errorf("writing %q could change %q, %s the server %q, which runs unconfined; grant a narrower path, or %s",
					tree, place.name, place.what, server.name, place.fix)
			}
		}
	}
	return nil
}

// code looks at the files as they are now, and lists missing ones too, since a skill could make them.
func (l serverLaunch) code() []codePlace {
	const moveIt = "move that file"
	var places []codePlace
	for _, file := range l.programs(l.argv[0], header.MaxInterpreters) {
		places = append(places, codePlace{file, "a program of", moveIt})
	}
	for _, arg := range l.argv[1:] {
		// The words are for --require=FILE and sh -c "PROGRAM FILE".
		words := strings.FieldsFunc(arg, func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(`="';`, c) })
		for _, word := range append(words, arg) {
			if file := inFolder(l.dir, word); mayBeCode(file) {
				places = append(places, codePlace{file, "a file in the command of", moveIt})
			}
		}
	}
	for _, dir := range l.searchPath() {
		places = append(places, codePlace{dir, "a folder on the PATH of", "take that folder off the path"})
	}
	// npx, uvx and python -m all take code from there.
	return append(places, codePlace{l.dir, "the working directory of", "keep the profile in a folder of its own"})
}

// programs lists the file that name starts, and its interpreters.
func (l serverLaunch) programs(name string, levels int) []string {
	file := inFolder(l.dir, name)
	if !strings.Contains(name, "/") {
		var err error
		if file, err = l.find(name); err != nil {
			return nil // it could only appear on the PATH
		}
	}
	files := []string{file}
	if h, err := header.Read(file); err == nil && h.Interpreter != "" && levels > 0 {
		files = append(files, l.programs(inFolder(l.dir, h.Interpreter), levels-1)...)
		if program, ok := h.EnvProgram(); ok {
			files = append(files, l.programs(program, levels-1)...)
		}
	}
	return files
}

// mayBeCode takes any file for code, since settings can name code too. A folder is taken for the server's data.
func mayBeCode(name string) bool {
	if info, err := os.Stat(name); err == nil {
		return info.Mode().IsRegular()
	}
	return slices.Contains([]string{".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".jar"}, path.Ext(name))
}

// wayTo lists what decides where an absolute name leads: the links and folders
// that it passes through, and last the place where it ends, or would if it existed.
func wayTo(name string) []string {
	end, via, err := sandbox.Resolve(name)
	var parts []string
	for _, link := range via {
		parts = append(parts, link.Path)
	}
	if err == nil {
		return append(parts, end)
	}
	end = path.Clean(name)
	for _, link := range via {
		if rest, ok := strings.CutPrefix(end, link.Path); ok && link.Target != "" {
			end = path.Join(inFolder(path.Dir(link.Path), link.Target), rest)
		}
	}
	return append(parts, end)
}
