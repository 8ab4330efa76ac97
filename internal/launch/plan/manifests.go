package plan

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/skillhold/skillhold/internal/read/skillfile"
)

// A folder's manifests add up, so a skill that may write in its own folder could widen
// its next load with a second one. A mount can guard only a file that exists. Those that
// do are kept read-only, whatever they hold now, and new ones are set aside at the end.

// skillFolder is a skill's folder as it was at the start.
type skillFolder struct {
	dir       string
	mode      fs.FileMode
	manifests []string
}

func readSkillFolder(dir string) (skillFolder, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return skillFolder{}, fmt.Errorf("the skill's folder: %w", err)
	}
	manifests, err := manifestsIn(dir)
	return skillFolder{dir, info.Mode(), manifests}, err
}

// manifestsIn lists the entries that a load would consider.
func manifestsIn(dir string) (files []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("look for manifests in the skill's folder: %w", err)
	}
	for _, entry := range entries {
		if skillfile.IsManifest(entry.Name()) {
			files = append(files, path.Join(dir, entry.Name()))
		}
	}
	return files, nil
}

// setAsideNew renames each manifest that has appeared, and returns an error if there was one.
func (f skillFolder) setAsideNew() error {
	if info, err := os.Stat(f.dir); err == nil && info.Mode() != f.mode {
		_ = os.Chmod(f.dir, f.mode) // the skill may have locked the host out; if it still is, the next calls say so
	}
	manifests, err := manifestsIn(f.dir)
	for _, file := range manifests {
		if slices.Contains(f.manifests, file) {
			continue
		}
		aside := file + ".refused-" + rand.Text()[:8]
		outcome := fmt.Errorf("it is now %q, to review or remove", path.Base(aside))
		if failure := os.Rename(file, aside); failure != nil {
			outcome = fmt.Errorf("remove it before then: %w", failure)
		}
		err = errors.Join(err, fmt.Errorf("%q appeared while the skill ran, and would change its next load; %w", file, outcome))
	}
	return err
}

// Finish looks over what the process left, once its whole tree has ended.
func (l *Plan) Finish() error {
	var errs []error
	for _, folder := range l.writable {
		errs = append(errs, folder.setAsideNew())
	}
	return errors.Join(errs...)
}
