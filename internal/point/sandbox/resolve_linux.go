//go:build linux && (amd64 || arm64)

package sandbox

import (
	"cmp"
	"errors"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/base/pathname"
)

// A name is a path as a call gives it.
type name struct {
	folder  int32  // a descriptor of the caller's, or AT_FDCWD
	address uint64 // of the text, in the caller's memory
	// keepsLink means a link at its end, and not where that leads. With mayBeEmpty, no text means folder itself.
	keepsLink, mayBeEmpty bool
}

// withFlags heeds AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH.
func (n name) withFlags(flags uint64) name {
	n.keepsLink, n.mayBeEmpty = flags&unix.AT_SYMLINK_NOFOLLOW != 0, flags&unix.AT_EMPTY_PATH != 0
	return n
}

// A file is where a name has led in the sandbox.
type file struct {
	// path has no link before its last name. It may be empty if a folder on the way is missing.
	path string
	fd   int // for reference only, or none if nothing is there
	stat unix.Stat_t
	// held is the caller's descriptor by which it was found, or none. Path is then only what
	// the kernel calls the file, which may be a pipe, or removed, or a stream from outside.
	held int32
	// aliases are its other paths, through the links that were followed.
	aliases []string
}

func (f *file) kind() uint32 { return f.stat.Mode & unix.S_IFMT }

func (f *file) close() {
	if f.fd != none {
		_ = unix.Close(f.fd)
		f.fd = none
	}
}

// descriptorIfHeld is what a [Gate] takes beside a path.
func (f *file) descriptorIfHeld() int {
	if f.held == none {
		return none
	}
	return f.fd
}

func missingFile(path string) file { return file{path: path, fd: none, held: none} }

// find resolves a name as the caller would. With ENOENT, the file may still have a path.
func (v *view) find(c *call, n name) (file, error) {
	text, err := c.text(n.address)
	if err != nil {
		return missingFile(""), err
	}
	if text == "" && n.mayBeEmpty && n.folder != unix.AT_FDCWD {
		return heldFile(c, n.folder)
	}
	if text == "" && n.mayBeEmpty {
		text = "."
	}
	whole, err := c.absolute(n.folder, text)
	if err != nil {
		return missingFile(""), err
	}
	return v.lookUp(c, whole, n.keepsLink)
}

// wholeName returns a name's text, made absolute.
func (c *call) wholeName(n name) (string, error) {
	text, err := c.text(n.address)
	if err != nil {
		return "", err
	}
	return c.absolute(n.folder, text)
}

// lookUp opens an absolute name. What it opens is at the path that it returns, since that very open follows no link.
func (v *view) lookUp(c *call, whole string, keepsLink bool) (file, error) {
	if err := v.enter(c.pid); err != nil {
		return missingFile(""), err
	}
	w := walk{view: v, call: c, keepsLink: keepsLink}
	f, err := w.leap("/", whole)
	f.aliases = w.aliases
	return f, err
}

// open follows no link.
func (v *view) open(path string, keepsLink bool) (file, error) {
	flags := unix.O_PATH
	if keepsLink {
		flags |= unix.O_NOFOLLOW
	}
	f := missingFile(pathname.Clean(path))
	fd, err := v.openAt(path, flags)
	if err != nil {
		return f, err
	}
	f.fd = fd
	if err := unix.Fstat(fd, &f.stat); err != nil {
		f.close()
		return f, err
	}
	return f, nil
}

// openAt opens a path of the sandbox's, and fails with ELOOP at a link on the way. So with ENOENT there was none before the gap.
func (v *view) openAt(path string, flags int) (int, error) {
	return unix.Openat2(v.root, path, &unix.OpenHow{Flags: uint64(flags) | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT | unix.RESOLVE_NO_SYMLINKS})
}

// maxLinks is the kernel's limit for one name.
const maxLinks = 40

// A walk takes a name one step at a time.
type walk struct {
	*view
	call      *call
	keepsLink bool
	links     int
	aliases   []string
}

// leap resolves rest, from a folder that has no link in its path. It takes as many steps at once as have no link, which is all of most names.
func (w *walk) leap(folder, rest string) (file, error) {
	rest = strings.TrimLeft(rest, "/")
	if before, after, goesUp := strings.Cut(rest, "/../"); goesUp && !pathname.HasDotDot(before) {
		f, err := w.open(pathname.Child(folder, before)+"/.", false) // to leave a folder takes the right to search it
		if f.close(); err == nil {
			return w.leap(path.Dir(f.path), after)
		}
	} else if !pathname.HasDotDot(rest) {
		f, err := w.open(pathname.Child(folder, rest), true)
		if f.kind() == unix.S_IFLNK && !w.keepsLink {
			return w.through(f, "")
		}
		isLastMissing := errors.Is(err, unix.ENOENT) && !strings.HasSuffix(rest, "/") && !strings.HasSuffix(rest, "/.") && rest != "."
		if err == nil || isLastMissing {
			return f, err
		}
	}
	return w.from(folder, rest)
}

