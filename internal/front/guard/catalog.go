package guard

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/read/document"
)

const skillFile = "SKILL.md"

// maxFolders bounds one search. What lies beyond it is not found, and so is refused by an agent's adapter.
const maxFolders = 50_000

// entry is one skill or command that an agent would find.
type entry struct {
	file string
	// name is what the agent lists it as. It answers to its aliases where nothing has that name.
	name    string
	aliases []string
	// source is the agent's word for where it comes from.
	source string
	// unparsed is the file's text, if its frontmatter cannot be read and might give any name.
	unparsed []byte
}

type catalog []entry

// called returns the entries that answer to a name, each file once.
func (c catalog) called(name string) catalog {
	found := c.where(func(e entry) bool { return e.name == name })
	if len(found) == 0 {
		found = c.where(func(e entry) bool {
			return slices.Contains(e.aliases, name) || bytes.Contains(e.unparsed, []byte(name))
		})
	}
	return found.distinct()
}

// spelling returns the path by which a file is listed, if it is.
func (c catalog) spelling(file string) string {
	file = realPath(file)
	for _, e := range c {
		if realPath(e.file) == file {
			return e.file
		}
	}
	return ""
}

func (c catalog) distinct() catalog {
	seen := map[string]bool{}
	return c.where(func(e entry) bool {
		file := realPath(e.file)
		first := !seen[file]
		seen[file] = true
		return first
	})
}

func (c catalog) where(keep func(entry) bool) catalog {
	return slices.DeleteFunc(slices.Clone(c), func(e entry) bool { return !keep(e) })
}

// only returns the file of the one entry, or the doubt.
func (c catalog) only(name string) (string, error) {
	switch len(c) {
	case 0:
		return "", fmt.Errorf("guard cannot find the file of %q: install it where 'skillhold guard status' lists it", name)
	case 1:
		return c[0].file, nil
	}
	return "", fmt.Errorf("%q could be %s or %s: rename or remove one of them", name, c[0].file, c[1].file)
}

// frontmatter returns a file's keys, or else the text that could not be read as any.
func frontmatter(file string) (keys *document.Node, unparsed []byte) {
	data, err := readFile(file)
	if err != nil {
		return nil, nil
	}
	parsed, problem := document.Reader{}.Frontmatter(data)
	if problem != nil {
		head, _, _ := bytes.Cut(data, []byte("\n---"))
		return nil, head
	}
	return parsed.Root, nil
}

// newEntry names a file, with the name in its frontmatter as an alias.
func newEntry(file, name, source string) entry {
	keys, unparsed := frontmatter(file)
	e := entry{file: file, name: name, source: source, unparsed: unparsed}
	if own := keys.Get("name"); own != nil {
		e.aliases = []string{strings.TrimSpace(own.Text)}
	}
	return e
}

// inPlugin gives each entry its plugin's prefix, and keeps the bare names as aliases.
func (c catalog) inPlugin(plugin string) catalog {
	for i, e := range c {
		c[i].name = plugin + ":" + e.name
		for _, alias := range e.aliases {
			c[i].aliases = append(c[i].aliases, plugin+":"+alias)
		}
		c[i].aliases = append(c[i].aliases, e.name)
	}
	return c
}

// skillsIn lists the skills whose folders are at most depth below root.
func skillsIn(root string, depth int, source string) catalog {
	var found catalog
	for _, file := range filesIn(root, depth, func(name string) bool { return strings.EqualFold(name, skillFile) }) {
		found = append(found, newEntry(file, filepath.Base(filepath.Dir(file)), source))
	}
	return found
}

// filesIn lists the matching files in root and depth levels of folders below it, through links.
func filesIn(root string, depth int, match func(name string) bool) []string {
	var files []string
	level := []string{root}
	for budget := maxFolders; depth >= 0 && len(level) > 0; depth-- {
		level = level[:min(len(level), budget)]
		budget -= len(level)
		var next []string
		for _, dir := range level {
			entries, _ := os.ReadDir(dir) // what guard cannot list, the agent cannot either
			for _, entry := range entries {
				path := filepath.Join(dir, entry.Name())
				if entry.IsDir() || !entry.Type().IsRegular() && pathname.IsFolder(path) {
					next = append(next, path)
				} else if match(entry.Name()) {
					files = append(files, path)
				}
			}
		}
		level = next
	}
	return files
}

func isMarkdown(name string) bool { return strings.EqualFold(filepath.Ext(name), ".md") }
