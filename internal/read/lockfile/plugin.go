package lockfile

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/read/dialect"
	"github.com/skillhold/skillhold/internal/read/skillfile"
)

// NamesPlugin reports whether any capability in the lists reaches into the plugin's folder.
func NamesPlugin(lists ...[]string) bool {
	return slices.ContainsFunc(slices.Concat(lists...), func(capability string) bool {
		return strings.Contains(capability, dialect.PluginRoot)
	})
}

// WayToPlugin returns an entry's Plugin for the skill in dir, which is empty unless a plugin lies above it.
func WayToPlugin(dir string) string {
	dir, err := filepath.EvalSymlinks(Place(dir))
	if err != nil {
		return ""
	}
	way, err := filepath.Rel(dir, skillfile.PluginRoot(dir))
	if err != nil || way == "." {
		return ""
	}
	return filepath.ToSlash(way)
}
