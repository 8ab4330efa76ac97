package protect

import (
	"errors"
	"os"
	"path"
	"slices"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/sandbox"
)

// Git takes settings and hooks from more places than a folder named .git. Those
// are searched under the names that the profile's patterns know. The roots may have links.

// namedAround returns the places of each repository in which a writable path lies, or whose top it is.
// The trees would not do: the patterns may know only the project, and it may lie inside one.
func (w *Watch) namedAround(paths []sandbox.Path) (places []search, err error) {
	seen := map[string]bool{}
	for _, p := range paths {
		if p.Access&sandbox.Write == 0 {
			continue
		}
		name := "" // the last .git on the way up that the patterns know
		for dir := p.Path; dir != "" && !seen[dir]; dir = pathname.Parent(dir) {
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

// namedByRepository returns the files from which a repository takes its settings, and the folders from which it takes its hooks.
func (w *Watch) namedByRepository(repository search, workTree string) ([]search, error) {
	if _, missing := os.Stat(repository.root); missing != nil {
		if repository.root != repository.name {
			return nil, nil
		}
		return w.namedByConfigs(sharedConfigs(), repository.name) // other repositories use those too
	}
	own, common, err := foldersOf(repository.root)
	if err != nil {
		return nil, err
	}
	files := append(sharedConfigs(), common+"/config", own+"/config.worktree")
	starts := slices.Compact([]string{workTree, own, common}) // the hooks that receive a push run in git's folder
	places, err := w.namedByConfigs(files, repository.name, starts...)
	for _, folder := range []string{own, common} {
		places = append(places, search{root: folder + "/commondir", name: repository.name + "/commondir"})
	}
	if own != repository.root {
		places = append(places, repository)
	}
	// The search of its tree finds what has its own name.
	places = slices.DeleteFunc(places, func(s search) bool { return s.root == s.name })
	hooks, failure := w.hooksIn(search{root: common + "/hooks", name: repository.name + "/hooks"})
	return append(places, hooks...), errors.Join(err, failure)
}

// namedByConfigs returns the files, and all that they name. A relative hooks folder may begin at any of the starts.
func (w *Watch) namedByConfigs(files []string, dotGit string, starts ...string) (places []search, err error) {
	seen := map[*config]bool{}
	for ; len(files) > 0; files = files[1:] {
		places = append(places, search{root: files[0], name: dotGit + "/config"})
		c, err := w.configs.read(files[0])
		if err != nil {
			return nil, err
		}
		if seen[c] {
			continue
		}
		seen[c], files = true, append(files, c.includes...)
		for _, folder := range c.hooks {
			hooks, err := w.namedByHooksPath(folder, dotGit+"/hooks", starts)
			if err != nil {
				return nil, err
			}
			places = append(places, hooks...)
		}
	}
	return places, nil
}
