package plan

import (
	"cmp"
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
	repository, ok := gitplace.Find(cmp.Or(b.planner.tools.User.Project, b.dir))
	if !ok || l.Spec.Tier != sandbox.Namespaces || !b.writes(repository.Dir) {
		return
	}
	for _, entry := range firstEntries(repository.Dir+"/worktrees", maxEntries) {
		own := path.Join(repository.Dir, "worktrees", entry.Name())
		named := strings.TrimRight(string(toolchain.ReadEnd(own+"/gitdir")), "\r\n")
		dotGit, via, err := sandbox.Resolve(inFolder(own, path.Clean(named)))
		// A skill can write any name there. So only one counts that leads back, and whose way tells nothing of the host's other names.
		if err != nil || b.shows(dotGit) || hasDetour(via, dotGit) {
			continue
		}
		if other, ok := gitplace.Find(path.Dir(dotGit)); ok && other.Dir == repository.Dir && other.Top+"/.git" == dotGit {
			b.links, l.Spec.Marks = append(b.links, via...), append(l.Spec.Marks, dotGit)
		}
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
