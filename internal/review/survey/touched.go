package survey

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/afero"

	"github.com/skillhold/skillhold/internal/read/gitrepo"
	"github.com/skillhold/skillhold/manifest"
)

// Touched returns the paths to check after some files changed or went: each one's
// nearest skill, up to the working directory. A folder stands for all its skills.
// What cannot be read is kept, for the check to report.
func Touched(files []string) []string {
	var paths []string
	here := gitrepo.Real(".")
	visited := map[string]bool{}
	for _, file := range files {
		if info, err := os.Stat(file); err == nil && info.IsDir() && hasSkills(file) {
			paths = append(paths, file)
		}
		for dir := filepath.Dir(file); !visited[dir]; dir = filepath.Dir(dir) {
			visited[dir] = true
			if path, found := skillAt(dir); found {
				paths = append(paths, path)
				break
			}
			if gitrepo.Real(dir) == here || filepath.Base(dir) == ".." {
				break
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func hasSkills(dir string) bool {
	for _, err := range manifest.Find(afero.NewOsFs(), dir) {
		return !errors.Is(err, manifest.ErrNoSkill)
	}
	return false
}

// skillAt names a folder's skill by its file, which leaves out the skills below it.
func skillAt(dir string) (path string, found bool) {
	m, err := manifest.Read(afero.NewOsFs(), dir)
	if invalid, ok := errors.AsType[*manifest.InvalidError](err); ok {
		return invalid.Path, true
	}
	if err == nil {
		return m.Path, true
	}
	info, statErr := os.Stat(dir)
	isGone := errors.Is(statErr, fs.ErrNotExist) || statErr == nil && !info.IsDir()
	return dir, !isGone && !errors.Is(err, manifest.ErrNoSkill)
}
