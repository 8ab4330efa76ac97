package plan

import (
	"fmt"
	"os"
	"path"
	"slices"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/sandbox"
)

// The host checks what a skill declares against forbid. This file does so for what it is given unasked.

// An overlapTest reports whether a link-free path holds, or lies in, one that must not be read.
type overlapTest func(name string) bool

// forbids adds the entries as they resolved for this process's skills.
func (b *builder) forbids(name string) bool { return b.hides(name) || b.planner.forbids(name) }

func (b *builder) hides(name string) bool { return overlapsAny(b.hidden)(name) }

func overlapsAny(entries []string) overlapTest {
	return func(name string) bool {
		return slices.ContainsFunc(entries, func(entry string) bool { return pathname.Within(name, entry) || pathname.Within(entry, name) })
	}
}

// includeShared adds a view that the runner made for all skills, less what a
// load's own variables have forbidden since.
func (b *builder) includeShared(shared view) {
	b.links = append(b.links, shared.links...)
	for _, p := range shared.paths {
		b.include(withoutForbidden(b.hides, p))
	}
}

// addSkillFolder hides what is forbidden inside the folder. A folder that lies
// inside a forbidden tree, such as the home, is the skill's own all the same.
func (b *builder) addSkillFolder(dir string) {
	forbids := b.forbids
	if forbidsAllOf(forbids, dir) {
		forbids = overlapsAny(slices.DeleteFunc(slices.Clone(b.hidden), func(entry string) bool { return pathname.Within(dir, entry) }))
	}
	b.theirs = append(b.theirs, dir)
	b.include(withoutForbidden(forbids, sandbox.Path{Path: dir, Access: sandbox.Read}))
}

// checkReadable keeps a program from being a way to read a file: whatever runs is readable.
func checkReadable(forbids overlapTest, file string) error {
	if forbids(file) {
		return fmt.Errorf("%q must be read to run, and the host's profile forbids reading it", file)
	}
	return nil
}

// withoutForbidden returns p or, where a part of it is forbidden, the rest.
func withoutForbidden(forbids overlapTest, p sandbox.Path) (v view) {
	if !forbids(p.Path) {
		return view{paths: []sandbox.Path{p}}
	}
	if forbidsAllOf(forbids, p.Path) {
		return v
	}
	entries, _ := os.ReadDir(p.Path) // what cannot be listed cannot be given in parts
	v.links = []sandbox.Link{{Path: p.Path}}
	for _, entry := range entries {
		child := path.Join(p.Path, entry.Name())
		if target, err := os.Readlink(child); err == nil {
			v.links = append(v.links, sandbox.Link{Path: child, Target: target})
		} else {
			v.include(withoutForbidden(forbids, sandbox.Path{Path: child, Access: p.Access, Optional: true}))
		}
	}
	return v
}

// forbidsAllOf asks about a name that no entry has, so that only an entry at or above dir can overlap it.
func forbidsAllOf(forbids overlapTest, dir string) bool {
	return forbids(path.Join(dir, ".skillhold-any-other-name"))
}
