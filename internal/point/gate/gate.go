// Package gate judges each change that a skill makes to files, has the journal record it,
// and carries it out. The sandbox's supervisor and enforce/files share it.
//
// Every path is the host's: clean, absolute, and with no link before its last name. The gate
// follows no link. Under its lock it opens the path's folder, judges the name, and acts on
// that descriptor. A path that was swapped meanwhile gives an error.
//
// These hold whatever a skill does:
//
//   - No descriptor that a skill can write through is ever one of a protected file. The skill
//     gets a draft in the journal. A draft that proves harmless is copied into place.
//   - Nothing comes to a protected name by a rename or a link, also not inside a folder.
//   - No link that is made or moved leads where the skill cannot read.
package gate

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/skillhold/skillhold/internal/base/mask"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/journal"
)

// Rules says what one grant may change. The zero Rules allows nothing.
type Rules struct {
	// Trees lists the writable folders and files, and Readable what else a link may lead to.
	Trees, Readable []string
	// Project is the project's folder, if there is one.
	Project string
	// Hidden can be neither read nor changed. Nor can Secrets, unless their text is no secret.
	Hidden, Secrets mask.Set
	// ReadOnly cannot be changed. A change to Protected is held back.
	ReadOnly, Protected mask.Set
	// Fixed lists files that cannot be changed, under any name. They may have links.
	Fixed []string
	// SkillFolders lists those in which no manifest can be made or changed. A skill's manifests add up.
	SkillFolders []string
	// Seen, if set, is from [Rules.NewMemory], and shared by the gates that have this Project and these sets.
	Seen *mask.Memory
}

// NewMemory returns one for the walks of the project, which look only at guarded files and at the signs of a repository.
func (r *Rules) NewMemory() *mask.Memory {
	ofGit := mask.New(mask.AtAnyDepth(mask.Literal(r.Project), "HEAD .git !.git/"))
	return mask.NewMemory(r.Project, mask.Union(r.Hidden, r.Secrets, r.ReadOnly, r.Protected, ofGit))
}

// Gate serves one command, or one call of a file tool. It is safe for concurrent use.
type Gate struct {
	rules   Rules
	journal *journal.Journal
	trees   map[string]bool
	views   views

	secretLinks secretLinks

	// unsettled and holds spare a read the lock.
	unsettled atomic.Bool
	holds     func() bool
	held      atomic.Bool

	mu      sync.Mutex
	closed  bool
	lock    lock
	survey  *survey
	history history
	drafts  map[string]*draft
	loans   map[string]loan
	// clones has the folders that were repositories of their own until their .git was removed.
	clones map[string]bool
	// emptied has the folders whose removal succeeded, though what is held back keeps them.
	emptied map[string]bool
	umask   func() uint32
	hidings func() []hiding
}

// New touches no disk. Without a journal nothing can be held back, so it is denied.
func New(rules Rules, j *journal.Journal) *Gate {
	if rules.Seen == nil {
		rules.Seen = rules.NewMemory()
	}
	g := &Gate{
		rules: rules, journal: j, trees: map[string]bool{}, drafts: map[string]*draft{},
		loans: map[string]loan{}, clones: map[string]bool{}, emptied: map[string]bool{}, umask: sync.OnceValue(ownUmask),
	}
	for _, tree := range rules.Trees {
		g.trees[tree] = true
	}
	g.hidings = sync.OnceValue(func() []hiding { return findHidings(rules) })
	g.holds = sync.OnceValue(func() bool {
		return slices.ContainsFunc(rules.Trees, func(tree string) bool { return len(j.HeldBelow(tree)) > 0 })
	})
	return g
}

// Close settles every draft, finished or not. Later changes fail.
func (g *Gate) Close() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	err := g.settle(func(*draft) bool { return true })
	g.closed = true
	defer clear(g.loans)
	return errors.Join(err, g.endLoans(), g.endSpans(func(string) bool { return true }), g.lock.close())
}

