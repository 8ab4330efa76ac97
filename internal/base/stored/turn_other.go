//go:build !unix || solaris || aix

package stored

import "github.com/rogpeppe/go-internal/lockedfile"

// TakeTurn waits until no other caller, in any process, is between reading the
// file and replacing it. A folder cannot be locked here, so an empty file beside it is.
func TakeTurn(name string) (done func(), err error) {
	return lockedfile.MutexAt(name + ".turn").Lock()
}
