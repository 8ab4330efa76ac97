//go:build !linux

package tree

import (
	"io"
	"os"
	"syscall"
)

func listDirect(entries []Entry, dir string, wanted func(string) bool, _ []byte) ([]Entry, error) {
	all, err := os.ReadDir(dir)
	for _, entry := range all {
		entries = appendWanted(entries, entry.Name(), entry.Type(), wanted)
	}
	return entries, err
}

// openDirect does not wait, even if the file has just been replaced by a pipe.
func openDirect(path string) (io.ReadCloser, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}
