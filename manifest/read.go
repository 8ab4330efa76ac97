package manifest

import (
	"errors"
	"io/fs"
	"iter"

	"github.com/spf13/afero"
)

// Read reads the skill at path, which is its folder or one of its files.
func Read(fsys afero.Fs, path string) (*Manifest, error) { return nil, errors.ErrUnsupported }

// ReadFS is like [Read], for an io/fs file system.
func ReadFS(fsys fs.FS, path string) (*Manifest, error) { return nil, errors.ErrUnsupported }

// Parse reads one file from memory. The name picks the format.
func Parse(name string, data []byte) (*Manifest, error) { return nil, errors.ErrUnsupported }

// Find yields every skill in or below paths, each once, in an order that
// depends only on the files. For a skill that is invalid, or a path that cannot
// be read, it yields a nil manifest and an error as [Read] does, and goes on.
// If there is nothing else to yield, it yields one error that wraps [ErrNoSkill].
func Find(fsys afero.Fs, paths ...string) iter.Seq2[*Manifest, error] {
	return func(yield func(*Manifest, error) bool) { yield(nil, errors.ErrUnsupported) }
}

// FindFS is like [Find], for an io/fs file system.
func FindFS(fsys fs.FS, paths ...string) iter.Seq2[*Manifest, error] {
	return func(yield func(*Manifest, error) bool) { yield(nil, errors.ErrUnsupported) }
}

// Schema returns the JSON Schema of a native manifest.
func Schema() []byte { return nil }
