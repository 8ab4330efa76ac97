//go:build linux && (amd64 || arm64)

package sandbox

import (
	"errors"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/base/pathname"
)

// This file opens files for the caller, and hands it the descriptors.

const (
	temporary = unix.O_TMPFILE &^ unix.O_DIRECTORY
	exclusive = unix.O_CREAT | unix.O_EXCL
	// changing are the flags with which an open can change a file.
	changing = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC
	// reading are the flags of an ordinary read.
	reading = unix.O_CLOEXEC | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_NOCTTY
)

func (s *supervisor) openDuties() []duty {
	opensFile := condition{2, unix.O_PATH, []uint32{0}, true}
	if !s.hides {
		return []duty{{on(unix.SYS_OPENAT, opensFile, hasAnyOf(2, changing)), s.openFile}}
	}
	return []duty{
		{on(unix.SYS_OPENAT, opensFile), s.openFile},
		{on(unix.SYS_EXECVE), func(c *call, a arguments) reply { return s.execute(c, name{folder: unix.AT_FDCWD, address: a[0]}) }},
		{on(unix.SYS_EXECVEAT), func(c *call, a arguments) reply { return s.execute(c, a.name(0).withFlags(a[4])) }},
	}
}

// An opening is one call of open.
type opening struct {
	*call
	flags int
	mode  uint32
}

// onlyReads reports whether the kernel could go through with it on a file that may not be changed.
func (o opening) onlyReads() bool {
	return o.flags&(unix.O_ACCMODE|unix.O_TRUNC|temporary) == unix.O_RDONLY && o.flags&exclusive != exclusive
}

// give hands the caller a copy of fd.
func (o opening) give(fd int) (r reply, err error) {
	number, err := o.inject(fd, uint32(o.flags)&unix.O_CLOEXEC)
	return reply{value: int64(number)}, err
}

// giveAway is give for a descriptor that has just been opened, or has failed to be.
func (o opening) giveAway(fd int, err error) reply {
	if err != nil {
		return replyOf(err)
	}
	defer unix.Close(fd)
	r, err := o.give(fd)
	if err != nil {
		return replyOf(err)
	}
	return r
}

func (s *supervisor) openFile(c *call, a arguments) reply {
	o := opening{c, int(uint32(a[2])), uint32(a[3]) & 0o1777}
	n := a.name(0)
	n.keepsLink = o.flags&unix.O_NOFOLLOW != 0 || o.flags&exclusive == exclusive
	if r, isDone := s.openNew(o, n); isDone {
		return r
	}
	// Asking lets the finished drafts land, so it comes before the name is resolved.
	hasDrafts := s.hides && o.onlyReads() && s.gate.HoldsAny()
	if s.hides && !hasDrafts && o.flags&^reading == 0 {
		if r, isDone := s.openPlain(o, n); isDone {
			return r
		}
	}
	f, err := s.find(c, n)
	defer f.close()
	isMissing := errors.Is(err, unix.ENOENT)
	switch reads := o.onlyReads(); {
	case o.flags&unix.O_CREAT != 0 && o.flags&unix.O_DIRECTORY != 0:
		return reply{errno: unix.EINVAL}
	case o.flags&unix.O_CREAT != 0 && (f.path == "" || f.kind() == unix.S_IFDIR) && s.endsInSlash(c, n):
		return reply{errno: unix.EISDIR}
	case reads && s.hides && (!isMissing || o.flags&unix.O_CREAT == 0):
		var r reply
		if hasDrafts && f.held == none && s.isGated(f.path) && (err == nil || isMissing) {
			r = s.openDraftOrFile(o, f)
		} else {
			r = s.openToRead(o, f, err)
		}
		r.explained = r.explained || (r.errno == 0 || r.errno == unix.ENOENT) && s.isShown(f.path) || r.errno == 0 && s.isInPrivateFolder(f.path)
		return r
	case reads && !isMissing:
		return goOn
	case s.isForGate(f, err):
		return s.openToChange(o, f)
	case reads && s.hides:
		return s.createToRead(o, f.path)
	}
	return goOn
}

// openNew spares an unpacker the search for a name that must be missing. The gate follows no link, and says if it meets one.
func (s *supervisor) openNew(o opening, n name) (r reply, isDone bool) {
	if o.flags&(exclusive|unix.O_DIRECTORY) != exclusive {
		return r, false
	}
	text, _ := o.text(n.address) // the long way has the right error
	whole, err := o.absolute(n.folder, strings.TrimPrefix(text, "./"))
	if err != nil || whole != pathname.Clean(whole) || strings.HasPrefix(text, ".//") || !s.isGatedFolder(pathname.Parent(whole)) {
		return r, false
	}
	r = s.openToChange(o, missingFile(whole))
	return r, r.errno != unix.ELOOP
}

func (s *supervisor) endsInSlash(c *call, n name) bool {
	e, _ := s.findEntry(c, n)
	return e.isFolder
}

func (s *supervisor) openToChange(o opening, f file) reply {
	if f.held != none {
		return s.reopenToChange(o, f)
	}
	var umask uint32
	if o.flags&(unix.O_CREAT|temporary) != 0 {
		var err error
		if umask, err = o.umask(); err != nil {
			return replyOf(err)
		}
	}
	var given reply
	r := s.change(o.call, actionOfOpen(uint32(o.flags)), f.path, func() error {
		return s.gate.Inject(f.path, o.flags, o.mode, umask, func(fd int) (err error) {
			given, err = o.give(fd)
			return err
		})
	})
	if r.errno == unix.ESPIPE && f.kind() == unix.S_IFIFO {
		return o.openPipe(f)
	}
	r.value = given.value
	return r
}

// reopenToChange is for a file that has no name in the tree: one that was removed, or held back.
// The caller gets it again only if it can write to it already.
func (s *supervisor) reopenToChange(o opening, f file) reply {
	flags, err := o.flagsOf(f)
	if access := flags & unix.O_ACCMODE; err != nil || access != unix.O_RDWR && (access != unix.O_WRONLY || o.flags&unix.O_ACCMODE != access) {
		return reply{errno: unix.EACCES}
	}
	return o.giveAway(reopen(f.fd, o.flags))
}
