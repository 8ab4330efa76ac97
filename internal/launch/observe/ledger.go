package observe

import (
	"hash/maphash"
	"path"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/sandbox"
)

const (
	// foldAt is how many files of one folder are named as that folder.
	foldAt = 4
	// maxCounted bounds the denials that are told apart in a count. Further ones count at each attempt.
	maxCounted = 1 << 17
)

// A ledger keeps each need once, in bounded memory. The zero ledger is empty.
type ledger struct {
	needs    map[key]*entry
	siblings map[key][]key // the files, by their folder
	counted  map[uint64]bool
	seed     maphash.Seed
	added    int
	overflow int
}

type entry struct {
	need
	order int
}

func (k key) isPath() bool { return k.kind == kinds.Read || k.kind == kinds.Write }

func (l *ledger) has(k key) bool { return l.needs[k] != nil }

// add reports whether it kept n as a new need. mayFold is asked once about a folder with many files.
func (l *ledger) add(n need, mayFold func(folder key) bool) bool {
	if l.needs == nil {
		*l = ledger{needs: map[key]*entry{}, siblings: map[key][]key{}, counted: map[uint64]bool{}, seed: maphash.MakeSeed()}
	}
	if known := l.needs[n.key]; known != nil {
		// What was done says more than the look before it.
		replaces := known.tentative && !n.tentative || known.files == 0 && known.isLook && !n.isLook
		if replaces {
			known.need = n
		}
		return replaces
	}
	folder := key{n.kind, path.Dir(n.argument)}
	isFile := n.isPath() && !n.isFolder && n.hopeless == ""
	if folded := l.needs[folder]; isFile && folded != nil && folded.files > 0 {
		folded.files += l.countOnce(n.key)
		return false
	}
	if len(l.needs) >= MaxKept {
		l.overflow += l.countOnce(n.key)
		return false
	}
	l.added++
	l.needs[n.key] = &entry{n, l.added}
	if isFile && len(l.siblings[folder]) < foldAt {
		l.siblings[folder] = append(l.siblings[folder], n.key)
		if len(l.siblings[folder]) == foldAt && mayFold(folder) {
			l.fold(folder)
		}
	}
	return true
}

func (l *ledger) fold(folder key) {
	files := l.siblings[folder]
	folded := *l.needs[files[0]]
	folded.key, folded.isFolder, folded.files = folder, true, len(files)
	for _, file := range files {
		delete(l.needs, file)
		l.countOnce(file)
	}
	l.needs[folder] = &folded
}

// countOnce returns 1 for a key that it has not seen.
func (l *ledger) countOnce(k key) int {
	hash := maphash.Comparable(l.seed, k)
	if l.counted[hash] {
		return 0
	}
	if len(l.counted) < maxCounted {
		l.counted[hash] = true
	}
	return 1
}

func (l *ledger) retract(k key) { delete(l.needs, k) }

// settle returns the needs in order, less those that another one makes needless.
func (l *ledger) settle() []need {
	l.dropWays()
	l.joinLoopbacks()
	// A shell reads a program that it could not run, to say why. One that may run may be read.
	programs := map[string]bool{}
	for _, e := range l.needs {
		programs[e.path] = programs[e.path] || e.kind == kinds.Exec
	}
	var kept []*entry
	for _, e := range l.needs {
		if !l.isNeedless(e.need) && (e.kind != kinds.Read || !programs[e.argument]) {
			kept = append(kept, e)
		}
	}
	slices.SortFunc(kept, func(a, b *entry) int { return a.order - b.order })
	needs := make([]need, len(kept))
	for i, e := range kept {
		needs[i] = e.need
	}
	return needs
}

// dropWays drops the folders that were only looked at or made on the way to something deeper,
// since a grant on that shows them too. To make one of them is the start of writing down there.
func (l *ledger) dropWays() {
	ways, writes := map[key]bool{}, map[key]bool{}
	for k, e := range l.needs {
		for folder := pathname.Parent(k.argument); path.IsAbs(k.argument) && folder != ""; folder = pathname.Parent(folder) {
			for _, kind := range []string{kinds.Read, kinds.Write} {
				if way := l.needs[key{kind, folder}]; way != nil && way.tentative {
					ways[way.key] = true
					writes[k] = writes[k] || kind == kinds.Write && e.tentative && k.kind == kinds.Read
				}
			}
		}
	}
	for k := range ways {
		delete(l.needs, k)
	}
	for k, isWrite := range writes {
		if e := l.needs[k]; isWrite && e != nil {
			delete(l.needs, k)
			e.kind, e.request = kinds.Write, "write in "+k.argument
			l.needs[e.key] = e
		}
	}
}

// joinLoopbacks names as localhost a port that was tried at both of that name's addresses.
func (l *ledger) joinLoopbacks() {
	for k, e := range l.needs {
		port, isLoopback := strings.CutPrefix(k.argument, "127.0.0.1:")
		other := key{kinds.Connect, "[::1]:" + port}
		if isLoopback && e.tentative && l.has(other) {
			delete(l.needs, other)
			e.argument = "localhost:" + port
			e.request = request(sandbox.Connect, e.argument)
		}
	}
}

func (l *ledger) isNeedless(n need) bool {
	if n.key == unknownName {
		for k := range l.needs {
			if k.kind == kinds.Connect {
				return true
			}
		}
	}
	if !n.isPath() || n.hopeless != "" {
		return false
	}
	for name := n.argument; name != ""; name = pathname.Parent(name) {
		for _, kind := range []string{n.kind, kinds.Write} {
			if other := l.needs[key{kind, name}]; other != nil && other.key != n.key && other.hopeless == "" {
				return true
			}
		}
	}
	return false
}
