package protect

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/read/gitconfig"
)

// isHead reports whether a match is a HEAD outside .git, with which git takes any folder
// for a repository. Git must be able to change that file, so what lies beside it is guarded.
func (w *Watch) isHead(m match) bool {
	if m.isHidden() || path.Base(m.name) != "HEAD" || strings.Contains(m.name, "/.git/") {
		return false
	}
	pattern, _ := w.readOnly.Covers(m.name, m.Type.IsDir())
	return strings.HasSuffix(pattern, "/**/HEAD") && w.keeps(repositoryBeside(m).name+"/config")
}

func repositoryBeside(head match) search {
	return search{root: path.Dir(head.Path), name: path.Dir(head.name) + "/.git"}
}

// checkHead sets aside only the HEAD of a new repository, since the rest may be the project's own config or hooks.
func (w *Watch) checkHead(m match) error {
	repository := repositoryBeside(m)
	if slices.Contains(w.searches, repository) || w.runsNothing(repository.root) {
		return nil
	}
	return w.setAside(m.Path, "appeared while the skill ran, and makes its folder a repository from which git could run a program")
}

func (w *Watch) runsNothing(repository string) bool {
	for _, name := range []string{"commondir", "config.worktree", "modules", "worktrees"} {
		if _, err := os.Lstat(repository + "/" + name); !errors.Is(err, fs.ErrNotExist) {
			return false
		}
	}
	hooks, hooksErr := list(repository + "/hooks")
	text, configErr := readSole(repository+"/config", gitconfig.MaxSize)
	isKnown := func(err error) bool { return err == nil || errors.Is(err, fs.ErrNotExist) }
	return isKnown(hooksErr) && isKnown(configErr) &&
		!slices.ContainsFunc(hooks, func(hook fs.DirEntry) bool { return hook.IsDir() || !isSample(hook.Name()) }) &&
		!slices.ContainsFunc(gitconfig.Parse(text), func(line gitconfig.Line) bool { return !w.isHarmless(line, repository) })
}
