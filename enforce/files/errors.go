package files

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/skillhold/skillhold/internal/base/plain"
)

// denial is fs.ErrPermission with a reason that a model can act on.
type denial string

func (d denial) Error() string { return plain.Text(string(d)) }
func (denial) Unwrap() error   { return fs.ErrPermission }

const (
	errSwapped    = denial("part of the path was replaced while it was being opened; try again")
	errNotRegular = denial("it is neither a regular file nor a folder, and could hang the host")
	errSetID      = denial("setuid and setgid files cannot be made or written; use a mode within 0777")
	errOwner      = denial("no grant allows a change of owner")
	errOutermost  = denial("a granted folder itself cannot be removed, renamed or replaced; change what is in it")
)

// pathError puts the caller's own name on err, which may be nil. The names in
// os.Root's errors are relative to folders that the caller never saw.
func pathError(op, name string, err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError(op, name, inner.Err)
	}
	if inner, ok := errors.AsType[*os.LinkError](err); ok {
		err = inner.Err
	}
	// os.Root does not export this error. It means a link that was not there at the check.
	if err.Error() == "path escapes from parent" {
		err = errSwapped
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}
