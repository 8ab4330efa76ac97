package protect

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"syscall"
)

// An original is what was at a covered path. While it stays there, so does its
// cover, and any change to it is the host's.
type original struct {
	info fs.FileInfo
	// held keeps its number from being given to a later file, and its text from being lost.
	held *os.File
	// target is a link's, which cannot be held.
	target string
	// isExcused marks one that has been reported, and may go.
	isExcused bool
}

// openFlags keep a named pipe from stalling the host.
const openFlags = os.O_RDONLY | syscall.O_NONBLOCK

func (w *Watch) remember(name string) *original {
	if o, known := w.originals[name]; known && o.isAt(name) {
		return o
	} else if known {
		_ = o.held.Close()
	}
	o := &original{}
	o.info, _ = os.Lstat(name) // without it, nothing is taken for this one
	o.target, _ = os.Readlink(name)
	if o.info != nil && (o.info.Mode().IsRegular() || o.info.IsDir()) {
		o.held, _ = os.OpenFile(name, openFlags, 0)
	}
	w.originals[name] = o
	return o
}

// excuse keeps an entry from being reported twice.
func (w *Watch) excuse(name string) {
	o := w.remember(name)
	o.isExcused = true
	_ = o.held.Close() // a skill chooses how many there are
	o.held = nil
}

func (o *original) isAt(name string) bool {
	info, err := os.Lstat(name)
	target, _ := os.Readlink(name)
	return err == nil && o.info != nil && os.SameFile(info, o.info) && target == o.target
}

// content returns the text of an original that is a file.
func (o *original) content() (string, bool) {
	const most = 64 << 20
	if o == nil || o.held == nil || o.info.IsDir() {
		return "", false
	}
	text, err := readUpTo(io.NewSectionReader(o.held, 0, math.MaxInt64), most)
	return text, err == nil
}

// read returns the text of a regular file that has at most that many bytes. It refuses one
// with a second name, through which a later command could write past the cover.
func (w *Watch) read(name string, most int) (text string, err error) {
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() || !hasOneName(info) {
		return "", errors.Join(err, fs.ErrInvalid)
	}
	err = w.inTree(name, func(root *os.Root, inside string) error {
		file, err := root.OpenFile(inside, openFlags, 0)
		if err != nil {
			return err
		}
		defer file.Close()
		text, err = readUpTo(file, most)
		return err
	})
	return text, err
}

func readUpTo(from io.Reader, most int) (string, error) {
	data, err := io.ReadAll(io.LimitReader(from, int64(most)+1))
	if len(data) > most {
		return "", syscall.EFBIG
	}
	return string(data), err
}

// Close releases the files that the watch holds.
func (w *Watch) Close() {
	if w == nil {
		return
	}
	for _, o := range w.originals {
		_ = o.held.Close()
	}
}
