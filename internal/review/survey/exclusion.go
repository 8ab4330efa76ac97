package survey

import (
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/skillhold/skillhold/internal/base/mask"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/read/gitrepo"
	"github.com/skillhold/skillhold/manifest"
)

// Exclusion leaves paths out of a search, and counts them. The nil Exclusion leaves out none.
type Exclusion struct {
	patterns mask.Set
	// here is the working directory. A path is matched from the first top that holds it.
	here string
	tops []string

	mutex   sync.Mutex
	leftOut map[string]bool
}

// NewExclusion takes gitignore patterns. They start at the folder top, or for a
// searched path that is not below it, at that path.
func NewExclusion(patterns []string, top string, searched []string) *Exclusion {
	if len(patterns) == 0 {
		return nil
	}
	anchored := make([]string, len(patterns))
	for i, pattern := range patterns {
		anchored[i] = anchor(pattern)
	}
	e := &Exclusion{patterns: mask.New(anchored), here: gitrepo.Real("."), leftOut: map[string]bool{}}
	e.tops = []string{gitrepo.Real(top)}
	if spelled, err := os.Getwd(); err == nil && top == "." { // $PWD may have links
		e.tops = append(e.tops, spelled)
	}
	for _, path := range searched {
		e.tops = append(e.tops, e.absolute(path))
	}
	return e
}

// anchor makes a pattern absolute. One with no slash but a last matches at any depth.
func anchor(pattern string) string {
	rest, isException := strings.CutPrefix(pattern, "!")
	if !strings.Contains(strings.TrimSuffix(rest, "/"), "/") {
		rest = "**/" + rest
	}
	rest = "/" + strings.TrimPrefix(strings.TrimPrefix(rest, "./"), "/")
	if isException {
		return "!" + rest
	}
	return rest
}

func (e *Exclusion) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(e.here, path)
}

// Search finds skills and components, without what is excluded.
func (e *Exclusion) Search() manifest.Search {
	search := manifest.Search{Skills: true, Components: true}
	if e != nil {
		search.Skip = e.skip
	}
	return search
}

func (e *Exclusion) skip(path string, isFolder bool) bool {
	path = e.absolute(path)
	for _, top := range e.tops {
		name, inside := gitrepo.Rel(top, path)
		if !inside {
			continue
		}
		_, covered := e.patterns.Covers("/"+name, isFolder)
		if covered = covered && name != "."; covered {
			e.mutex.Lock()
			defer e.mutex.Unlock()
			e.leftOut[filepath.ToSlash(path)] = true
		}
		return covered
	}
	return false
}

// Count returns how many files and folders a search has left out, or nil for the nil
// Exclusion. A folder counts once.
func (e *Exclusion) Count() *int {
	if e == nil {
		return nil
	}
	count := 0
	for path := range e.leftOut {
		above := pathname.Parent(path)
		for above != "" && !e.leftOut[above] {
			above = pathname.Parent(above)
		}
		if above == "" {
			count++
		}
	}
	return &count
}
