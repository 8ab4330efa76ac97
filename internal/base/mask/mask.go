// Package mask matches paths against patterns, such as those of a profile's hide and
// read_only. The grant, the file system and the sandbox share it, so that they
// cannot disagree.
//
// A pattern is an absolute path with forward slashes. In a name, * stands for any
// text, ? for one character, and a backslash makes the next character literal.
// The name ** stands for any number of folders. With a final slash a pattern
// matches folders only, and with a leading ! it is an exception. Of the patterns
// of one list that match a path, the last decides. What is matched covers all
// below it, whatever the exceptions say. With a leading - a pattern is a stop: no **
// of its list reaches into a folder that it matches.
//
// Where a folder takes several spellings for one name, such as .env and .ENV, a
// pattern matches all of them.
package mask

import (
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/skillhold/skillhold/internal/base/pathname"
)

// Set is a union of lists of patterns. It is immutable, and the zero Set is empty.
type Set struct {
	// roots has a tree of names for each list.
	roots []*node
	// lastNames is made when it is first needed.
	lastNames func() *lastNames
}

// A node stands for a name that one or more patterns of a list have, after the same names.
type node struct {
	// list is the root of its tree.
	list *node
	// name is as written, and folded is what [Fold] makes of it.
	name, folded string
	// literals is keyed by the folded name.
	literals map[string][]*node
	globs    []*node
	sieve    *sieve
	anyDepth *node
	// isDeep is set for a ** and for all that follows one.
	isDeep bool
	// leadsOn is set if a pattern that covers something goes on below this name.
	leadsOn bool
	ends    []pattern
}

type pattern struct {
	text                             string
	rank                             int
	isException, isStop, foldersOnly bool
}

const anyDepth = "**"

// New returns the union of the lists. An exception counts only in its own list.
func New(lists ...[]string) Set {
	var roots []*node
	for i, list := range lists {
		isRepeated := slices.ContainsFunc(lists[:i], func(earlier []string) bool { return slices.Equal(earlier, list) })
		if isRepeated || len(list) == 0 {
			continue
		}
		root := &node{}
		root.list = root
		b := builder{root: root}
		for rank, text := range list {
			b.add(text, rank)
		}
		roots = append(roots, root)
	}
	return setOf(roots)
}

// Union covers what any of the sets does.
func Union(sets ...Set) Set {
	var roots []*node
	for _, s := range sets {
		for _, root := range s.roots {
			if !slices.Contains(roots, root) {
				roots = append(roots, root)
			}
		}
	}
	return setOf(roots)
}

func setOf(roots []*node) Set {
	if len(roots) == 0 {
		return Set{}
	}
	return Set{roots, sync.OnceValue(func() *lastNames { return lastNamesOf(roots) })}
}

// builder remembers the way to the last pattern's folder, which the next one usually shares.
type builder struct {
	root, last *node
	folder     string
	leadsOn    bool
}

func (b *builder) add(text string, rank int) {
	p := pattern{text: text, rank: rank, foldersOnly: strings.HasSuffix(text, "/")}
	text, p.isException = strings.CutPrefix(text, "!")
	text, p.isStop = strings.CutPrefix(text, "-")
	text = strings.TrimRight(text, "/")
	for strings.HasSuffix(text, "/"+anyDepth) {
		text = strings.TrimSuffix(text, "/"+anyDepth)
	}
	leadsOn := !p.isException && !p.isStop
	n := b.root
	if folder, rest, isDeep := strings.Cut(text, "/"+anyDepth+"/"); isDeep {
		if b.last == nil || folder != b.folder || leadsOn && !b.leadsOn {
			b.last, b.folder, b.leadsOn = n.follow(folder+"/"+anyDepth, leadsOn), folder, leadsOn
		}
		n, text = b.last, rest
	}
	n = n.follow(text, leadsOn)
	n.ends = append(n.ends, p)
}

