// Package stored changes a file that a user keeps, so that a crash, a full disk
// or a second writer can neither tear it nor lose a change.
package stored

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Replace leaves either the old file or the whole new one. An existing file keeps
// its mode, and its owner if root may give it back. A new one gets mode. It refuses a
// link, which it would undo: a caller that means to follow one resolves it first.
func Replace(name string, data []byte, mode fs.FileMode) error {
	old, err := os.Lstat(name)
	exists := err == nil
	if exists && !old.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	draft, err := os.CreateTemp(filepath.Dir(name), ".skillhold-*")
	if err != nil {
		return errors.Unwrap(err) // without the draft's name
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(data)
	if exists {
		err = errors.Join(err, draft.Chmod(old.Mode().Perm()), keepOwner(draft, old))
	} else {
		err = errors.Join(err, draft.Chmod(mode))
	}
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), name)
}
