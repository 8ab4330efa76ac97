package claude

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/read/document"
)

// Claude Code's words for where a skill comes from.
const (
	ManagedSource = "policySettings"
	UserSource    = "userSettings"
	ProjectSource = "projectSettings"
	PluginSource  = "plugin"
)

// depth bounds the folders within commands/ and agents/.
const depth = 8

// root is a folder with skills/, commands/ and agents/ in it.
type root struct {
	dir, source string
	// plugin is the plugin's name, and declared the places that say where else it keeps things.
	plugin   string
	declared []*document.Node
	// key is NAME@MARKETPLACE, by which the settings enable an installed plugin.
	key string
	// doubt is set if its entry in a marketplace cannot be read.
	doubt error
}

func rootsOf(site agent.Site) []root {
	roots := []root{{dir: site.AgentHome, source: UserSource}}
	for _, managed := range managedFolders {
		roots = append(roots, root{dir: filepath.Join(managed, home), source: ManagedSource})
	}
	for _, dir := range append(site.ProjectFolders(), site.FlagFolders("--add-dir")...) {
		roots = append(roots, root{dir: filepath.Join(dir, home), source: ProjectSource})
	}
	for _, r := range roots {
		folders, _ := os.ReadDir(filepath.Join(r.dir, "skills"))
		for _, folder := range folders {
			dir := filepath.Join(r.dir, "skills", folder.Name())
			if pathname.IsFolder(filepath.Join(dir, pluginMarker)) {
				roots = append(roots, pluginRoot(dir, folder.Name(), nil))
			}
		}
	}
	for _, dir := range site.FlagFolders("--plugin-dir") {
		roots = append(roots, pluginsAt(dir)...)
	}
	return append(roots, installedPlugins(site)...)
}

func installedPlugins(site agent.Site) []root {
	folder := PluginsFolder(site)
	marketplaces := agent.ReadDocument(filepath.Join(folder, "known_marketplaces.json"))
	listed := agent.ReadDocument(filepath.Join(folder, "installed_plugins.json")).Get("plugins")
	if listed == nil {
		return nil
	}
	var roots []root
	read := map[string]agent.List{}
	for _, plugin := range listed.Fields {
		name, from, _ := strings.Cut(plugin.Key.Text, "@")
		marketplace := marketplaces.Get(from)
		location := marketplace.Get("installLocation").AsText()
		if read[location] == nil {
			read[location] = agent.ReadList(marketplaceFile(location), "plugins")
		}
		listing, doubt := read[location](name)
		for _, install := range plugin.Value.Items {
			if project := install.Get("projectPath").AsText(); project != "" && !pathname.Within(site.Project, project) {
				continue
			}
			dir := install.Get("installPath").AsText()
			// A marketplace on this machine is read where it is, and not from the cache.
			kind := marketplace.Get("source").Get("source").AsText()
			if source := listing.Get("source").AsText(); source != "" && (kind == "directory" || kind == "file") {
				dir = filepath.Join(location, source)
			}
			if filepath.IsAbs(dir) {
				r := pluginRoot(dir, name, listing)
				r.key, r.doubt = plugin.Key.Text, doubt
				roots = append(roots, r)
			}
		}
	}
	return roots
}

// marketplaceFile takes a folder, or the file in which Claude Code keeps a marketplace that came from an address.
func marketplaceFile(location string) string {
	if pathname.IsFolder(location) {
		return filepath.Join(location, pluginMarker, "marketplace.json")
	}
	return location
}

func pluginRoot(dir, name string, listing *document.Node) root {
	own := agent.ReadDocument(filepath.Join(dir, pluginMarker, "plugin.json"))
	return root{dir: dir, source: PluginSource, plugin: cmp.Or(own.Get("name").AsText(), name), declared: []*document.Node{own, listing}}
}

