package protect

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/read/gitconfig"
)

// Everyday git makes files that a profile keeps read-only: git init, clone and worktree add
// all do. Of those, only what could run something is set aside.

// checkGit judges a new entry, if it is one of git's and can be read. Otherwise its error means nothing. The original may be nil.
func (w *Watch) checkGit(m match, o *original) (isGits bool, err error) {
	base, isFile := path.Base(m.name), m.Type.IsRegular()
	switch {
	case base == ".git" && isFile:
		return w.leadsToGuardedFolder(m.Path), nil
	case !strings.Contains(m.name, "/.git/"):
		return false, nil
	case base == "commondir" && isFile:
		return w.isUsualCommonDir(m.Path), nil
	case base == "hooks" && m.Type.IsDir():
		return w.checkHooks(m.Path)
	case path.Base(path.Dir(m.name)) == "hooks" && isFile:
		return isSample(base), nil
	case (base == "config" || base == "config.worktree") && isFile:
		return w.checkConfig(m.Path, o)
	}
	return false, nil
}

func isSample(hook string) bool { return strings.HasSuffix(hook, ".sample") }

func (w *Watch) checkHooks(folder string) (isGits bool, told error) {
	entries, err := list(folder)
	var errs []error
	for _, entry := range entries {
		hook := path.Join(folder, entry.Name())
		isInert := entry.Type().IsRegular() && (isSample(hook) || strings.Contains(entry.Name(), ".refused-"))
		if o := w.originals[hook]; !isInert && (o == nil || !o.isExcused || !o.isAt(hook)) {
			errs = append(errs, w.setAside(hook, "appeared while the skill ran, and git would run it"))
		}
	}
	return err == nil, summarise(errs)
}

// isUsualCommonDir reports whether a worktree's file leads to the repository that holds it.
func (w *Watch) isUsualCommonDir(file string) bool {
	text, err := readSole(file, len("../..\n"))
	worktrees := path.Dir(path.Dir(file))
	return err == nil && text == "../..\n" && path.Base(worktrees) == "worktrees" && w.isGuarded(path.Dir(worktrees))
}

// leadsToGuardedFolder reports whether a .git file names a folder whose settings are checked too.
func (w *Watch) leadsToGuardedFolder(file string) bool {
	text, err := readSole(file, 4096)
	named, isGitFile := strings.CutPrefix(strings.TrimSuffix(text, "\n"), "gitdir: ")
	if err != nil || !isGitFile || strings.ContainsAny(named, "\r\n\x00") {
		return false
	}
	folder, ok := resolveFrom(path.Dir(file), named)
	return ok && (w.isGuarded(folder) || w.writes(folder) && w.keeps(folder+"/commondir") && w.isUsualCommonDir(folder+"/commondir"))
}

// resolveFrom finds a folder that exists, by a name that goes through no link, which could be repointed later.
func resolveFrom(dir, named string) (string, bool) {
	if named != path.Clean(named) {
		return "", false
	}
	folder, turns, err := pathname.Follow(startAt(dir, named))
	_, missing := os.Lstat(folder)
	return folder, errors.Join(err, missing) == nil && len(pathname.Links(turns)) == 0
}

func (w *Watch) isGuarded(repository string) bool {
	// No search looks inside what is covered as a whole.
	isSearched := w.writes(repository) && !w.keeps(repository) && !w.hidden.CoversNow(repository)
	return isSearched && w.keeps(repository+"/config") && w.keeps(repository+"/hooks")
}

func (w *Watch) keeps(name string) bool {
	_, covered := w.readOnly.Covers(name, true)
	return covered
}

// checkConfig keeps the settings that are known to run nothing, and those that the file had before.
func (w *Watch) checkConfig(file string, o *original) (isGits bool, told error) {
	text, err := readSole(file, gitconfig.MaxSize)
	if err != nil {
		return false, err
	}
	before, _ := o.content()
	if text == before {
		return true, nil
	}
	had := map[gitconfig.Line]bool{}
	for _, line := range gitconfig.Parse(before) {
		had[line] = line.Kind == gitconfig.Setting
	}
	var kept strings.Builder
	for _, line := range gitconfig.Parse(text) {
		if line.Kind == gitconfig.NotUnderstood && before != "" {
			return false, nil // to drop it could lose a setting of the user's, so the earlier text comes back whole
		}
		if had[line] || w.isHarmless(line, path.Dir(file)) {
			kept.WriteString(line.Text)
		}
	}
	if kept.Len() == len(text) {
		return true, nil
	}
	mode := fs.FileMode(0o644)
	if before != "" {
		mode = o.info.Mode()
	}
	return true, w.replace(file, "gained settings while the skill ran with which git could run a program",
		"a copy without them is in its place", kept.String(), mode)
}

// harmlessKeys is keyed by section. A star stands for any key.
var harmlessKeys = map[string]string{
	"core": `repositoryformatversion filemode bare logallrefupdates ignorecase symlinks precomposeunicode
		autocrlf safecrlf eol quotepath longpaths sparsecheckout sparsecheckoutcone`,
	"extensions": "objectformat refstorage worktreeconfig relativeworktrees",
	"user":       "name email",
	"init":       "defaultbranch",
	"branch":     "remote pushremote merge rebase description vscode-merge-base",
	"remote":     "url pushurl fetch tagopt prune promisor partialclonefilter",
	"submodule":  "url active branch",
	"pull":       "rebase ff",
	"push":       "default autosetupremote",
	"fetch":      "prune",
	"rebase":     "autostash autosquash",
	"merge":      "ff conflictstyle",
	"commit":     "gpgsign",
	"tag":        "gpgsign",
	"gc":         "auto",
	"index":      "sparse",
	"advice":     "*",
	"color":      "*",
}

func (w *Watch) isHarmless(line gitconfig.Line, repository string) bool {
	switch {
	case line.Kind != gitconfig.Setting:
		return line.Kind != gitconfig.NotUnderstood
	case strings.Contains(line.Value, "::") || strings.HasPrefix(line.Value, "-") || strings.ContainsFunc(line.Value, unicode.IsControl):
		return false // an address can name a helper program, pass for an option, or add a line to what a helper is told
	case line.Section == "core" && line.Key == "worktree": // as a submodule has
		folder, ok := resolveFrom(repository, line.Value)
		return ok && w.writes(folder) && !w.keeps(folder) && strings.Contains(repository, "/.git/modules/")
	}
	keys := strings.Fields(harmlessKeys[line.Section])
	return slices.Contains(keys, line.Key) || slices.Contains(keys, "*")
}
