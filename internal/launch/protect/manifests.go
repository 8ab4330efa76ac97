package protect

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/read/skillfile"
)

// A folder's manifests add up, so a skill that may write in its own folder could widen
// its next load with a second one. Those that exist are kept read-only, whatever they
// hold now, and new ones are set aside.

// skillFolder is a skill's folder as it was at the start.
type skillFolder struct {
	dir       string
	mode      fs.FileMode
	manifests []string
}

// noteManifests protects all that a next load would read, and notes the folders that could gain more.
func (w *Watch) noteManifests(spec *sandbox.Spec, skills []enforce.Skill) error {
	for _, skill := range skills {
		if skill.Dir == "" || len(w.trees) == 0 {
			continue
		}
		info, err := os.Stat(skill.Dir)
		if err != nil {
			return fmt.Errorf("the skill's folder: %w", err)
		}
		manifests, err := manifestsIn(skill.Dir)
		if err != nil {
			return err
		}
		spec.Protected = append(spec.Protected, manifests...)
		// In a read-only folder, a new manifest is the host's.
		if _, isKept := w.readOnly.Covers(skill.Dir, true); w.writes(skill.Dir) && !isKept {
			w.folders = append(w.folders, skillFolder{skill.Dir, info.Mode(), manifests})
		}
	}
	return nil
}

// isManifestOf also knows a manifest that is yet to be made, which a grant on that one file would allow.
func isManifestOf(skills []enforce.Skill, name string) bool {
	return skillfile.IsManifest(path.Base(name)) && slices.ContainsFunc(skills, func(s enforce.Skill) bool { return s.Dir == path.Dir(name) })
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

func (w *Watch) setAsideNewManifests(f skillFolder) error {
	if info, err := os.Stat(f.dir); err == nil && info.Mode() != f.mode {
		// The skill may have locked the host out. If it still is, the next calls say so.
		_ = reach(f.dir, func(handle string) error { return os.Chmod(handle, f.mode) })
	}
	manifests, err := manifestsIn(f.dir)
	for _, file := range manifests {
		if !slices.Contains(f.manifests, file) {
			err = errors.Join(err, w.setAside(file, "appeared while the skill ran, and would change its next load"))
		}
	}
	return err
}
