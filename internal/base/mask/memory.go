package mask

import (
	"io/fs"
	"sync"
	"time"

	"github.com/skillhold/skillhold/internal/base/disk"
)

// A Memory lists the folders of one tree for the walks that heed a set, and leaves out the files that the set
// does not cover. It reads a folder again only if that has changed, which is ten times quicker to see.
type Memory struct {
	set Set
	// device is the root's, or zero if its file system may not keep the times of folders.
	device func() uint64

	mu       sync.RWMutex
	listings map[string]listing
}

// maxListings bounds a memory, since it never learns that a folder has gone.
const maxListings = 1 << 18

// NewMemory touches no disk.
func NewMemory(root string, set Set) *Memory {
	return &Memory{set: set, listings: map[string]listing{}, device: sync.OnceValue(func() uint64 {
		if mayFold(root) { // as shares and FUSE are taken to
			return 0
		}
		return stampOf(root).device
	})}
}

// Entry is a name in a folder, with the type bits of its mode.
type Entry struct {
	Name string
	Type fs.FileMode
}

type listing struct {
	stamp
	entries []Entry
}

// A stamp changes with a folder's entries and its mode. One that cannot be taken is zero.
type stamp struct {
	device, inode uint64
	changed       int64 // in nanoseconds
}

// coarsestClock is FAT's. A second change within one tick leaves a folder's time as it is.
var coarsestClock = 2 * time.Second

// List returns a folder's entries, or those that came before an error. The caller must not change them.
func (m *Memory) List(folder string) ([]Entry, error) {
	m.mu.RLock()
	known, isKnown := m.listings[folder]
	m.mu.RUnlock()
	if isKnown && known.stamp == stampOf(folder) {
		return known.entries, nil
	}
	settled := time.Now().Add(-coarsestClock).UnixNano()
	now, err := m.set.In(folder).listIn(folder)
	if err == nil && now.changed < settled && now.device != 0 && now.device == m.device() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if len(m.listings) >= maxListings {
			clear(m.listings)
		}
		m.listings[folder] = now
	}
	return now.entries, err
}

// Find is [Find], for a set that covers no more than the memory's.
func (m *Memory) Find(root string, set Set) ([]Match, error) {
	return find(root, root, set, func(at place) ([]Entry, error) { return m.List(at.path) })
}

// listers spares each folder a buffer of its own.
var listers = sync.Pool{New: func() any { return new(disk.Lister) }}

// listIn returns the entries of a folder on disk, less the files that would not be covered in f. It follows no last link.
func (f Folder) listIn(folder string) (l listing, err error) {
	opened, err := disk.Here.Open(folder)
	if err != nil {
		return l, err
	}
	defer opened.Close()
	l.stamp = stampOfOpen(opened) // by now its path may be another folder's
	lister := listers.Get().(*disk.Lister)
	defer listers.Put(lister)
	err = lister.List(opened, func(name string, kind fs.FileMode) {
		if !kind.IsRegular() || f.Judge(name, false).Pattern != "" {
			l.entries = append(l.entries, Entry{name, kind})
		}
	})
	return l, err
}