// follow returns the node of some names, and makes those that are missing.
func (n *node) follow(names string, leadsOn bool) *node {
	for name := range strings.SplitSeq(names, "/") {
		n.leadsOn = n.leadsOn || leadsOn
		if name == anyDepth {
			n = n.deeper()
		} else {
			n = n.child(name)
		}
	}
	return n
}

// deeper returns the ** after a name. That of a ** is itself.
func (n *node) deeper() *node {
	if n.anyDepth == nil {
		n.anyDepth = &node{list: n.list, name: anyDepth, isDeep: true}
		n.anyDepth.anyDepth = n.anyDepth
	}
	return n.anyDepth
}

func (n *node) child(name string) *node {
	folded, isGlob := Fold(name), strings.ContainsAny(name, `*?\`)
	siblings := n.globs
	if !isGlob {
		siblings = n.literals[folded]
	}
	if i := slices.IndexFunc(siblings, func(other *node) bool { return other.name == name }); i >= 0 {
		return siblings[i]
	}
	child := &node{list: n.list, name: name, folded: folded, isDeep: n.isDeep}
	switch {
	case isGlob:
		if n.sieve == nil {
			n.sieve = new(sieve)
		}
		n.globs = append(n.globs, child)
		n.sieve.add(name, len(n.globs)-1)
		n.sieve.add(folded, len(n.globs)-1)
	case n.literals == nil:
		n.literals = map[string][]*node{folded: {child}}
	default:
		n.literals[folded] = append(n.literals[folded], child)
	}
	return child
}

var escaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`)

// Literal returns the pattern that matches only this path.
func Literal(path string) string { return escaper.Replace(path) }

// AtAnyDepth returns a pattern below a folder for each of some names, which spaces separate.
// The folder is a pattern too, and a name may be an exception.
func AtAnyDepth(folder, names string) (patterns []string) {
	start := strings.TrimSuffix(folder, "/") + "/" + anyDepth + "/"
	for name := range strings.FieldsSeq(names) {
		if lifted, isException := strings.CutPrefix(name, "!"); isException {
			patterns = append(patterns, "!"+start+lifted)
		} else {
			patterns = append(patterns, start+name)
		}
	}
	return patterns
}

// Empty reports whether the set has no pattern.
func (s Set) Empty() bool { return len(s.roots) == 0 }

// Covers returns the pattern that matches a clean, absolute path, or a folder above it.
func (s Set) Covers(path string, isFolder bool) (pattern string, covered bool) {
	var room [2][8]*node
	_, pattern = s.descend(room[0][:0], room[1][:0], path, isFolder)
	return pattern, pattern != ""
}

// CoversAs is Covers for a file and for a folder at once.
func (s Set) CoversAs(path string) (asFile, asFolder bool) {
	if s.Empty() || !s.lastNames().mayBeIn(path) {
		return false, false
	}
	slash := strings.LastIndexByte(strings.TrimSuffix(path, "/"), '/')
	if slash < 0 { // a root
		_, asFolder = s.Covers(path, true)
		return asFolder, asFolder
	}
	var room [3][8]*node
	at, pattern := s.descend(room[0][:0], room[1][:0], path[:slash+1], true)
	if len(at) == 0 {
		return pattern != "", pattern != ""
	}
	name := spelling{folder: path[:slash+1], name: strings.TrimSuffix(path[slash+1:], "/")}
	_, ofFile := step(room[2][:0], at, name, false)
	_, ofFolder := step(room[2][:0], at, name, true)
	return ofFile.Pattern != "", ofFolder.Pattern != ""
}

// CoversNow is Covers for whatever is at path on this machine. Where there is
// nothing, either a file or a folder may come.
func (s Set) CoversNow(path string) bool {
	asFile, asFolder := s.CoversAs(path)
	if asFile == asFolder {
		return asFile
	}
	info, err := os.Lstat(path)
	return err != nil || info.IsDir() == asFolder
}

// CoversWay reports whether a path that goes through links is covered by a name
// other than the one it ends at: as it was written, or at one of those links.
func (s Set) CoversWay(written string, turns []pathname.Turn) bool {
	links := pathname.Links(turns)
	if len(links) > 0 && !pathname.HasDotDot(written) {
		links = append(links, pathname.Clean(written))
	}
	return slices.ContainsFunc(links, s.CoversNow)
}

// descend returns the nodes that are reached inside path, or else the pattern that covers it.
func (s Set) descend(inside, spare []*node, path string, isFolder bool) ([]*node, string) {
	inside = append(inside, s.roots...)
	path = strings.TrimSuffix(path, "/")
	for rest, more := path, true; more && len(inside) > 0; {
		above := path[:len(path)-len(rest)]
		var name string
		name, rest, more = strings.Cut(rest, "/")
		next, found := step(spare[:0], inside, spelling{folder: above, name: name}, more || isFolder)
		if found.Pattern != "" {
			return nil, found.Pattern
		}
		inside, spare = next, inside
	}
	return inside, ""
}

// Outcome is what a set makes of one name.
type Outcome struct {
	// Pattern is the one that covers it, if any does.
	Pattern string
	// OnTheWay is set if a pattern names it, and goes on below it.
	OnTheWay bool
}

// step reads one name, and appends the nodes that are reached inside it to next.
func step(next, at []*node, name spelling, isFolder bool) ([]*node, Outcome) {
	var found Outcome
	name.prepare()
	for len(at) > 0 {
		end := 1
		for end < len(at) && at[end].list == at[0].list {
			end++
		}
		var ofList Outcome
		next, ofList = stepInList(next, at[:end], &name, isFolder)
		if ofList.Pattern != "" {
			return next, ofList
		}
		found.OnTheWay, at = found.OnTheWay || ofList.OnTheWay, at[end:]
	}
	return next, found
}

func stepInList(next, at []*node, name *spelling, isFolder bool) ([]*node, Outcome) {
	var v verdict
	start := len(next)
	for _, n := range at {
		if n.anyDepth == n {
			next = enter(next, start, n)
		}
		for _, child := range n.literals[name.folded] {
			if child.name == name.name || name.folds() {
				next = enter(next, start, v.note(child, isFolder))
			}
		}
		candidates := n.sieve.passing(name.name) | n.sieve.passing(name.folded)
		for i := 0; candidates != 0 && i < len(n.globs); i++ {
			if child := n.globs[i]; candidates&bitOf(i) != 0 && name.matches(child) {
				next = enter(next, start, v.note(child, isFolder))
			}
		}
	}
	if v.stops {
		kept := slices.DeleteFunc(next[start:], func(n *node) bool { return n.isDeep })
		next = next[:start+len(kept)]
	}
	if v.last != nil && !v.last.isException {
		return next, Outcome{Pattern: v.last.text}
	}
	return next, Outcome{OnTheWay: v.onTheWay}
}

// verdict gathers what the patterns of one list say of a name.
type verdict struct {
	last            *pattern
	onTheWay, stops bool
}

func (v *verdict) note(n *node, isFolder bool) *node {
	v.onTheWay = v.onTheWay || n.leadsOn
	for i := range n.ends {
		switch p := &n.ends[i]; {
		case p.foldersOnly && !isFolder:
		case p.isStop:
			v.stops = true
		case v.last == nil || v.last.rank < p.rank:
			v.last = p
		}
	}
	return n
}

// enter adds a node once to those from start on, and the ** after it, which may stand for no folder.
func enter(nodes []*node, start int, n *node) []*node {
	if len(n.literals)+len(n.globs) > 0 && !slices.Contains(nodes[start:], n) {
		nodes = append(nodes, n)
	}
	if n.anyDepth != nil && n.anyDepth != n {
		return enter(nodes, start, n.anyDepth)
	}
	return nodes
}
