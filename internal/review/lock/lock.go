// Package lock records approvals of skills, and says how two of them differ.
package lock

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/base/stored"
	"github.com/skillhold/skillhold/internal/read/lockfile"
)

// Read returns a lock, which is empty if its file does not exist yet.
func Read(file string) (*lockfile.Lock, error) {
	lock, err := lockfile.Read(file)
	if errors.Is(err, fs.ErrNotExist) {
		return &lockfile.Lock{Version: lockfile.Version}, nil
	}
	return lock, err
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
	byPath := map[string]lockfile.Entry{}
	for _, entry := range lock.Skills {
		byPath[entry.Path] = entry
	}
	for _, a := range approvals {
		if err := a.checkUnchanged(file); err != nil {
			return err
		}
		if recorded := byPath[a.Entry.Path]; maps.Equal(recorded.Files, a.Entry.Files) {
			a.grant(recorded.Grants...) // another approval may have come in between
		}
		byPath[a.Entry.Path] = a.Entry
	}
	lock.Skills = slices.SortedFunc(maps.Values(byPath), func(a, b lockfile.Entry) int { return strings.Compare(a.Path, b.Path) })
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
