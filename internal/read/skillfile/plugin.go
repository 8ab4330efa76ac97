package skillfile

import (
	"os"
	"path/filepath"

	"github.com/skillhold/skillhold/internal/read/dialect"
)

// PluginRoot returns the nearest folder at or above dir that is marked as a
// plugin's, without links, or "" if there is none.
func PluginRoot(dir string) string {
	if dir == "" {
		return ""
	}
	dir, err := filepath.EvalSymlinks(dir)
	for err == nil {
		for _, agent := range dialect.All {
			if info, err := os.Stat(filepath.Join(dir, agent.Layout.PluginMarker)); err == nil && info.IsDir() {
				return dir
			}
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			break
		}
		dir = parent
	}
	return ""
}
