package claude

import (
	"os"
	"path/filepath"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/read/document"
)

// PluginsFolder has the installed plugins and their data.
func PluginsFolder(site agent.Site) string {
	if moved := os.Getenv("CLAUDE_CODE_PLUGIN_CACHE_DIR"); moved != "" {
		return filepath.Clean(pathname.From(site.Project, site.Home, moved))
	}
	return filepath.Join(site.AgentHome, "plugins")
}

// pluginsAt returns the folder after --plugin-dir, or else the plugins that lie in it.
func pluginsAt(dir string) (roots []root) {
	isPlugin := func(dir string) bool { return agent.Exists(filepath.Join(dir, pluginMarker, "plugin.json")) }
	if !isPlugin(dir) {
		for _, folder := range agent.FoldersIn(dir, 1) {
			if isPlugin(folder) {
				roots = append(roots, pluginRoot(folder, filepath.Base(folder), nil))
			}
		}
	}
	return append(roots, pluginRoot(dir, filepath.Base(dir), nil))
}

// Declaration is a plugin with what can declare its parts.
type Declaration struct {
	agent.Plugin
	// Key is that of enabledPlugins, for a plugin that came from a marketplace. Any other has none.
	Key string
	// Manifests has its own manifest, and its entry in a marketplace. Doubt is set if that cannot be read.
	Manifests []*document.Node
	Doubt     error
}

// Declarations returns that of each plugin. It reads a marketplace once for all of them.
func Declarations(site agent.Site) (found []Declaration) {
	for _, r := range rootsOf(site) {
		if r.plugin != "" {
			found = append(found, r.declaration())
		}
	}
	return found
}

// DeclarationOf returns that of one plugin, which need not be installed.
func DeclarationOf(site agent.Site, plugin agent.Plugin) Declaration {
	for _, r := range installedPlugins(site) {
		if r.dir == plugin.Dir {
			return r.declaration()
		}
	}
	return pluginRoot(plugin.Dir, plugin.Name, nil).declaration()
}

func (r root) declaration() Declaration {
	return Declaration{Plugin: agent.Plugin{Name: r.plugin, Dir: r.dir}, Key: r.key, Manifests: r.declared, Doubt: r.doubt}
}
