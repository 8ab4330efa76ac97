//go:build linux && (amd64 || arm64)

package sandbox

import (
	"errors"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/sandbox/shim"
)

// This file opens files for reading, where some are hidden.

// openPlain answers most reads in one step: those of a name that has no link, and that the gate has nothing to say about.
// It opens before it knows the type. So it is only for the namespaces tier, whose mounts show no more than may be read, and no device outside /dev.
func (s *supervisor) openPlain(o opening, n name) (r reply, isDone bool) {
	whole, err := o.wholeName(n)
	if err != nil || s.tier != Namespaces || pathname.HasDotDot(whole) || s.enter(o.pid) != nil {
		return r, false
	}
	name := pathname.Clean(whole)
	isShown := s.isShown(name)
	if isInProc(name) || pathname.Within(name, "/dev") || isShown && !s.gate.IsPlain(name) {
		return r, false
	}
	fd, err := s.openAt(whole, o.flags|unix.O_NONBLOCK|unix.O_NOCTTY)
	if errors.Is(err, unix.ENOENT) {
		return reply{errno: unix.ENOENT, explained: isShown}, true
	} else if err != nil {
		return r, false
	}
	var stat unix.Stat_t
	if _, err = unix.FcntlInt(uintptr(fd), unix.F_SETFL, o.flags); err != nil || unix.Fstat(fd, &stat) != nil {
		_ = unix.Close(fd)
		return r, false
	}
	if stat.Mode&unix.S_IFMT == unix.S_IFIFO {
		r = o.awaitWriter(fd, true)
	} else {
		r = o.giveAway(fd, nil)
	}
	r.explained = isShown || s.isInPrivateFolder(name)
	return r, true
}

// openDraftOrFile looks for the file again, since a draft may have taken its place after f was found.
func (s *supervisor) openDraftOrFile(o opening, f file) reply {
	if draft, ok := s.gate.Draft(f.path); ok {
		fd, err := unix.Open(draft, o.flags&^unix.O_CREAT|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if !errors.Is(err, unix.ENOENT) {
			return s.giveStandIn(o, f, fd, err)
		}
	}
	now, err := s.open(f.path, true)
	defer now.close()
	now.aliases = f.aliases
	return s.openToRead(o, now, err)
}

// openToRead takes the error with which f was found.
func (s *supervisor) openToRead(o opening, f file, err error) reply {
	if err == nil {
		err = s.checkReadable(o, f)
	}
	if err != nil {
		return s.openMadeUp(o, f, err)
	}
	switch text, err := s.judgeRead(f); {
	case err != nil:
		return s.result(o.call, actionOfOpen(uint32(o.flags)), f.path, err)
	case text != nil:
		fd, err := copyOf(f, text)
		return s.giveStandIn(o, f, fd, err)
	case f.kind() == unix.S_IFDIR:
		return s.giveFolder(o, f)
	case f.kind() == unix.S_IFIFO:
		return o.openPipe(f)
	case f.path == "/dev/tty":
		return o.giveAway(s.openTerminal(o))
	}
	return o.giveAway(reopen(f.fd, o.flags))
}

// openMadeUp gives one of the made-up files where the host's cannot be read, and otherwise the error.
func (s *supervisor) openMadeUp(o opening, f file, err error) reply {
	i := slices.IndexFunc(s.madeUp, func(own shim.OwnFile) bool { return own.Path == f.path || slices.Contains(f.aliases, own.Path) })
	if i < 0 || !errors.Is(err, unix.EACCES) && !errors.Is(err, unix.ENOENT) {
		return replyOf(err)
	}
	own := s.madeUp[i]
	if _, err := s.gate.Reading(none, own.Path, false); err != nil {
		return s.result(o.call, Open, own.Path, err)
	}
	fd, err := copyOf(f, []byte(own.Content))
	r := s.giveStandIn(o, f, fd, err)
	r.explained = true
	return r
}

// isShown reports whether a path is one of the host's that the sandbox has.
func (s *supervisor) isShown(path string) bool {
	return !s.isInPrivateFolder(path) && s.rightsOn(path) != 0
}

// judgeRead asks the gate about a file, by each name that has led to it.
func (s *supervisor) judgeRead(f file) (text []byte, err error) {
	if f.held != none {
		return nil, nil
	}
	for _, path := range append(f.aliases, f.path) {
		if !s.isShown(path) {
			continue
		}
		shown, err := s.gate.Reading(f.fd, path, f.kind() == unix.S_IFDIR)
		if err != nil {
			return nil, err
		} else if shown != nil && (text == nil || len(shown) < len(text)) {
			text = shown
		}
	}
	return text, nil
}

// createToRead makes a file of the sandbox's own for a caller that asks only to read it, as flock(1) does.
func (s *supervisor) createToRead(o opening, name string) reply {
	umask, err := o.umask()
	switch {
	case err != nil:
		return replyOf(err)
	case name == "":
		return reply{errno: unix.ENOENT}
	case s.tier != Namespaces && !s.isInPrivateFolder(name): // there, a read-only mount says so
		return reply{errno: unix.EACCES}
	case !o.waiting():
		return reply{errno: unix.ESRCH}
	}
	folder, err := shim.OpenPath(s.root, "."+path.Dir(name), unix.O_DIRECTORY)
	if err != nil {
		return replyOf(err)
	}
	defer unix.Close(folder)
	// A file that has come meanwhile has not been judged.
	return o.giveAway(unix.Openat(folder, path.Base(name), o.flags|unix.O_EXCL|unix.O_CLOEXEC, o.mode&^umask))
}

// execute refuses a program that is hidden. The kernel opens it again, so this stops no caller that swaps its path.
func (s *supervisor) execute(c *call, n name) reply {
	f, err := s.find(c, n)
	defer f.close()
	if err != nil {
		return goOn
	}
	if _, err := s.judgeRead(f); err != nil {
		return s.result(c, Run, f.path, err)
	}
	return goOn
}

// copyOf returns a file in memory that passes for f, but has another text.
func copyOf(f file, text []byte) (int, error) {
	fd, err := unix.MemfdCreate("redacted", unix.MFD_CLOEXEC)
	if err != nil {
		return 0, err
	}
	defer unix.Close(fd)
	if n, err := unix.Write(fd, text); err != nil || n < len(text) {
		return 0, unix.EIO
	}
	times := []unix.Timespec{f.stat.Atim, f.stat.Mtim}
	if err := errors.Join(unix.Fchmod(fd, f.stat.Mode&0o666|0o400), unix.UtimesNanoAt(fd, "", times, unix.AT_EMPTY_PATH)); err != nil {
		return 0, err
	}
	return reopen(fd, unix.O_RDONLY)
}
