package files

import (
	"io/fs"
	"os"
	"path/filepath"
)

// file does not embed its os.File: Chmod, Chown, Chdir and Fd need no write
// access, and a type assertion would reach them.
type file struct {
	owner *FS
	name  string
	os    *os.File
}

func (f *file) Name() string { return f.name }

func (f *file) Close() error {
	f.owner.forget(f)
	return pathError("close", f.name, f.os.Close())
}

func (f *file) Read(p []byte) (int, error) {
	n, err := f.os.Read(p)
	return n, pathError("read", f.name, err)
}

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.os.ReadAt(p, offset)
	return n, pathError("read", f.name, err)
}

func (f *file) Write(p []byte) (int, error) {
	n, err := f.os.Write(p)
	return n, pathError("write", f.name, err)
}

func (f *file) WriteAt(p []byte, offset int64) (int, error) {
	n, err := f.os.WriteAt(p, offset)
	return n, pathError("write", f.name, err)
}

func (f *file) WriteString(s string) (int, error) {
	n, err := f.os.WriteString(s)
	return n, pathError("write", f.name, err)
}

func (f *file) Seek(offset int64, whence int) (int64, error) {
	n, err := f.os.Seek(offset, whence)
	return n, pathError("seek", f.name, err)
}

func (f *file) Sync() error { return pathError("sync", f.name, f.os.Sync()) }

// Truncate is safe to offer: the system refuses it unless the file is open for writing.
func (f *file) Truncate(size int64) error {
	return pathError("truncate", f.name, f.os.Truncate(size))
}

func (f *file) Stat() (fs.FileInfo, error) {
	info, err := f.os.Stat()
	if err != nil {
		return nil, pathError("stat", f.name, err)
	}
	return named(info, f.name), nil
}

func (f *file) ReadDir(n int) ([]fs.DirEntry, error) {
	entries, err := f.os.ReadDir(n)
	return entries, pathError("readdir", f.name, err)
}

func (f *file) Readdir(n int) ([]fs.FileInfo, error) {
	infos, err := f.os.Readdir(n)
	return infos, pathError("readdir", f.name, err)
}

func (f *file) Readdirnames(n int) ([]string, error) {
	names, err := f.os.Readdirnames(n)
	return names, pathError("readdir", f.name, err)
}

// named gives info the last name of the path that was asked for, as os.Stat does.
func named(info fs.FileInfo, path string) fs.FileInfo {
	if name := filepath.Base(path); name != info.Name() {
		return renamedInfo{info, name}
	}
	return info
}

type renamedInfo struct {
	fs.FileInfo
	name string
}

func (i renamedInfo) Name() string { return i.name }
