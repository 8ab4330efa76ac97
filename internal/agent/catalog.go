package agent

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/read/document"
	"github.com/skillhold/skillhold/internal/read/skillfile"
)

// MaxFolders bounds one search. What lies beyond it is not found, and so guard refuses to start it.
const MaxFolders = 50_000

// Entry is one skill or command that an agent would find.
type Entry struct {
	File string
	// Name is what the agent lists it as. It answers to its Aliases where nothing has that name.
	Name    string
	Aliases []string
	// Source is the agent's word for where it comes from.
	Source string
	// Plugin is the plugin that brings it, if any.
	Plugin Plugin
	// Unparsed is the file's text, if its frontmatter cannot be read and might give any name.
	Unparsed []byte
}

// Catalog lists what an agent would find, in the order that it looks.
type Catalog []Entry

// Called returns the entries that answer to a name, each file once.
func (c Catalog) Called(name string) Catalog {
	found := c.Where(func(e Entry) bool { return e.Name == name })
	if len(found) == 0 {
		found = c.Where(func(e Entry) bool {
			return slices.Contains(e.Aliases, name) || bytes.Contains(e.Unparsed, []byte(name))
		})
	}
	return found.Distinct()
}

// Distinct has each file once.
func (c Catalog) Distinct() Catalog {
	seen := map[string]bool{}
	return c.Where(func(e Entry) bool {
		file := pathname.Real(e.File)
		first := !seen[file]
		seen[file] = true
		return first
	})
}

// Where returns the entries that keep picks.
func (c Catalog) Where(keep func(Entry) bool) Catalog {
	return slices.DeleteFunc(slices.Clone(c), func(e Entry) bool { return !keep(e) })
}

// Only returns the file of the one Entry, or the doubt.
func (c Catalog) Only(name string) (string, error) {
	switch len(c) {
	case 0:
		return "", fmt.Errorf("guard cannot find the file of %q: install it where 'skillhold guard status' lists it", name)
	case 1:
		return c[0].File, nil
	}
	return "", fmt.Errorf("%q could be %s or %s: rename or remove one of them", name, c[0].File, c[1].File)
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

// NewEntry names a file, with the name in its frontmatter as an alias.
func NewEntry(file, name, source string) Entry {
	keys, unparsed := frontmatter(file)
	e := Entry{File: file, Name: name, Source: source, Unparsed: unparsed}
	if own := keys.Get("name"); own != nil {
		e.Aliases = []string{strings.TrimSpace(own.Text)}
	}
	return e
}

// InPlugin gives each entry its plugin's prefix, and keeps the bare names as aliases.
func (c Catalog) InPlugin(plugin Plugin) Catalog {
	for i, e := range c {
		c[i].Plugin = plugin
		c[i].Name = plugin.Name + ":" + e.Name
		for _, alias := range e.Aliases {
			c[i].Aliases = append(c[i].Aliases, plugin.Name+":"+alias)
		}
		c[i].Aliases = append(c[i].Aliases, e.Name)
	}
	return c
}

// SkillsIn lists the skills whose folders are at most depth below root.
func SkillsIn(root string, depth int, source string) Catalog {
	var found Catalog
	for _, file := range FilesIn(root, depth, func(name string) bool { return skillfile.RoleOf(name) == skillfile.Markdown }) {
		found = append(found, NewEntry(file, filepath.Base(filepath.Dir(file)), source))
	}
	return found
}

// MarkdownIn lists the commands or agents in root and depth levels below it, each named by its path from root.
func MarkdownIn(root string, depth int) Catalog {
	var found Catalog
	for _, file := range FilesIn(root, depth, IsMarkdown) {
		name, _ := filepath.Rel(root, strings.TrimSuffix(file, filepath.Ext(file))) // it lies below root
		found = append(found, NewEntry(file, filepath.ToSlash(name), ""))
	}
	return found
}

// FilesIn lists the matching files in root and depth levels of folders below it, through links.
func FilesIn(root string, depth int, match func(name string) bool) []string {
	var files []string
	level := []string{root}
	for budget := MaxFolders; depth >= 0 && len(level) > 0; depth-- {
		level = level[:min(len(level), budget)]
		budget -= len(level)
		var next []string
		for _, dir := range level {
			entries, _ := os.ReadDir(dir) // what we cannot list, the agent cannot either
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

// IsMarkdown reports whether a file is named as Markdown.
func IsMarkdown(name string) bool { return strings.EqualFold(filepath.Ext(name), ".md") }

// FoldersIn lists the folders that lie exactly depth below root, through links.
func FoldersIn(root string, depth int) []string {
	level := []string{root}
	for range depth {
		var next []string
		for _, dir := range level[:min(len(level), MaxFolders)] {
			entries, _ := os.ReadDir(dir) // what we cannot list, the agent cannot either
			for _, entry := range entries {
				if path := filepath.Join(dir, entry.Name()); pathname.IsFolder(path) {
					next = append(next, path)
				}
			}
		}
		level = next
	}
	return level
}

// SkillsAt lists the skills in the agent's home, and in some folders of the project and of the user's home.
func SkillsAt(site Site, folders ...string) Catalog {
	const depth = 3
	all := SkillsIn(filepath.Join(site.AgentHome, "skills"), depth, "")
	for _, dir := range append(site.ProjectFolders(), site.Home) {
		for _, folder := range folders {
			all = append(all, SkillsIn(filepath.Join(dir, folder), depth, "")...)
		}
	}
	return all
}

// PluginsIn takes each folder that lies depth below root for a plugin, and names it by
// the folder at nameDepth.
func PluginsIn(root string, depth, nameDepth int) (found []Plugin) {
	for _, dir := range FoldersIn(root, depth) {
		named := dir
		for range depth - nameDepth {
			named = filepath.Dir(named)
		}
		found = append(found, Plugin{Name: filepath.Base(named), Dir: dir})
	}
	return found
}
