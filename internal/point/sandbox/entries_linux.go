//go:build linux && (amd64 || arm64)

package sandbox

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/sandbox/shim"
)

// This file adds, moves and removes the entries of gated folders. What it does not
// take on goes to the kernel, which allows it elsewhere, or gives the right error.

func (s *supervisor) entryDuties() []duty {
	duties := []duty{
		{on(unix.SYS_MKDIRAT), s.mkdir},
		{on(unix.SYS_MKNODAT), s.mknod},
		{on(unix.SYS_SYMLINKAT), s.symlink},
		{on(unix.SYS_LINKAT), s.link},
		{on(unix.SYS_UNLINKAT), s.unlink},
		{on(unix.SYS_RENAMEAT), func(c *call, a arguments) reply { return s.rename(c, a, 0) }},
		{on(unix.SYS_RENAMEAT2), func(c *call, a arguments) reply { return s.rename(c, a, uint32(a[4])) }},
		{on(unix.SYS_TRUNCATE), s.truncate},
	}
	if s.tier != Namespaces {
		return duties
	}
	return append(duties,
		duty{on(unix.SYS_FACCESSAT, hasAnyOf(2, unix.W_OK)), func(c *call, a arguments) reply { return s.access(c, a, 0) }},
		duty{on(unix.SYS_FACCESSAT2, hasAnyOf(2, unix.W_OK)), func(c *call, a arguments) reply { return s.access(c, a, a[3]) }},
	)
}

// passOn answers a call about an entry that is not the gate's. It spares the
// watcher one of the private TMPDIR, where nothing is denied or stands for a file of the user's.
func (s *supervisor) passOn(e entry) reply {
	if e.isAstray {
		return reply{errno: unix.ENOENT}
	}
	return reply{goesOn: true, explained: pathname.Within(pathname.Parent(e.path), s.private+shim.TempDir)}
}

func (s *supervisor) mkdir(c *call, a arguments) reply {
	e, ok := s.findEntry(c, a.name(0))
	if !ok {
		return s.passOn(e)
	}
	umask, err := c.umask()
	if err != nil {
		return replyOf(err)
	}
	return s.change(c, MakeFolder, e.path, func() error { return s.gate.Mkdir(e.path, uint32(a[2])&0o1777, umask) })
}

func (s *supervisor) mknod(c *call, a arguments) reply {
	e, ok := s.findEntry(c, a.name(0))
	if !ok || e.isFolder {
		return s.passOn(e)
	}
	mode := uint32(uint16(a[2]))
	switch mode & unix.S_IFMT {
	case 0:
		mode |= unix.S_IFREG
	case unix.S_IFREG, unix.S_IFIFO, unix.S_IFSOCK:
	case unix.S_IFCHR, unix.S_IFBLK:
		return reply{errno: unix.EPERM}
	default:
		return goOn
	}
	umask, err := c.umask()
	if err != nil {
		return replyOf(err)
	}
	return s.change(c, Add, e.path, func() error { return s.gate.Mknod(e.path, mode, umask) })
}

func (s *supervisor) symlink(c *call, a arguments) reply {
	text, err := c.text(a[0])
	e, ok := s.findEntry(c, a.name(1))
	if err != nil || text == "" || !ok || e.isFolder {
		return s.passOn(e)
	}
	return s.change(c, Add, e.path, func() error { return s.gate.Symlink(text, e.path) })
}

func (s *supervisor) link(c *call, a arguments) reply {
	flags := uint32(a[4])
	to, ok := s.findEntry(c, a.name(2))
	if to.isFolder || flags&^(unix.AT_SYMLINK_FOLLOW|unix.AT_EMPTY_PATH) != 0 {
		return goOn
	} else if !ok {
		return s.acrossTheGate(c, a.name(0), a.name(2))
	}
	source := a.name(0).withFlags(a[4])
	source.keepsLink = flags&unix.AT_SYMLINK_FOLLOW == 0
	from, err := s.find(c, source)
	defer from.close()
	switch {
	case s.isForGate(from, err):
		return s.change(c, Add, to.path, func() error { return s.gate.Link(from.descriptorIfHeld(), from.path, to.path) })
	case err != nil:
		return replyOf(err)
	}
	return reply{errno: unix.EXDEV}
}

// isForGate also takes a name that is missing, which the gate may have held back.
func (s *supervisor) isForGate(f file, err error) bool {
	if s.gate == nil || err != nil && !errors.Is(err, unix.ENOENT) {
		return false
	}
	return s.isGated(f.path) || f.held != none && s.gate.Owns(f.fd)
}

