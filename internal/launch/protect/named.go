package protect

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/read/gitconfig"
)

// Git takes settings and hooks from more places than a folder named .git. Those
// are searched under the names that the profile's patterns know. The roots may have links.

// namedByGit returns where a .git file or a configuration sends git.
func namedByGit(m match) ([]search, error) {
	switch {
	case m.isHidden() || !m.Type.IsRegular():
	case path.Base(m.name) == ".git":
		if folder := folderNamedIn(m.Path, "gitdir: "); folder != "" {
			return []search{{root: folder, name: m.name}}, nil
		}
	case strings.HasSuffix(m.name, "/.git/config") || strings.HasSuffix(m.name, "/.git/config.worktree"):
		return namedByConfig(m.Path, m.name, path.Dir(path.Dir(m.name)))
	}
	return nil, nil
}

// namedFromOutside is namedByGit for the settings that no search meets: those of a
// repository that lies around a tree, or of which a tree is a linked worktree.
func (w *Watch) namedFromOutside() (places []search, err error) {
	seen := map[string]bool{}
	for _, tree := range w.trees {
		name := pathname.Child(tree, ".git/config")
		if !w.keeps(name) {
			continue
		}
		for dir := tree; dir != "" && !seen[dir]; dir = pathname.Parent(dir) {
			seen[dir] = true
			for _, config := range slices.DeleteFunc(configsOf(pathname.Child(dir, ".git")), w.writes) {
				named, failure := namedByConfig(config, name, dir)
				places, err = append(places, named...), errors.Join(err, failure)
			}
		}
	}
	return places, err
}

// configsOf returns the link-free names of a repository's configurations, given its .git.
func configsOf(dotGit string) (configs []string) {
	if _, err := os.Stat(dotGit); err != nil {
		return nil
	}
	own := cmp.Or(folderNamedIn(dotGit, "gitdir: "), dotGit)
	common := cmp.Or(folderNamedIn(own+"/commondir", ""), own)
	for _, name := range []string{common + "/config", own + "/config.worktree"} {
		if config, _, err := pathname.Follow(name); err == nil {
			configs = append(configs, config)
		}
	}
	return configs
}

// folderNamedIn reads a file that has nothing but a prefix and a path. For any other it returns nothing.
func folderNamedIn(file, prefix string) string {
	end, _, _ := pathname.Follow(file)
	text, _, err := read(end, gitconfig.MaxSize) // git takes no longer one
	named, ok := strings.CutPrefix(strings.TrimRight(text, "\r\n"), prefix)
	if err != nil || !ok {
		return ""
	}
	return startAt(path.Dir(file), named)
}

// namedByConfig takes a file, the name by which the patterns know it, and the folder in which its hooks run.
func namedByConfig(file, name, workTree string) (places []search, err error) {
	text, _, err := read(file, gitconfig.MaxSize) // after another error, git cannot read it either
	if errors.Is(err, syscall.EFBIG) {
		return nil, fmt.Errorf("%q is over %d MiB long, so it is not known where git takes its hooks from; shorten it", file, gitconfig.MaxSize>>20)
	}
	for _, line := range gitconfig.Parse(text) {
		key, named := line.Section+"."+line.Key, expandPath(line.Value)
		switch {
		case named == "":
		case key == "core.hookspath":
			places = append(places, search{root: startAt(workTree, named), name: path.Dir(name) + "/hooks"})
		case key == "include.path" || key == "includeif.path":
			places = append(places, search{root: startAt(path.Dir(file), named), name: name})
		}
	}
	return places, nil
}

// expandPath returns a value as git takes it for a path, or nothing for one in another user's home.
func expandPath(value string) string {
	value = strings.TrimPrefix(value, ":(optional)")
	if !strings.HasPrefix(value, "~") {
		return value
	}
	home, err := os.UserHomeDir()
	if err != nil || !strings.HasPrefix(value+"/", "~/") {
		return ""
	}
	return filepath.ToSlash(home) + value[1:]
}

// startAt leaves dot-dot in the name, for it applies after links are followed.
func startAt(dir, named string) string {
	if pathname.IsAbs(named) {
		return named
	}
	return dir + "/" + named
}
