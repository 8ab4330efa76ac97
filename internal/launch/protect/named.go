package protect

import (
	"errors"
	"path"
	"slices"

	"github.com/skillhold/skillhold/internal/base/pathname"
)

// Git takes settings and hooks from more places than a folder named .git. Those
// are searched under the names that the profile's patterns know. The roots may have links.

// namedAround returns the places of each repository in which a tree lies, or whose top it is.
func (w *Watch) namedAround() (places []search, err error) {
	seen := map[string]bool{}
	for _, tree := range w.trees {
		name := "" // the last .git on the way up that the patterns know
		for dir := tree; dir != "" && !seen[dir]; dir = pathname.Parent(dir) {
			dotGit := pathname.Child(dir, ".git")
			if w.keeps(dotGit + "/config") {
				name = dotGit
			}
			if name != "" {
				seen[dir] = true
				named, failure := w.namedByRepository(search{root: dotGit, name: name}, dir)
				places, err = append(places, named...), errors.Join(err, failure)
			}
		}
	}
	return places, err
}

// namedByGit returns where a match sends git, if it is a .git or the HEAD of a bare repository.
func (w *Watch) namedByGit(m match) (places []search, err error) {
	if w.isHead(m) {
		bare := repositoryBeside(m)
		places, err = w.namedByRepository(bare, bare.root)
		return append(places, bare), err
	}
	if path.Base(m.name) != ".git" {
		return nil, nil
	}
	workTree := path.Dir(m.Path)
	if w.writes(m.Path) && w.keeps(m.name+"/config") && !slices.Contains(w.trees, workTree) {
		places, err = w.namedByRepository(search{root: m.Path, name: m.name}, workTree)
	}
	if err != nil || m.isHidden() || !m.Type.IsRegular() {
		return places, err
	}
	folder, err := folderNamedIn(m.Path, "gitdir: ")
	if folder != "" {
		places = append(places, search{root: folder, name: m.name})
	}
	return places, err
}

// namedByRepository returns what all the settings of a repository name. Its hooks run in workTree.
func (w *Watch) namedByRepository(repository search, workTree string) (places []search, err error) {
	files, err := configsOf(repository.root)
	if err != nil {
		return nil, err
	}
	seen := map[*config]bool{}
	for ; len(files) > 0; files = files[1:] {
		c, err := w.configs.read(files[0])
		if err != nil {
			return nil, err
		}
		if seen[c] {
			continue
		}
		seen[c], files = true, append(files, c.includes...)
		for _, file := range c.includes {
			places = append(places, search{root: file, name: repository.name + "/config"})
		}
		for _, folder := range c.hooks {
			hooks := search{root: startAt(workTree, folder), name: repository.name + "/hooks"}
			places = append(append(places, hooks), w.grantedIn(hooks)...)
		}
	}
	return places, nil
}

// grantedIn returns the hooks that are granted one by one, since no search starts above a tree.
func (w *Watch) grantedIn(hooks search) (places []search) {
	folder, _, _ := pathname.Follow(hooks.root)
	for _, tree := range w.trees {
		if pathname.Parent(tree) == folder && !pathname.IsFolder(tree) {
			places = append(places, search{root: tree, name: hooks.name + "/" + path.Base(tree)})
		}
	}
	return places
}
