package diff

import (
	"path"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/read/gitrepo"
	"github.com/skillhold/skillhold/internal/read/skillfile"
	"github.com/skillhold/skillhold/internal/review/draft"
)

// Use is something that a skill's files use now, and did not before.
type Use struct {
	Capability string        `json:"capability"`
	Declared   bool          `json:"declared"`
	Evidence   []draft.Place `json:"evidence"`
}

// WidenByUses counts each new use as a widening, and each new kind of thing that cannot be followed.
func (r *Result) WidenByUses() {
	for i := range r.Skills {
		if skill := &r.Skills[i]; skill.usesMore() {
			skill.Widened, r.Widened = true, true
		}
	}
}

func (s *Skill) usesMore() bool { return len(s.NewUses)+len(s.NewUnknown) > 0 }

// addUses compares what the two versions' files use.
func (p pair) addUses(skill *Skill, before, after Side) {
	if p.fresh == nil || p.fresh.manifest == nil {
		return
	}
	place, _ := gitrepo.Rel(after.Top, gitrepo.Real(p.fresh.manifest.Dir))
	if p.old != nil && p.old.key == p.fresh.key && before.unchanged[place] {
		return
	}
	fresh := draft.Read(p.fresh.manifest)
	known := map[string]bool{}
	if p.old != nil && p.old.manifest != nil && len(fresh.Uses)+len(fresh.Unknown) > 0 {
		old := draft.Read(p.old.manifest)
		for _, use := range old.Uses {
			known[use.Capability()] = true
		}
		for _, unknown := range old.Unknown {
			known[unknown.What] = true
		}
	}
	for _, use := range fresh.Uses {
		for i := range use.Evidence {
			use.Evidence[i].File = after.Show(use.Evidence[i].File)
		}
		if !known[use.Capability()] && !use.Provided() {
			skill.NewUses = append(skill.NewUses, Use{use.Capability(), use.Declared(), use.Evidence})
		}
	}
	for _, unknown := range fresh.Unknown {
		if !known[unknown.What] && unknown.CouldRunOrSend() {
			known[unknown.What], unknown.File = true, after.Show(unknown.File)
			skill.NewUnknown = append(skill.NewUnknown, unknown)
		}
	}
}

// selectScripts adds to a selection all the files of each skill that has changed,
// or whose plugin has. It returns the folders of the other skills.
func (b *Base) selectScripts(s *gitrepo.Selection, names []string) map[string]bool {
	skills, plugins, all := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, name := range names {
		if skillfile.IsManifest(path.Base(name)) {
			skills[path.Dir(name)], all[path.Dir(name)] = true, true
		}
		if plugin, _, found := strings.Cut("./"+name, "/.claude-plugin/"); found {
			plugins[path.Clean(plugin)], all[path.Clean(plugin)] = true, true
		}
	}
	// A skill may call any file of its plugin, even another skill's.
	changed := map[string]bool{}
	for _, name := range b.tree.Changed(b.repo.Top, all) {
		for _, folder := range foldersOf(name) {
			changed[folder] = skills[folder] || plugins[folder] && !skillfile.IsManifest(path.Base(name)) || changed[folder]
		}
	}
	unchanged, needed := map[string]bool{}, map[string]bool{}
	for skill := range skills {
		folders := foldersOf(skill + "/file")
		plugin := slices.IndexFunc(folders, func(folder string) bool { return plugins[folder] })
		unchanged[skill] = !changed[skill] && (plugin < 0 || !changed[folders[plugin]])
		if !unchanged[skill] {
			needed[folders[max(plugin, 0)]] = true
		}
	}
	for _, name := range names {
		if slices.ContainsFunc(foldersOf(name), func(folder string) bool { return needed[folder] }) {
			s.Content = append(s.Content, name)
		}
	}
	return unchanged
}

// foldersOf returns the folders that hold a file, the nearest first.
func foldersOf(name string) []string {
	var folders []string
	for name = path.Clean(name); name != "."; {
		name = path.Dir(name)
		folders = append(folders, name)
	}
	return folders
}
