package pathname

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// From returns a path as typed in dir by a user with that home folder. It leaves each
// ".." in place, since a link before it changes what it means.
func From(dir, home, path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return home + path[1:]
	}
	if filepath.IsAbs(path) {
		return path
	}
	return dir + string(filepath.Separator) + path
}

// CheckSameForAll fails for a path that takes a link in /proc, as /proc/self/cwd and
// /dev/fd/3 do. Such a link leads elsewhere for each process that follows it.
func CheckSameForAll(path string) error {
	_, turns, _ := Follow(path) // the links up to a failure still count
	for _, turn := range turns {
		if Within(turn.Path, "/proc") {
			return fmt.Errorf("%s leads through %s, which is not the same for each process: name the file by its own path", path, turn.Path)
		}
	}
	return nil
}

// Real returns a path of this system as an absolute one without links. What is missing of it stays as it was spelled.
func Real(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		name = resolved
	} else if dir := filepath.Dir(name); dir != name {
		_, last := filepath.Split(name) // Base would repeat the name before a final slash
		return filepath.Join(Real(dir), last)
	}
	if filepath.IsAbs(name) {
		return name
	}
	// Not filepath.Abs: $PWD may have links, and ".." must apply after them.
	wd, _ := os.Getwd() // without one, a relative path cannot be read either
	if resolved, err := filepath.EvalSymlinks(wd); err == nil {
		wd = resolved
	}
	return filepath.Join(wd, name)
}
