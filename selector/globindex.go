package selector

import (
	"slices"
	"strings"
)

// globIndex files a policy's globs by their stems, the literal text that they
// start with, so that a question tries only those that could match.
type globIndex struct {
	// globs is sorted by stem, and lengths holds each stem's length once.
	globs   []stemmedGlob
	lengths []int
}

type stemmedGlob struct {
	stem     string
	resource *Resource
}

func newGlobIndex(resources []*Resource) globIndex {
	var index globIndex
	for _, r := range resources {
		// A stem stops before a tool's arguments, since Agent(*) overlaps Agent.
		length := strings.IndexAny(r.key.name, "*?(")
		index.globs = append(index.globs, stemmedGlob{r.key.name[:length], r})
		index.lengths = append(index.lengths, length)
	}
	slices.SortStableFunc(index.globs, func(a, b stemmedGlob) int { return strings.Compare(a.stem, b.stem) })
	slices.Sort(index.lengths)
	index.lengths = slices.Compact(index.lengths)
	return index
}

// find returns a glob that stands in some relation to r, or nil.
func (x *globIndex) find(r Resource, related func(glob string, r Resource) bool) *Resource {
	name := r.key.name
	for _, length := range x.lengths {
		if length > len(name) {
			break
		}
		for _, g := range x.from(name[:length]) {
			if g.stem != name[:length] {
				break
			}
			if related(g.resource.key.name, r) {
				return g.resource
			}
		}
	}
	if r.form == Closed {
		return nil
	}
	// An open form goes on past its name, into the longer stems.
	for _, g := range x.from(name) {
		if !strings.HasPrefix(g.stem, name) {
			break
		}
		if related(g.resource.key.name, r) {
			return g.resource
		}
	}
	return nil
}

func (x *globIndex) from(stem string) []stemmedGlob {
	i, _ := slices.BinarySearchFunc(x.globs, stem, func(g stemmedGlob, stem string) int { return strings.Compare(g.stem, stem) })
	return x.globs[i:]
}
