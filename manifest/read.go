package manifest

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/spf13/afero"

	"github.com/skillhold/skillhold/internal/read/tree"
)

// Read reads the skill at path, which is its folder or one of its files. Naming
// either a SKILL.md or a native manifest reads both. A file of any other name is
// a skill of its own, in the format that [Parse] picks.
//
// The error is an [*InvalidError], or wraps [*fs.PathError] if something cannot
// be read, or wraps [ErrNoSkill] if the folder itself holds no skill.
func Read(fsys afero.Fs, path string) (*Manifest, error) { return read(tree.Afero(fsys), path) }

// ReadFS is like [Read], for an io/fs file system.
func ReadFS(fsys fs.FS, path string) (*Manifest, error) { return read(tree.IOFS(fsys), path) }

func read(fsys tree.FS, path string) (*Manifest, error) {
	r := newReader(fsys)
	defer r.release()
	dir, alone, err := r.classify(path)
	if err != nil {
		return nil, err
	}
	at := locate(fsys, dir)
	if alone != nil {
		return r.readSkill(at, []file{*alone}, false)
	}
	entries, err := r.list(dir)
	if err != nil {
		return nil, err
	}
	if m, err := r.readFolder(at, entries, r.isPlugin(dir, entries)); m != nil || err != nil {
		return m, err
	}
	return nil, fmt.Errorf("%w in %q: it has no SKILL.md, skill.json or skill.yaml", ErrNoSkill, path)
}

// Parse reads one file from memory, and keeps no reference to data. The name
// picks the format: .md is a SKILL.md, .json and .jsonc are JSON, .yaml and .yml
// are YAML, and any other is JSON if it starts like it, or else YAML.
//
// The name also appears in positions, and its folder, if it has one, is the
// skill's Folder. The error is an [*InvalidError].
func Parse(name string, data []byte) (*Manifest, error) {
	var folder string
	if strings.ContainsAny(name, `/\`) {
		folder = folderName(filepath.Dir(name))
	}
	s := newSkill([]string{name}, "", folder)
	if isMarkdown(name) {
		s.readMarkdown(name, data)
	} else {
		s.readNative(name, data)
	}
	return s.finish()
}

func isMarkdown(name string) bool {
	extension := filepath.Ext(name)
	return strings.EqualFold(extension, ".md") || strings.EqualFold(extension, ".markdown")
}

// folderName returns the last name of a folder's path, or "" if it has none.
func folderName(dir string) string {
	name := filepath.Base(dir)
	if name == "." || name == ".." || name == string(filepath.Separator) {
		return ""
	}
	return name
}
