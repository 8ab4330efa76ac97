package gitrepo

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Changed lists the files below some folders in which a work tree differs from
// the tree. It compares bytes itself, as git would run the repository's filters.
func (t *Tree) Changed(top string, folders map[string]bool) []string {
	var changed []string
	for name, b := range t.files {
		if isBelow(name, folders) && !b.matches(filepath.Join(top, filepath.FromSlash(name))) {
			changed = append(changed, name)
		}
	}
	for folder := range folders {
		if isBelow(folder, folders) {
			continue
		}
		// What cannot be listed counts as changed, and so does what is too large to.
		_ = fs.WalkDir(os.DirFS(top), folder, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
			case entry.Name() == ".git" && entry.IsDir():
				return fs.SkipDir
			case entry.Name() == "node_modules" && entry.IsDir():
				changed = append(changed, name)
				return fs.SkipDir
			case entry.IsDir(), t.files[name].repo != nil:
				return nil
			case entry.Type()&fs.ModeSymlink != 0:
				if target, _ := os.Readlink(filepath.Join(top, name)); target != "" && target == t.links[name] {
					return nil
				}
			}
			changed = append(changed, name)
			return nil //nolint:nilerr // it has been counted as changed
		})
	}
	return changed
}

func (b blob) matches(name string) bool {
	info, err := os.Lstat(name)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	hash := sha1.New()
	if len(b.id) == 2*sha256.Size {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", info.Size())
	_, err = io.Copy(hash, file)
	return err == nil && hex.EncodeToString(hash.Sum(nil)) == b.id
}
