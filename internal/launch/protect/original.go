package protect

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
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

func (w *Watch) remember(name string) *original {
	if o, known := w.originals[name]; known && o.isAt(name) {
		return o
	} else if known {
		_ = o.held.Close()
	}
	o := &original{}
	// Without its info, nothing is taken for this one.
	_ = reach(path.Dir(name), func(folder string) (err error) {
		o.target, _ = os.Readlink(folder + "/" + path.Base(name))
		o.info, err = os.Lstat(folder + "/" + path.Base(name))
		return err
	})
	if held, info, err := open(name); err == nil {
		o.held, o.info = held, info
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

// open opens a regular file or a folder, by a name that has no link.
func open(name string) (file *os.File, info fs.FileInfo, err error) {
	err = reach(name, func(handle string) (err error) {
		info, err = os.Stat(handle)
		if err != nil || !info.Mode().IsRegular() && !info.IsDir() {
			return errors.Join(err, fs.ErrInvalid)
		}
		file, err = os.OpenFile(handle, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a lease on it must not stall the host
		return err
	})
	return file, info, err
}

func list(folder string) ([]fs.DirEntry, error) {
	file, _, err := open(folder)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.ReadDir(-1)
}

// read returns the text of a regular file that has at most that many bytes.
func read(name string, most int) (string, fs.FileInfo, error) {
	file, info, err := open(name)
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	text, err := readUpTo(file, most)
	return text, info, err
}

// readSole is for a file that may stay if its text is harmless. It fails on one that has a second name.
func readSole(name string, most int) (string, error) {
	text, info, err := read(name, most)
	if err == nil && !hasOneName(info) {
		return "", syscall.EMLINK
	}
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