func (s *supervisor) unlink(c *call, a arguments) reply {
	e, ok := s.findEntry(c, a.name(0))
	switch flags := uint32(a[2]); {
	case !ok || flags&^unix.AT_REMOVEDIR != 0:
		return s.passOn(e)
	case flags != 0:
		return s.change(c, Remove, e.path, func() error { return s.gate.Rmdir(e.path) })
	case e.isFolder:
		if err := s.checkFolder(c, e.path); err != nil {
			return replyOf(err)
		}
		return reply{errno: unix.EISDIR}
	}
	return s.change(c, Remove, e.path, func() error { return s.gate.Unlink(e.path) })
}

// checkFolder fails for an entry that a final slash does not suit.
func (s *supervisor) checkFolder(c *call, path string) error {
	f, err := s.lookUp(c, path, true)
	f.close()
	if err == nil && f.kind() != unix.S_IFDIR {
		return unix.ENOTDIR
	}
	return err
}

func (s *supervisor) rename(c *call, a arguments, flags uint32) reply {
	from, fromIsGated := s.findEntry(c, a.name(0))
	to, toIsGated := s.findEntry(c, a.name(2))
	switch {
	case !fromIsGated || !toIsGated:
		return s.acrossTheGate(c, a.name(0), a.name(2))
	case flags != 0 && flags != unix.RENAME_NOREPLACE && flags != unix.RENAME_EXCHANGE:
		return reply{errno: unix.EINVAL}
	}
	if from.isFolder || to.isFolder {
		if err := s.checkSlashes(c, from, to, flags); err != nil {
			return replyOf(err)
		}
	}
	return s.change(c, Remove, from.path, func() error { return s.gate.Rename(from.path, to.path, uint(flags)) })
}

// checkSlashes gives the kernel's errors, in its order, for a rename with a final slash in a name.
func (s *supervisor) checkSlashes(c *call, from, to entry, flags uint32) error {
	fromErr, toErr := s.checkFolder(c, from.path), s.checkFolder(c, to.path)
	switch {
	case from.path != to.path && (pathname.Within(from.path, to.path) || pathname.Within(to.path, from.path)):
		return nil // it fails for that first
	case fromErr != nil && !errors.Is(fromErr, unix.ENOTDIR):
		return fromErr
	case flags == unix.RENAME_NOREPLACE && !errors.Is(toErr, unix.ENOENT):
		return unix.EEXIST
	case flags != unix.RENAME_EXCHANGE:
		return fromErr
	case toErr != nil && (to.isFolder || errors.Is(toErr, unix.ENOENT)):
		return toErr
	case from.isFolder:
		return fromErr
	}
	return nil
}

// acrossTheGate answers a link or a rename that is not within the gated folders. Where just one
// end is, they are as two file systems, and programs copy.
func (s *supervisor) acrossTheGate(c *call, fromName, toName name) reply {
	from, fromIsGated := s.findEntry(c, fromName)
	to, toIsGated := s.findEntry(c, toName)
	if from.isAstray || to.isAstray {
		source, err := s.find(c, fromName.withFlags(unix.AT_SYMLINK_NOFOLLOW))
		if source.close(); err == nil || errors.Is(err, unix.ENOENT) { // any other error comes first
			return reply{errno: unix.ENOENT}
		}
	}
	if fromIsGated != toIsGated && from.path != "" && to.path != "" {
		return reply{errno: unix.EXDEV}
	}
	return goOn
}

func (s *supervisor) truncate(c *call, a arguments) reply {
	f, err := s.find(c, name{folder: unix.AT_FDCWD, address: a[0]})
	defer f.close()
	switch size := int64(a[1]); {
	case !s.isForGate(f, err) || size < 0:
		return goOn
	case s.maxSize > 0 && size > s.maxSize: // the host is under no such limit
		return reply{errno: unix.EFBIG}
	default:
		return s.change(c, Alter, f.path, func() error { return s.gate.Truncate(f.descriptorIfHeld(), f.path, size) })
	}
}

// access asks the host's file system whether a gated file can be written, since its mount in the sandbox is read-only.
func (s *supervisor) access(c *call, a arguments, flags uint64) reply {
	f, err := s.find(c, a.name(0).withFlags(flags))
	defer f.close()
	if err != nil || f.held != none || !s.isGated(f.path) {
		return goOn
	}
	fd, err := shim.OpenPath(unix.AT_FDCWD, f.path, unix.O_NOFOLLOW)
	if err != nil {
		return goOn
	}
	defer unix.Close(fd)
	return replyOf(unix.Faccessat2(fd, "", uint32(a[2]), unix.AT_EMPTY_PATH|unix.AT_EACCESS))
}
