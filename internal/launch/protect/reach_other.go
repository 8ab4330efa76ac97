//go:build !linux

package protect

import "io/fs"

// reach needs no care here, since no sandbox starts that could put a link in the way.
func reach(name string, do func(handle string) error) error { return do(name) }

func hasOneName(fs.FileInfo) bool { return false }