// places returns the root's folder of a name, and those that a plugin declares under that key.
func (r root) places(key string) []string {
	dirs := []string{filepath.Join(r.dir, key)}
	for _, declared := range r.declared {
		for _, path := range agent.Texts(declared.Get(key)) {
			dirs = append(dirs, filepath.Join(r.dir, path))
		}
	}
	return dirs
}

func (r root) named(found agent.Catalog) agent.Catalog {
	if r.plugin == "" {
		return found
	}
	return found.InPlugin(agent.Plugin{Name: r.plugin, Dir: r.dir})
}

func (r root) skills() agent.Catalog {
	var found agent.Catalog
	for _, declared := range r.declared {
		// Commands that a manifest names itself could be any file, or none.
		if commands := declared.Get("commands"); commands != nil && commands.Kind == document.Map {
			return nil
		}
	}
	dirs := r.places("skills")
	if len(dirs) > 1 && agent.Exists(filepath.Join(r.dir, pluginMarker, "marketplace.json")) && r.declared[1].Get("skills") != nil {
		dirs = dirs[1:] // a marketplace's plugins share its folder, and each lists its own
	}
	for _, place := range dirs {
		found = append(found, agent.SkillsIn(place, 1, r.source)...)
	}
	if r.plugin != "" {
		found = append(found, agent.SkillsIn(r.dir, 0, r.source)...)
	}
	return r.named(append(found, r.markdown("commands")...))
}

// markdown names a/b.md, and a/b/SKILL.md, as a:b.
func (r root) markdown(key string) agent.Catalog {
	var found agent.Catalog
	for _, place := range r.places(key) {
		files := agent.FilesIn(place, depth, agent.IsMarkdown)
		if agent.IsMarkdown(place) && agent.Exists(place) && !pathname.IsFolder(place) {
			place, files = filepath.Dir(place), []string{place}
		}
		for _, file := range files {
			name := strings.TrimSuffix(filepath.ToSlash(file[len(place)+1:]), "/SKILL.md")
			found = append(found, agent.NewEntry(file, strings.ReplaceAll(strings.TrimSuffix(name, ".md"), "/", ":"), r.source))
		}
	}
	return found
}

// Skills lists the skills and commands that Claude Code finds as it starts.
func Skills(site agent.Site) agent.Catalog {
	var all agent.Catalog
	for _, r := range rootsOf(site) {
		all = append(all, r.skills()...)
	}
	return all
}

// Subagents has each definition under every name that it might go by, so that all of them count.
func Subagents(site agent.Site) agent.Catalog {
	var all agent.Catalog
	for _, r := range rootsOf(site) {
		for _, e := range r.named(r.markdown("agents")) {
			e.Name, e.Aliases = "", append(e.Aliases, e.Name)
			all = append(all, e)
		}
	}
	return all
}

// NestedSkills lists the skills of a project's subfolders, which Claude Code finds as it works in them.
func NestedSkills(site agent.Site) agent.Catalog {
	var all agent.Catalog
	budget := agent.MaxFolders
	_ = filepath.WalkDir(site.Project, func(dir string, folder fs.DirEntry, _ error) error { // what cannot be listed is not found
		switch {
		case folder == nil || !folder.IsDir() && folder.Name() != home:
			return nil
		case budget == 0:
			return fs.SkipAll
		case folder.Name() == ".git" || folder.Name() == "node_modules":
			return fs.SkipDir
		}
		budget--
		if folder.Name() == home && filepath.Dir(dir) != site.Project {
			within, _ := filepath.Rel(site.Project, filepath.Dir(dir))
			for _, e := range agent.SkillsIn(filepath.Join(dir, "skills"), 1, ProjectSource) {
				e.Aliases = append(e.Aliases, filepath.ToSlash(within)+":"+e.Name)
				all = append(all, e)
			}
		}
		return nil
	})
	return all
}

func installed(site agent.Site) agent.Catalog { return append(Skills(site), NestedSkills(site)...) }

func plugins(site agent.Site) (found []agent.Plugin) {
	for _, each := range Declarations(site) {
		found = append(found, each.Plugin)
	}
	return found
}
