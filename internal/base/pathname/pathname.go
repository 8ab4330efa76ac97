// Package pathname judges clean, absolute, slash-separated paths by their text.
// The resolver and the points share it, so that they cannot disagree.
package pathname

import (
	"path"
	"strings"
)

// Within reports whether name is folder or lies below it. Only a root, such as
// / or C:/, ends in a slash.
func Within(name, folder string) bool {
	rest, ok := strings.CutPrefix(name, folder)
	return ok && (rest == "" || rest[0] == '/' || strings.HasSuffix(folder, "/"))
}

// HasExtension takes a name such as .cache for a folder's.
func HasExtension(name string) bool {
	return path.Ext(strings.TrimLeft(path.Base(name), ".")) != ""
}