// Settle is for the end of a command. It lands each finished draft that is harmless, and
// forgets what it has seen of links and of git's settings, which the user may change before the next.
func (g *Gate) Settle() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	err := g.settle((*draft).isFinished)
	err = errors.Join(err, g.endLoans(), g.endSpans(func(repository string) bool { return !g.journal.IsWritingIn(repository) }))
	g.survey, g.history.repositories = nil, nil
	clear(g.loans)
	return err
}

// settleFinished costs nothing if there is no draft.
func (g *Gate) settleFinished() error {
	if !g.unsettled.Load() {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.settle((*draft).isFinished)
}

// Covers reports whether a path lies in a writable tree.
func (g *Gate) Covers(path string) bool { return g.treeOf(path) != "" }

// treeOf returns the outermost writable tree that a path lies in, or "".
func (g *Gate) treeOf(path string) (tree string) {
	for ; pathname.IsAbs(path); path = pathname.Parent(path) {
		if g.trees[path] {
			tree = path
		}
	}
	return tree
}

// topOf returns the folder from which the names of a path count: the project, or else its tree.
func (g *Gate) topOf(path string) string {
	if g.rules.Project != "" && pathname.Within(path, g.rules.Project) {
		return g.rules.Project
	}
	return g.treeOf(path)
}

// change runs one call, with the disk kept from other gates as far as the call needs.
// A call that changes only single files may name them.
func (g *Gate) change(need lockKind, do func() error, paths ...string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return fs.ErrClosed
	}
	_ = g.settle((*draft).isFinished) // a draft that cannot land stays held back, and is reported so
	if err := g.beginSpans(paths...); err != nil {
		return g.journal.Refuse(cmp.Or(append(slices.Clip(paths), g.rules.Project)...), err)
	}
	return g.lock.with(g.journal, need, func() error {
		if err := g.ensureSurveyFor(paths); err != nil {
			return err
		}
		return do()
	})
}

// at is change for a call about one entry.
func (g *Gate) at(need lockKind, path string, do func(e *entry) error) error {
	if isMarker(path) {
		need = exclusive
	}
	return g.change(need, func() error { return g.with(path, do) }, path)
}

// Record has do make something for the host itself, unjudged, so that an undo removes it.
func (g *Gate) Record(name string, do func() error) error {
	return g.journal.Make(journal.ByPath(name), do)
}

// An entry is a name in its open folder, and what was there when it was opened.
type entry struct {
	in         folder
	path, name string
	status
}

// status describes a file. The zero status is that of a missing one.
type status struct {
	exists bool
	mode   fs.FileMode
	// hasOtherNames is also set where the system does not say.
	hasOtherNames bool
	identity
}

// identity is zero where the system does not say.
type identity struct{ device, inode uint64 }

func (s status) isFile() bool { return s.exists && s.mode.IsRegular() }
func (s status) isLink() bool { return s.mode&fs.ModeSymlink != 0 }

func (g *Gate) with(name string, do func(e *entry) error) error {
	if !g.Covers(name) {
		return &Denial{name, "no write grant covers it", syscall.EACCES}
	}
	return reach(name, do)
}

func reach(name string, do func(e *entry) error) error {
	if name != pathname.Clean(name) || pathname.Parent(name) == "" {
		return syscall.EINVAL
	}
	in, err := openFolder(pathname.Parent(name))
	if err != nil {
		return err
	}
	defer in.close()
	e := &entry{in: in, path: name, name: path.Base(name)}
	if e.status, err = in.lstat(e.name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return do(e)
}

func (e *entry) recorded() journal.Entry { return e.in.entry(e.path).Seen(e.device, e.inode) }

// A Denial is a change, or a read, that the rules do not allow.
type Denial struct {
	Path, Reason string
	Errno        syscall.Errno
}

func (d *Denial) Error() string { return d.Path + ": " + d.Reason }

// Unwrap gives the error that a process is told.
func (d *Denial) Unwrap() error { return d.Errno }

// Is makes every denial match [fs.ErrPermission].
func (d *Denial) Is(target error) bool { return target == fs.ErrPermission }

// Why tells a denial from the system's own errors, for a caller that cannot name the type.
func (d *Denial) Why() string { return d.Reason }

func deny(path, reason string) error { return &Denial{path, reason, syscall.EACCES} }
