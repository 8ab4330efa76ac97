//go:build !unix

package protect

import "io/fs"

// hasOneName is never asked here, as there is no sandbox.
func hasOneName(fs.FileInfo) bool { return false }
