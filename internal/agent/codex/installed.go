package codex

import (
	"path/filepath"
	"slices"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/base/pathname"
)

// depth is how far below a root Codex looks for a skill.
const depth = 6

// builtins are the skills that Codex unpacks for itself.
var builtins = []string{
	"create-statusline", "imagegen", "match-settings-to-the-task", "openai-docs", "review-agent", "skill-creator", "skill-installer",
}

// IsBuiltin reports whether a SKILL.md came with Codex.
func IsBuiltin(site agent.Site, file string) bool {
	folder := filepath.Dir(pathname.Real(file))
	return filepath.Dir(folder) == filepath.Join(pathname.Real(site.AgentHome), "skills", ".system") && slices.Contains(builtins, filepath.Base(folder))
}

// pluginCache keeps each plugin in MARKETPLACE/PLUGIN/VERSION.
func pluginCache(site agent.Site) string { return filepath.Join(site.AgentHome, "plugins", "cache") }

// pluginAbove takes Claude Code's plugins too, as Codex does.
func pluginAbove(dir string) agent.Plugin {
	return agent.PluginAbove(dir, pluginMarker, ".claude-plugin")
}

func installed(site agent.Site) agent.Catalog {
	roots := []string{filepath.Join(site.AgentHome, "skills"), "/etc/codex/skills"}
	for _, dir := range append(site.ProjectFolders(), site.Home) {
		for _, folder := range skillFolders {
			roots = append(roots, filepath.Join(dir, folder))
		}
	}
	var all agent.Catalog
	for _, root := range append(roots, pluginCache(site)) {
		for _, e := range agent.SkillsIn(root, depth+3, "") {
			if len(e.Aliases) > 0 { // Codex goes by the frontmatter first
				e.Name, e.Aliases[0] = e.Aliases[0], e.Name
			}
			found := agent.Catalog{e}
			if plugin := pluginAbove(filepath.Dir(pathname.Real(e.File))); plugin.Dir != "" {
				found = found.InPlugin(plugin)
			}
			if !IsBuiltin(site, e.File) {
				all = append(all, found...)
			}
		}
	}
	return all
}

func plugins(site agent.Site) []agent.Plugin { return agent.PluginsIn(pluginCache(site), 3, 2) }
