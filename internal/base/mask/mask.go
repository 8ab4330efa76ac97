// Package mask matches paths against the patterns of a profile's hide and
// read_only. The grant, the file system and the sandbox share it, so that they
// cannot disagree.
//
// A pattern is an absolute path with forward slashes. In a name, * stands for any
// text, ? for one character, and a backslash makes the next character literal.
// The name ** stands for any number of folders. With a final slash a pattern
// matches folders only, and with a leading ! it is an exception. Of the patterns
// of one list that match a path, the last decides. What is matched covers all
// below it, whatever the exceptions say.
package mask

import (
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/pathname"
)

// foldsCase is set where the usual file system takes .ENV for .env.
const foldsCase = runtime.GOOS == "darwin" || runtime.GOOS == "windows"

// Set is a union of lists of patterns. It is immutable, and the zero Set is empty.
type Set struct {
	// parts has the names of every pattern, in order.
	parts []part
	start state
}

type part struct {
	*pattern
	name             string
	isGlob, anyDepth bool
	isLast           bool
}

type pattern struct {
	text                     string
	list                     int
	isException, foldersOnly bool
}

// state lists, in ascending order, the parts that the next name may match.
type state []int32

// New returns the union of the lists. An exception counts only in its own list.
func New(lists ...[]string) Set {
	var s Set
	for i, list := range lists {
		if slices.ContainsFunc(lists[:i], func(earlier []string) bool { return slices.Equal(earlier, list) }) {
			continue
		}
		for _, text := range list {
			s.add(text, i)
		}
	}
	return s
}

func (s *Set) add(text string, list int) {
	rest, isException := strings.CutPrefix(text, "!")
	p := &pattern{text: text, list: list, isException: isException, foldersOnly: strings.HasSuffix(rest, "/")}
	names := strings.Split(strings.TrimRight(fold(rest), "/"), "/")
	names = slices.CompactFunc(names, func(a, b string) bool { return a == "**" && b == "**" })
	if last := len(names) - 1; last > 0 && names[last] == "**" {
		names = names[:last]
	}
	s.start = append(s.start, int32(len(s.parts)))
	for i, name := range names {
		s.parts = append(s.parts, part{
			pattern: p, name: name, isGlob: strings.ContainsAny(name, `*?\`), anyDepth: i > 0 && name == "**", isLast: i == len(names)-1,
		})
	}
}

func fold(text string) string {
	if foldsCase {
		return strings.ToLower(text)
	}
	return text
}

var escaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`)

// Literal returns the pattern that matches only this path.
func Literal(path string) string { return escaper.Replace(path) }

// Empty reports whether the set has no pattern.
func (s Set) Empty() bool { return len(s.start) == 0 }

// First returns the set of only the first n patterns.
func (s Set) First(n int) Set { return Set{parts: s.parts, start: s.start[:n]} }

// Covers returns the pattern that matches a clean, absolute path, or a folder above it.
func (s Set) Covers(path string, isFolder bool) (pattern string, covered bool) {
	_, pattern = s.descend(path, isFolder)
	return pattern, pattern != ""
}

// CoversNow is Covers for whatever is at path on this machine. Where there is
// nothing, either a file or a folder may come.
func (s Set) CoversNow(path string) bool {
	_, asFile := s.Covers(path, false)
	_, asFolder := s.Covers(path, true)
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

// SameBelow reports whether the set treats all that could lie in two folders alike.
func (s Set) SameBelow(a, b string) bool {
	belowA, patternA := s.descend(a, true)
	belowB, patternB := s.descend(b, true)
	return slices.Equal(belowA, belowB) && (patternA == "") == (patternB == "")
}

// descend returns the state inside path, or else the pattern that covers it.
func (s Set) descend(path string, isFolder bool) (inside state, pattern string) {
	if s.Empty() {
		return nil, ""
	}
	inside = slices.Clone(s.start)
	var spare state
	for rest, more := strings.TrimSuffix(path, "/"), true; more && len(inside) > 0; {
		var name string
		name, rest, more = strings.Cut(rest, "/")
		next, found := s.step(spare[:0], inside, name, more || isFolder)
		if found.pattern != "" {
			return nil, found.pattern
		}
		inside, spare = next, inside
	}
	return inside, ""
}

// outcome is what a set makes of one name.
type outcome struct {
	// pattern is the one that covers it, if any does.
	pattern string
	// onTheWay is set if a pattern names it, and goes on below it.
	onTheWay bool
}

// step reads one name, and appends the state inside it to next.
func (s Set) step(next, at state, name string, isFolder bool) (state, outcome) {
	name = fold(name)
	var found outcome
	var last *pattern
	for _, i := range at {
		p := &s.parts[i]
		switch {
		case p.anyDepth:
			next = s.enter(next, i)
		case p.isGlob && !matches(p.name, name), !p.isGlob && p.name != name:
		case !p.isLast:
			next, found.onTheWay = s.enter(next, i+1), found.onTheWay || !p.isException
		case p.foldersOnly && !isFolder:
		case last == nil || last.isException || last.list == p.list: // else an earlier list has covered it
			last = p.pattern
		}
	}
	if last != nil && !last.isException {
		found.pattern = last.text
	}
	return next, found
}

// enter adds part i to a state, and the one after it if i may stand for no folder.
func (s Set) enter(to state, i int32) state {
	if len(to) == 0 || to[len(to)-1] < i {
		to = append(to, i)
	}
	if s.parts[i].anyDepth {
		return s.enter(to, i+1)
	}
	return to
}
