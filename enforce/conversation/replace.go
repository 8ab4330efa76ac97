package conversation

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/afero"

	"github.com/skillhold/skillhold/enforce/files"
)

// replaceFile gives a file new content, and leaves the old where the disk is full.
func replaceFile(fsys *files.FS, path string, content []byte) error {
	file, err := fsys.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return createFile(fsys, path, content)
	} else if err != nil {
		return err
	}
	defer file.Close()
	entry, _, err := fsys.LstatIfPossible(path)
	if err == nil && entry.Mode().IsRegular() {
		err = swapIn(fsys, path, content, entry.Mode().Perm())
		if !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	// It is a link, or nothing may be made beside it.
	return errors.Join(overwrite(file, content), file.Close())
}

func createFile(fsys *files.FS, path string, content []byte) error {
	file, err := fsys.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if errors.Is(err, fs.ErrNotExist) {
		folder, _ := filepath.Split(path)
		if err := fsys.MkdirAll(folder, 0o777); err != nil {
			return err
		}
		file, err = fsys.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = fsys.Remove(path) // the first error says more
	}
	return err
}

// swapIn is atomic, so not even a killed host tears the file.
func swapIn(fsys *files.FS, path string, content []byte, mode fs.FileMode) error {
	folder, _ := filepath.Split(path)
	beside := folder + ".skillhold-" + rand.Text()
	file, err := fsys.OpenFile(beside, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	err = errors.Join(err, file.Close())
	if err == nil {
		err = fsys.Chmod(beside, mode)
	}
	if err == nil {
		err = fsys.Rename(beside, path)
	}
	if err != nil {
		_ = fsys.Remove(beside) // the first error says more
	}
	return err
}

// overwrite first writes the part that needs more room.
func overwrite(file afero.File, content []byte) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	shared := min(info.Size(), int64(len(content)))
	if _, err := file.WriteAt(content[shared:], shared); err != nil {
		return errors.Join(err, file.Truncate(info.Size()))
	}
	if _, err := file.WriteAt(content[:shared], 0); err != nil {
		return err
	}
	return file.Truncate(int64(len(content)))
}