// from resolves rest as leap does, but one step at a time, up to the next link.
func (w *walk) from(folder, rest string) (file, error) {
	step, after, goesOn := strings.Cut(strings.TrimLeft(rest, "/"), "/")
	if step == "." || step == ".." {
		f, err := w.open(pathname.Child(folder, "."), true) // either takes the right to search the folder
		f.close()
		if err != nil {
			return missingFile(""), err
		}
		return w.leap(pathname.Clean(folder+"/"+step), after)
	}
	f, err := w.open(pathname.Child(folder, step), true)
	isFollowed := f.kind() == unix.S_IFLNK && (goesOn || !w.keepsLink)
	switch {
	case err != nil && goesOn:
		return missingFile(""), err
	case err != nil || !goesOn && !isFollowed:
		return f, err
	case isFollowed && goesOn:
		return w.through(f, "/"+after)
	case isFollowed:
		return w.through(f, "")
	}
	f.close()
	if f.kind() != unix.S_IFDIR {
		return missingFile(""), unix.ENOTDIR
	}
	return w.from(f.path, after)
}

// through follows a link, which it closes, and then what comes after it in the name.
func (w *walk) through(link file, after string) (file, error) {
	target, err := w.readLink(w.call, link)
	link.close()
	folder := pathname.Parent(link.path)
	w.links++
	switch {
	case err != nil:
		return missingFile(""), err
	case w.links > maxLinks:
		return missingFile(""), unix.ELOOP
	case after == "" && w.isOwnDescriptor(w.call, folder):
		return w.reopened(w.call, path.Base(link.path))
	case strings.HasPrefix(target, "/"):
		folder = "/"
	}
	if !pathname.HasDotDot(after) {
		w.aliases = append(w.aliases, pathname.Clean(link.path+after))
	}
	return w.leap(folder, target+after)
}

// readLink reads a link as the caller would. The other links of /proc are taken for their text,
// so they lead nowhere that a link of the caller's own could not.
func (v *view) readLink(c *call, link file) (string, error) {
	if link.path != "/proc/self" && link.path != "/proc/thread-self" {
		return readLinkAt(link.fd, "")
	}
	process, thread, err := v.numbers(c)
	if link.path == "/proc/self" {
		return process, err
	}
	return process + "/task/" + thread, err
}

// isOwnDescriptor reports whether folder lists the caller's descriptors.
func (v *view) isOwnDescriptor(c *call, folder string) bool {
	return strings.HasSuffix(folder, "/fd") && v.isOwnProcess(c, folder)
}

// isOwnProcess reports whether a path lies in the caller's folder in /proc.
func (v *view) isOwnProcess(c *call, path string) bool {
	if !isInProc(path) {
		return false
	}
	process, _, err := v.numbers(c)
	return err == nil && pathname.Within(path, "/proc/"+process)
}

// reopened returns the file behind /proc/self/fd/N, by its name where it has one in the sandbox.
func (v *view) reopened(c *call, digits string) (file, error) {
	number, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return missingFile(""), unix.ENOENT
	}
	f, err := heldFile(c, int32(number))
	if errors.Is(err, unix.EBADF) {
		return f, unix.ENOENT
	} else if err == nil {
		v.name(&f)
	}
	return f, err
}

// heldFile returns the file behind one of the caller's descriptors.
func heldFile(c *call, number int32) (file, error) {
	fd, err := unix.Open(c.descriptor(number), unix.O_PATH|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ENOENT) {
		err = unix.EBADF
	}
	if err != nil {
		return missingFile(""), err
	}
	f := file{fd: fd, held: number}
	if f.path, err = ownLink(fd); err == nil {
		err = unix.Fstat(fd, &f.stat)
	}
	if err != nil {
		f.close()
	}
	return f, err
}

// name swaps a file that was found by a descriptor for the one at its path, if they are the same.
func (v *view) name(f *file) {
	if f.held == none || !strings.HasPrefix(f.path, "/") {
		return
	}
	named, err := v.open(f.path, true)
	if err == nil && identityOf(&named.stat) == identityOf(&f.stat) {
		*f, named = named, *f
	}
	named.close()
}

// An entry is a name in a folder, which a call would add or remove.
type entry struct {
	path string
	// isFolder is set if the name ended in a slash.
	isFolder bool
	// isAstray is set, in place of path, if a gated folder on the way is missing. The kernel must not
	// answer for that: another thread may have made the folder by then, and the change would be refused.
	isAstray bool
}

// findEntry resolves all of a name but its last step. It is false for a call that the kernel
// will answer by itself: one that fails on the way, or that is about no entry of a gated folder.
func (v *view) findEntry(c *call, n name) (entry, bool) {
	text, err := c.text(n.address)
	if err != nil {
		return entry{}, false
	}
	return v.entryOf(c, n.folder, text)
}

func (v *view) entryOf(c *call, start int32, text string) (entry, bool) {
	trimmed := strings.TrimRight(text, "/")
	last := trimmed[strings.LastIndexByte(trimmed, '/')+1:]
	whole, err := c.absolute(start, trimmed)
	if err != nil || last == "" || last == "." || last == ".." {
		return entry{}, false
	}
	folder := pathname.Parent(whole)
	if last != trimmed { // or else the kernel has named the folder, without links
		f, err := v.lookUp(c, strings.TrimSuffix(whole, last), false)
		f.close()
		if err != nil {
			return entry{isAstray: errors.Is(err, unix.ENOENT) && v.isGated(cmp.Or(f.path, pathname.Clean(whole)))}, false
		}
		folder = f.path
	}
	return entry{path: pathname.Child(folder, last), isFolder: trimmed != text}, v.isGatedFolder(folder)
}
