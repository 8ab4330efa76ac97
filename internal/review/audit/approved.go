package audit

import (
	"path/filepath"
	"sync"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/hold/approvals"
	"github.com/skillhold/skillhold/internal/read/lockfile"
	"github.com/skillhold/skillhold/internal/review/result"
	"github.com/skillhold/skillhold/manifest"
)

// approved compares items with what the user and a lock have said yes to. It is safe for concurrent use.
type approved struct {
	store approvals.Store
	names map[string]bool
	lock  string
	// locked has the lock's entries by their paths.
	locked map[string]*lockfile.Entry

	mutex sync.Mutex
	// scans spares reading a plugin's files for each of its skills.
	scans    map[string]func() (lockfile.Files, error)
	problems []result.Problem
}

func newApproved(cfg Config) (*approved, error) {
	a := &approved{
		store: approvals.In(cfg.Home), names: map[string]bool{}, lock: cfg.Lock,
		locked: map[string]*lockfile.Entry{}, scans: map[string]func() (lockfile.Files, error){},
	}
	all, err := a.store.List()
	if err != nil {
		a.problems = append(a.problems, result.Problem{Message: err.Error()})
	}
	for _, approval := range all {
		a.names[approval.Name] = true
	}
	if cfg.Lock == "" {
		return a, nil
	}
	lock, err := lockfile.Read(cfg.Lock)
	if err != nil {
		return a, err
	}
	for i := range lock.Skills {
		a.locked[lock.Skills[i].Path] = &lock.Skills[i]
	}
	return a, nil
}

// changes returns a fact for each file that differs from an approved version of the item or its plugin.
func (a *approved) changes(s subject) []Fact {
	if entry := a.locked[lockfile.Key(a.lock, s.Path)]; entry != nil {
		files, err := lockfile.Scan(s.Dir, entry.Plugin, a.lock)
		if facts := factsOf(filepath.Dir(s.Path), lockfile.Changes(entry.Files, files), err); len(facts) > 0 {
			return facts
		}
	}
	subjects := []approvals.Subject{{Name: s.Name, Dir: pathname.Real(s.Dir)}}
	if plugin := s.origin.plugin; plugin.Dir != "" {
		dir := pathname.Real(plugin.Dir)
		subjects = []approvals.Subject{{Name: plugin.Name + ":" + s.Name, Dir: dir}, {Name: plugin.Name, Dir: dir}}
	} else if s.Type != "" && s.Type != manifest.CommandComponent {
		return nil
	}
	var facts []Fact
	for _, subject := range subjects {
		if !a.names[subject.Name] {
			continue
		}
		files, err := a.scan(subject)
		standing, _ := a.store.Compare(subject, files) // List has reported a damaged file
		if standing.Approval != nil && err == nil {
			return nil
		}
		if standing.Earlier != nil && facts == nil {
			facts = factsOf(subject.Dir, standing.Changes, err)
		}
	}
	return facts
}

func (a *approved) scan(subject approvals.Subject) (lockfile.Files, error) {
	a.mutex.Lock()
	if a.scans[subject.Dir] == nil {
		a.scans[subject.Dir] = sync.OnceValues(func() (lockfile.Files, error) { return approvals.Scan(subject) })
	}
	scan := a.scans[subject.Dir]
	a.mutex.Unlock()
	return scan()
}

// factsOf takes the error, if any, from reading the files in dir. Only whole files are compared, so each line is the first.
func factsOf(dir string, changes []lockfile.Change, err error) (facts []Fact) {
	if err != nil {
		return []Fact{{What: err.Error(), Evidence: []Line{{File: dir, Line: 1}}}}
	}
	for _, change := range changes {
		facts = append(facts, Fact{What: change.String(), Evidence: []Line{{File: filepath.Join(dir, change.File), Line: 1}}})
	}
	return facts
}
