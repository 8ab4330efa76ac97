package pathname

import (
	"path"
	"path/filepath"
	"strings"
)

// Paths are kept with forward slashes on every system, so that a profile of a
// Linux host can be checked on Windows. Only there does a path have a volume.

func splitVolume(p string) (volume, rest string) {
	n := len(filepath.VolumeName(p))
	return p[:n], p[n:]
}

// IsAbs reports whether p starts at a root.
func IsAbs(p string) bool {
	_, rest := splitVolume(p)
	return strings.HasPrefix(rest, "/")
}

// Clean tidies a path, and does not allocate for a tidy one.
func Clean(p string) string {
	volume, rest := splitVolume(p)
	if volume == "" {
		return path.Clean(rest)
	}
	return strings.ToUpper(volume) + path.Clean(rest)
}

// Parent takes a clean, absolute path, and returns "" for a root.
func Parent(p string) string {
	volume, rest := splitVolume(p)
	i := strings.LastIndexByte(rest, '/')
	if i < 0 || rest == "/" {
		return ""
	}
	return p[:len(volume)+max(i, 1)]
}

// Child joins a clean folder and one name.
func Child(folder, name string) string {
	if folder == "." {
		return name
	}
	return strings.TrimSuffix(folder, "/") + "/" + name
}

// HasDotDot reports whether one of p's names is "..".
func HasDotDot(p string) bool {
	return strings.Contains(p, "..") && strings.Contains("/"+p+"/", "/../")
}
