package plan

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/launch/companion"
	"github.com/skillhold/skillhold/internal/point/sandbox"
)

// allOfPath shows every program on the search path, wherever its links lead, with what comes
// along. It is for a process that may start whatever it can read.
func (p *Planner) allOfPath() view {
	b := builder{planner: p, heedsForbid: true}
	b.include(p.baseline)
	var folders []string
	for _, name := range p.path {
		resolved, via, err := sandbox.Resolve(name)
		b.links = append(b.links, via...)
		if err == nil && !slices.Contains(folders, resolved) {
			folders = append(folders, resolved)
		}
	}
	for _, folder := range folders {
		b.include(withoutForbidden(p.forbidsEntryOf(folder), sandbox.Path{Path: folder, Access: sandbox.Read}))
	}
	b.addInstalled("/usr/libexec", sandbox.Read)
	for _, folder := range folders {
		b.addLinkedPrograms(folder)
	}
	for _, name := range append(companion.Known(), "python3") {
		if file, err := b.find(name); err == nil && b.addUnasked(file) {
			b.addCompanions(file)
		}
	}
	b.paths = b.paths[len(p.baseline.paths):]
	for i := range b.paths {
		b.paths[i].Optional = true // programs come and go while a host runs
	}
	return b.view
}

// forbidsEntryOf cuts the forbidden programs out of a folder too, since what can be read can be started.
func (p *Planner) forbidsEntryOf(folder string) overlapTest {
	if !p.forbidsPrograms {
		return p.forbids
	}
	var forbidden []string
	for _, entry := range firstEntries(folder, -1) {
		if file := path.Join(folder, entry.Name()); entry.Type().IsRegular() && p.forbidsRunning(file) {
			forbidden = append(forbidden, file)
		}
	}
	isCut := overlapsAny(forbidden)
	return func(name string) bool { return isCut(name) || p.forbids(name) }
}

// addLinkedPrograms adds the programs that a folder's links lead to, where they are not yet shown.
func (b *builder) addLinkedPrograms(folder string) {
	for _, entry := range firstEntries(folder, -1) {
		if entry.Type() != fs.ModeSymlink {
			continue
		}
		name := path.Join(folder, entry.Name())
		if target, _ := os.Readlink(name); !strings.Contains(target, "/") {
			continue // a neighbour, which has its own turn
		}
		file, via, err := sandbox.Resolve(name)
		switch {
		case err != nil: // a broken link is no program
		case b.shows(file):
			b.links = append(b.links, slices.DeleteFunc(via, func(link sandbox.Link) bool { return b.shows(link.Path) })...)
		case b.addUnasked(name):
			b.addCompanions(name)
		}
	}
}
