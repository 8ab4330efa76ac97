package selector

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/skillhold/skillhold/internal/base/pathname"
)

// Paths are kept with forward slashes on every system, so that a profile of a
// Linux host can be checked on Windows. Only there does a path have a volume.

func splitVolume(p string) (volume, rest string) {
	n := len(filepath.VolumeName(p))
	return p[:n], p[n:]
}

func isAbsolute(p string) bool {
	_, rest := splitVolume(p)
	return strings.HasPrefix(rest, "/")
}

// clean tidies an absolute path, and does not allocate for a tidy one.
func clean(p string) string {
	volume, rest := splitVolume(p)
	if volume == "" {
		return path.Clean(rest)
	}
	return strings.ToUpper(volume) + path.Clean(rest)
}

// parentFolder takes a clean path, and returns "" for a root.
func parentFolder(p string) string {
	volume, rest := splitVolume(p)
	i := strings.LastIndexByte(rest, '/')
	if i < 0 || rest == "/" {
		return ""
	}
	return p[:len(volume)+max(i, 1)]
}

func child(folder, name string) string {
	return strings.TrimSuffix(folder, "/") + "/" + name
}

// inside is false for an empty folder, which is that of a skill not on disk.
func inside(p, folder string) bool { return folder != "" && pathname.Within(p, folder) }

func hasDotDot(p string) bool {
	if !strings.Contains(p, "..") {
		return false
	}
	return strings.Contains("/"+p+"/", "/../")
}
