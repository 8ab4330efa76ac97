package mask

import (
	"io/fs"
	"os"
	"slices"

	"github.com/skillhold/skillhold/internal/base/pathname"
)

// A folder past either limit is not searched. The first bounds the open
// descriptors, and the second leaves every match short enough to be named.
const (
	maxDepth     = 200
	maxPathBytes = 3500
)

// Match is an entry on disk that matters to a set.
type Match struct {
	Path string
	// Type has the type bits of its mode.
	Type fs.FileMode
	// Set is the set's place among those given to Find.
	Set int
	// OnTheWay marks a folder or link that is not covered, but that a pattern
	// names on its way: to move it would uncover what lies below.
	OnTheWay bool
	// Unknown marks a folder that could not be searched, and so may hold a match.
	Unknown bool
}

// Find returns the outermost entries, at or below the clean and link-free root,
// that each set covers. It walks once for all sets, enters only the folders that
// could hold a match, and follows no link. Below a match of one set, it no longer
// looks for those of later sets.
func Find(root string, sets ...Set) ([]Match, error) { return FindAs(root, root, sets...) }

// FindAs is like Find, but judges root as if it had been moved to name.
func FindAs(root, name string, sets ...Set) ([]Match, error) {
	info, err := os.Lstat(root)
	if pathname.IsMissing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	s := search{sets: sets}
	inside := make([]state, len(sets))
	for i, set := range sets {
		var pattern string
		inside[i], pattern = set.descend(name, info.IsDir())
		if pattern != "" {
			s.found = append(s.found, Match{Path: root, Type: info.Mode().Type(), Set: i})
			break
		}
	}
	if info.IsDir() {
		s.folder(noFolder, root, root, inside, 0)
	}
	return s.found, nil
}

type search struct {
	sets    []Set
	found   []Match
	scratch state
	lister  lister
	// Most folders have the states of the one before.
	lastAt, lastEnds []state
}

// folder searches the folder that is name in parent.
func (s *search) folder(parent openFolder, name, path string, at []state, depth int) {
	first := slices.IndexFunc(at, func(parts state) bool { return len(parts) > 0 })
	if first < 0 {
		return
	}
	unknown := Match{Path: path, Type: fs.ModeDir, Set: first, Unknown: true}
	if depth > maxDepth || len(path) > maxPathBytes {
		s.found = append(s.found, unknown)
		return
	}
	opened, err := parent.open(name)
	if err == nil {
		defer opened.close()
		err = s.entries(opened, path, at, depth)
	}
	if err != nil && !pathname.IsMissing(err) {
		s.found = append(s.found, unknown)
	}
}

func (s *search) entries(opened openFolder, path string, at []state, depth int) error {
	type subfolder struct {
		name   string
		inside []state
	}
	var subfolders []subfolder
	ends := s.endsOf(at)
	err := s.lister.list(opened, func(name string, kind fs.FileMode) {
		if kind.IsRegular() {
			s.visit(path, name, kind, ends)
			return
		}
		inside := s.visit(path, name, kind, at)
		if kind.IsDir() {
			subfolders = append(subfolders, subfolder{name, inside})
		}
	})
	for _, sub := range subfolders {
		s.folder(opened, sub.name, pathname.Child(path, sub.name), sub.inside, depth+1)
	}
	return err
}

// endsOf keeps the parts that end a pattern. Most entries are files, and can match no other.
func (s *search) endsOf(at []state) []state {
	if slices.EqualFunc(at, s.lastAt, slices.Equal) {
		return s.lastEnds
	}
	s.lastAt, s.lastEnds = at, make([]state, len(at))
	for i, set := range s.sets {
		s.lastEnds[i] = slices.DeleteFunc(slices.Clone(at[i]), func(p int32) bool { return !set.parts[p].isLast })
	}
	return s.lastEnds
}

// visit notes what one entry matches, and returns the states inside it if it is a folder.
func (s *search) visit(folder, name string, kind fs.FileMode, at []state) (inside []state) {
	for i, set := range s.sets {
		var found outcome
		s.scratch, found = set.step(s.scratch[:0], at[i], name, kind.IsDir())
		covered := found.pattern != ""
		if covered || found.onTheWay && kind&(fs.ModeDir|fs.ModeSymlink) != 0 {
			s.found = append(s.found, Match{Path: pathname.Child(folder, name), Type: kind, Set: i, OnTheWay: !covered})
		}
		switch {
		case covered:
			return append(inside, make([]state, len(s.sets)-len(inside))...)
		case !kind.IsDir():
		case slices.Equal(s.scratch, at[i]):
			inside = append(inside, at[i])
		default:
			inside = append(inside, slices.Clone(s.scratch))
		}
	}
	return inside
}
