package mask

import (
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/skillhold/skillhold/internal/base/pathname"
)

// A folder past either limit is not searched. The second leaves every match short enough to be named.
const (
	maxDepth     = 200
	maxPathBytes = 3500
)

// Match is an entry on disk that matters to a set.
type Match struct {
	Path string
	// Type has the type bits of its mode.
	Type fs.FileMode
	// OnTheWay marks a folder or link that is not covered, but that a pattern
	// names on its way: to move it would uncover what lies below.
	OnTheWay bool
	// Unknown marks a folder that could not be searched, and so may hold a match.
	Unknown bool
}

// Find returns the outermost entries, at or below the clean and link-free root, that
// a set covers. It enters only the folders that could hold a match, and follows no link.
func Find(root string, set Set) ([]Match, error) { return FindAs(root, root, set) }

// FindAs is like Find, but judges root as if it had been moved to name.
func FindAs(root, name string, set Set) ([]Match, error) {
	return find(root, name, set, func(at place) ([]Entry, error) {
		l, err := at.listIn(at.path)
		return l.entries, err
	})
}

func find(root, name string, set Set, list func(place) ([]Entry, error)) ([]Match, error) {
	info, err := os.Lstat(root)
	if pathname.IsMissing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if _, covered := set.Covers(name, info.IsDir()); covered {
		return []Match{{Path: root, Type: info.Mode().Type()}}, nil
	}
	if !info.IsDir() {
		return nil, nil
	}
	s := search{list: list, working: make(chan struct{}, min(runtime.GOMAXPROCS(0), maxWalkers))}
	s.working <- struct{}{}
	s.enter(place{root, set.In(name), 0})
	<-s.working
	s.walkers.Wait()
	slices.SortFunc(s.found, func(a, b Match) int { return strings.Compare(a.Path, b.Path) })
	return s.found, nil
}

// A search is shared out once it has met more folders than a small project has.
const (
	aloneFor   = 64
	maxWalkers = 8
)

type search struct {
	list func(place) ([]Entry, error)
	// working has a token for each walker at work.
	working chan struct{}
	walkers sync.WaitGroup
	entered atomic.Int64

	mu    sync.Mutex
	found []Match
}

// A place is a folder on disk, and the set inside it.
type place struct {
	path string
	Folder
	depth int
}

func (s *search) note(m Match) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.found = append(s.found, m)
}

// enter searches a folder, or has another walker do so.
func (s *search) enter(at place) {
	if !at.MayCover() {
		return
	}
	if at.depth > maxDepth || len(at.path) > maxPathBytes {
		s.note(Match{Path: at.path, Type: fs.ModeDir, Unknown: true})
		return
	}
	var working chan struct{}
	if s.entered.Add(1) > aloneFor {
		working = s.working
	}
	select {
	case working <- struct{}{}:
		s.walkers.Go(func() {
			s.walk(at)
			<-working
		})
	default:
		s.walk(at)
	}
}

func (s *search) walk(at place) {
	entries, err := s.list(at)
	if err != nil && !pathname.IsMissing(err) {
		s.note(Match{Path: at.path, Type: fs.ModeDir, Unknown: true})
	}
	for _, e := range entries {
		found := at.Judge(e.Name, e.Type.IsDir())
		covered := found.Pattern != ""
		if covered || found.OnTheWay && e.Type&(fs.ModeDir|fs.ModeSymlink) != 0 {
			s.note(Match{Path: pathname.Child(at.path, e.Name), Type: e.Type, OnTheWay: !covered})
		}
		if !covered && e.Type.IsDir() {
			s.enter(place{pathname.Child(at.path, e.Name), at.Enter(e.Name), at.depth + 1})
		}
	}
}
