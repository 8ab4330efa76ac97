package lockfile

import (
	"cmp"
	"path"
	"path/filepath"
	"sync"
)

// An index finds entries in constant time. It is made at the first lookup, and sees no later change to Skills.
type index struct {
	once           sync.Once
	byPath, byName map[string]*Entry
	byManifest     map[manifestFile][]*Entry
}

type manifestFile struct{ name, sha256 string }

func (l *Lock) indexed() *index {
	x := &l.index
	x.once.Do(func() {
		x.byPath, x.byName, x.byManifest = map[string]*Entry{}, map[string]*Entry{}, map[manifestFile][]*Entry{}
		for i := range l.Skills {
			entry := &l.Skills[i]
			x.byPath[entry.Path] = entry
			x.byName[entry.Name] = cmp.Or(x.byName[entry.Name], entry)
			name := path.Base(entry.Path)
			file := manifestFile{name, entry.Files[name].SHA256}
			x.byManifest[file] = append(x.byManifest[file], entry)
		}
	})
	return x
}

// Previous returns the approval that a skill had, if any: the one at its path, else one of its name.
func (l *Lock) Previous(key, name string) *Entry {
	x := l.indexed()
	return cmp.Or(x.byPath[key], x.byName[name])
}

// WithManifest returns the approvals whose manifest had the name and bytes that a file has now.
// Only one of those can fit the file's skill, which spares reading the rest of it where there is none.
func (l *Lock) WithManifest(file string) ([]*Entry, error) {
	now, err := new(scanner).file(file)
	if err != nil {
		return nil, err
	}
	return l.indexed().byManifest[manifestFile{filepath.Base(file), now.SHA256}], nil
}
