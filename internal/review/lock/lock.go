// Package lock records approvals of skills, and says how two of them differ.
package lock

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/base/stored"
	"github.com/skillhold/skillhold/internal/read/lockfile"
	"github.com/skillhold/skillhold/manifest"
)

// Approval is one skill as it is now, for a user to accept.
type Approval struct {
	Entry lockfile.Entry
	// Previous is the approval that it had, if any.
	Previous *lockfile.Entry

	dir string
}

// Read returns a lock, which is empty if its file does not exist yet.
func Read(file string) (*lockfile.Lock, error) {
	lock, err := lockfile.Read(file)
	if errors.Is(err, fs.ErrNotExist) {
		return &lockfile.Lock{Version: lockfile.Version}, nil
	}
	return lock, err
}

// Prepare takes the fingerprint of a skill, and of the plugin's folder if one is
// given. Grants that these very bytes already have are kept. Other bytes start with none.
func Prepare(lock *lockfile.Lock, file string, m *manifest.Manifest, plugin string) (*Approval, error) {
	a := &Approval{dir: m.Dir, Entry: lockfile.Entry{
		Path: lockfile.Key(file, filepath.Join(m.Dir, filepath.Base(m.Path))), Name: m.Name, Declared: m.Declared,
	}}
	for _, d := range m.Capabilities {
		a.Entry.Capabilities = append(a.Entry.Capabilities, d.String())
	}
	slices.Sort(a.Entry.Capabilities)
	var err error
	a.Entry.Plugin, err = wayUp(m.Dir, plugin)
	if err != nil {
		return nil, err
	}
	a.Entry.Files, err = lockfile.Scan(m.Dir, a.Entry.Plugin, file)
	if err != nil {
		return nil, fmt.Errorf("cannot approve %s: %w (hint: remove that from the skill, or from where its links lead)", m.Path, err)
	}
	a.Previous = lock.Previous(a.Entry.Path, m.Name)
	if a.Previous != nil && maps.Equal(a.Previous.Files, a.Entry.Files) {
		a.Grant(a.Previous.Grants...)
	}
	return a, nil
}

// wayUp returns the way from a skill's folder to its plugin's, or "" if there is none to go.
func wayUp(dir, plugin string) (string, error) {
	if plugin == "" {
		return "", nil
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", err
	}
	way, err := filepath.Rel(dir, plugin)
	if err != nil || way == "." {
		return "", err
	}
	return filepath.ToSlash(way), nil
}

// Grant adds capabilities to what the skill declares.
func (a *Approval) Grant(capabilities ...string) {
	a.Entry.Grants = slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Entry.Grants, capabilities))))
}

// Record adds approvals to a lock as it is now, so that two writers at once lose
// nothing. It refuses all if a skill has changed since it was shown.
func Record(file string, approvals []*Approval) error {
	done, err := stored.TakeTurn(file)
	if err != nil {
		return fmt.Errorf("cannot write the lock %s: %w", file, err)
	}
	defer done()
	lock, err := Read(file)
	if err != nil {
		return err
	}
	for _, a := range approvals {
		if err := a.checkUnchanged(file); err != nil {
			return err
		}
		a.enter(lock)
	}
	slices.SortFunc(lock.Skills, func(a, b lockfile.Entry) int { return strings.Compare(a.Path, b.Path) })
	if err := write(file, lock); err != nil {
		return fmt.Errorf("cannot write the lock %s: %w", file, err)
	}
	return nil
}

func (a *Approval) checkUnchanged(file string) error {
	files, err := lockfile.Scan(a.dir, a.Entry.Plugin, file)
	if err != nil {
		return fmt.Errorf("cannot approve %s: %w", a.Entry.Name, err)
	}
	if changes := lockfile.Changes(a.Entry.Files, files); len(changes) > 0 {
		return fmt.Errorf("%s changed while it was shown, so nothing is approved: %s (hint: approve it again)", a.Entry.Name, lockfile.Summary(changes))
	}
	return nil
}

func (a *Approval) enter(lock *lockfile.Lock) {
	at := slices.IndexFunc(lock.Skills, func(e lockfile.Entry) bool { return e.Path == a.Entry.Path })
	if at < 0 {
		lock.Skills = append(lock.Skills, a.Entry)
		return
	}
	if maps.Equal(lock.Skills[at].Files, a.Entry.Files) {
		a.Grant(lock.Skills[at].Grants...) // another approval may have come in between
	}
	lock.Skills[at] = a.Entry
}

func write(file string, lock *lockfile.Lock) error {
	var data bytes.Buffer
	if err := plain.WriteJSON(&data, lock); err != nil {
		return err
	}
	if _, err := lockfile.Parse(data.Bytes()); err != nil {
		return fmt.Errorf("it would not open again, as it %w", err)
	}
	return stored.Replace(file, data.Bytes(), 0o644)
}
