package protect

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/read/gitconfig"
	"github.com/skillhold/skillhold/internal/read/tree"
)

// config is what one of git's configuration files names. A hooks folder may be relative.
type config struct{ hooks, includes []string }

// configs has those that have been read, since many worktrees can share one.
type configs map[string]*config

// read gives the same value for a file whatever the way to its folder, so that a caller can end a loop of includes.
func (known configs) read(file string) (*config, error) {
	folder, base := path.Split(file)
	folder, _, err := pathname.Follow(folder)
	if err != nil {
		return &config{}, nil //nolint:nilerr // git cannot get there either
	}
	file = pathname.Child(folder, base)
	if c := known[file]; c != nil {
		return c, nil
	}
	text, err := readAsGit(file)
	if err != nil {
		return nil, err
	}
	c := &config{}
	for _, line := range gitconfig.Parse(text) {
		key, named := line.Section+"."+line.Key, expandPath(line.Value)
		switch {
		case named == "":
		case key == "core.hookspath":
			c.hooks = append(c.hooks, named)
		case key == "include.path" || key == "includeif.path":
			c.includes = append(c.includes, startAt(folder, named))
		}
	}
	known[file] = c
	return c, nil
}

// foldersOf returns a repository's own folder and the one that its worktrees share, given its .git. They are often the same.
func foldersOf(dotGit string) (own, common string, err error) {
	own, ownErr := folderNamedIn(dotGit, "gitdir: ")
	own = cmp.Or(own, dotGit)
	common, commonErr := folderNamedIn(own+"/commondir", "")
	return own, cmp.Or(common, own), errors.Join(ownErr, commonErr)
}

// sharedConfigs returns the files that git reads for every repository. They may be missing.
func sharedConfigs() []string {
	files := []string{"/etc/gitconfig"}
	for _, file := range []string{"~/.gitconfig", cmp.Or(filepath.ToSlash(os.Getenv("XDG_CONFIG_HOME")), "~/.config") + "/git/config"} {
		if file = expandPath(file); pathname.IsAbs(file) {
			files = append(files, file)
		}
	}
	return files
}

// folderNamedIn reads a file that has nothing but a prefix and a path. For any other it returns nothing.
func folderNamedIn(file, prefix string) (string, error) {
	text, err := readAsGit(file)
	named, ok := strings.CutPrefix(strings.TrimRight(text, "\r\n"), prefix)
	if !ok || named == "" {
		return "", err
	}
	folder, _ := path.Split(file)
	return startAt(folder, named), nil
}

// readAsGit follows links. It returns nothing where git would get nothing, and fails where only git might read on.
func readAsGit(name string) (string, error) {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return "", nil
	}
	const unknown = "so it is not known where git takes its hooks from"
	if info.Size() > gitconfig.MaxSize {
		return "", fmt.Errorf("%q is over %d MiB long, %s; shorten it", name, gitconfig.MaxSize>>20, unknown)
	}
	var text string
	file, _, err := tree.OpenRegular(name)
	if err == nil {
		defer file.Close()
		text, err = readUpTo(file, gitconfig.MaxSize)
	}
	if err != nil && !errors.Is(err, fs.ErrPermission) && !pathname.IsMissing(err) {
		return "", fmt.Errorf("%q cannot be read just now, %s; try again: %w", name, unknown, tree.Cause(err))
	}
	return text, nil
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
