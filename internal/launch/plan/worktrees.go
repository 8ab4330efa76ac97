package plan

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/launch/toolchain"
	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/read/gitplace"
)

// markWorktrees puts an empty file in the place of the .git of each worktree that the sandbox lacks.
// Otherwise git takes that worktree for deleted, and prunes its index and its HEAD.
func (l *Plan) markWorktrees(b *builder) {
	if l.Spec.Tier != sandbox.Namespaces {
		return
	}
	todo := b.gitFolders()
	// A skill can make any number of folders, so the search is bounded.
	for i := 0; i < min(len(todo), maxEntries); i++ {
		dir := todo[i]
		if _, err := os.Lstat(dir + "/HEAD"); err != nil { // on the way to a submodule's
			todo = append(todo, foldersIn(dir, maxEntries-len(todo))...)
			continue
		}
		todo = append(todo, dir+"/modules")
		for _, own := range foldersIn(dir+"/worktrees", maxEntries-len(todo)) {
			l.markWorktree(b, dir, own)
			todo = append(todo, own+"/modules")
		}
	}
}

// gitFolders returns the project's, and that of each writable folder or a folder in one. They need not exist.
func (b *builder) gitFolders() (dirs []string) {
	const most = 100 // in one folder
	if repository, ok := gitplace.Find(cmp.Or(b.planner.tools.User.Project, b.dir)); ok && b.writes(repository.Dir) {
		dirs = append(dirs, repository.Dir)
	}
	for _, p := range b.paths {
		if p.Access&sandbox.Write == 0 {
			continue
		}
		inside := foldersIn(p.Path, maxEntries)
		for _, top := range append(inside[:min(len(inside), most)], p.Path) {
			dirs = append(dirs, top+"/.git")
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// foldersIn is sorted, so that a shared sandbox gets the same plan each time.
func foldersIn(folder string, most int) (folders []string) {
	for _, entry := range firstEntries(folder, max(most, 1)) {
		if entry.IsDir() {
			folders = append(folders, path.Join(folder, entry.Name()))
		}
	}
	slices.Sort(folders)
	return folders
}

// markWorktree takes a repository's git folder, and the worktree's own in that.
func (l *Plan) markWorktree(b *builder, dir, own string) {
	named := strings.TrimRight(string(toolchain.ReadEnd(own+"/gitdir")), "\r\n")
	dotGit, via, err := sandbox.Resolve(inFolder(own, path.Clean(named)))
	// A skill can write any name there. So only one counts that leads back, and whose way tells nothing of the host's other names.
	if err != nil || b.shows(dotGit) || hasDetour(via, dotGit) {
		return
	}
	if other, ok := gitplace.Find(path.Dir(dotGit)); ok && other.Dir == dir && other.Top+"/.git" == dotGit {
		b.links, l.Spec.Marks = append(b.links, via...), append(l.Spec.Marks, dotGit)
	}
}

// hasDetour reports a link that leads to no folder above end, or a folder that is entered only to be left.
func hasDetour(via []sandbox.Link, end string) bool {
	return slices.ContainsFunc(via, func(turn sandbox.Link) bool {
		if turn.Target == "" {
			return !isAboveLink(turn.Path, via)
		}
		leads, _, err := sandbox.Resolve(turn.Path)
		return err != nil || !pathname.Within(end, leads)
	})
}

// isAboveLink reports whether a folder that ".." leaves is one that a link of the same way lies in, so that it must exist.
func isAboveLink(folder string, via []sandbox.Link) bool {
	return slices.ContainsFunc(via, func(link sandbox.Link) bool { return link.Target != "" && pathname.Within(link.Path, folder) })
}
