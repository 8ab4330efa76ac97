package survey

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/manifest"
)

// PluginRootVariable is how a skill in a Claude Code plugin names that plugin's
// folder.
const PluginRootVariable = "CLAUDE_PLUGIN_ROOT"

// PluginMarker is the folder that makes the one above it a plugin's.
const PluginMarker = ".claude-plugin"

func usesPluginRoot(m *manifest.Manifest) bool {
	return slices.ContainsFunc(m.Capabilities, func(d manifest.Declaration) bool {
		return strings.Contains(d.Selector, PluginRootVariable)
	})
}

// pluginRoot returns the nearest folder at or above dir that has .claude-plugin/.
// Without one the variable stays unbound, and a selector that uses it is refused.
func pluginRoot(dir string) string {
	if dir == "" {
		return ""
	}
	dir, err := filepath.EvalSymlinks(dir)
	for err == nil {
		if info, err := os.Stat(filepath.Join(dir, PluginMarker)); err == nil && info.IsDir() {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			break
		}
		dir = parent
	}
	return ""
}
