//go:build linux && (amd64 || arm64)

package sandbox

import (
	"errors"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/sandbox/shim"
	"github.com/skillhold/skillhold/internal/read/header"
)

// This file foretells what the sandbox will make of an attempt. It informs a report, and decides nothing.

// judge reports an attempt on an absolute name, unless it concerns only the sandbox's own files or a missing one.
func (v *view) judge(a Attempt, name string, keepsLink bool, report func(Attempt)) {
	if a.Action == Look && v.isLibrary(name) {
		return
	}
	if v.enter(uint32(a.Thread)) != nil {
		return
	}
	for range header.MaxInterpreters {
		end, ok := v.follow(name, keepsLink)
		if !ok {
			return
		}
		a.Target, a.Spelled, a.Standing = end.path, path.Base(name), v.standing(a.Action, end)
		a.Named, a.Temporary = name, a.Action == Run && end.gap == "" && v.isTemporary(end.path)
		if v.discards && a.Standing == 0 && v.rightsOn(end.path)&Write != 0 && (a.Action == Look || a.Action == MakeFolder && end.gap == "") {
			a.Action, a.Standing = Look, Permitted // a later run must find the same
		}
		if v.discards && a.Standing == 0 && a.Action == Look && end.gap == "" && strings.HasSuffix(path.Dir(name), "bin") && v.rightsOn(end.path) != 0 {
			a.Standing = Permitted // and a program that is only looked for
		}
		if a.Standing == MissingInHome {
			a.Target = strings.TrimPrefix(a.Target, v.home)
		}
		if a.Standing != 0 {
			report(a)
		}
		if a.Action != Run || a.Standing != Permitted {
			return
		}
		// The kernel opens a script's interpreter without another call.
		if name = v.interpreterOf(end.path); !path.IsAbs(name) {
			return
		}
	}
}

// isLibrary is a short cut for the looks of a runtime, which are half of its calls. Where one
// of them meets a link that leads out of the sandbox, only the attempt to open it is reported.
func (v *view) isLibrary(name string) bool {
	const libraries = "/usr/lib"
	return v.rights[libraries] != 0 && pathname.Within(name, libraries) && !pathname.HasDotDot(name)
}

// interpreterOf reads through a descriptor, so that a link made meanwhile leads to no file of the host's.
func (v *view) interpreterOf(program string) string {
	fd, err := shim.OpenPath(v.root, "."+program, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return ""
	}
	if h, err := header.Read(shim.ByDescriptor(fd)); err == nil && !h.Binary {
		return h.Interpreter
	}
	return ""
}

// An end is where a name leads in the sandbox.
type end struct {
	path string
	gap  string // empty if it is there, the path if only its last name is missing, and otherwise a folder that is
}

var errMovesWithCaller = errors.New("the path means something else to each process")

func (v *view) follow(name string, keepsLink bool) (e end, ok bool) {
	if isInProc(name) {
		return e, false
	}
	// One call settles a name that has no link in it, and a second whether only its last step is missing.
	f, err := v.open(name, keepsLink)
	if f.close(); err == nil {
		return end{path: f.path}, true
	} else if errors.Is(err, unix.ENOENT) && !pathname.HasDotDot(name) {
		e = end{path: f.path, gap: pathname.Parent(f.path)}
		if folder, err := v.openAt(e.gap, unix.O_PATH); err == nil {
			_ = unix.Close(folder)
			e.gap = e.path
		}
		return e, true
	}
	folder, last := name, ""
	if keepsLink {
		folder, last = path.Split(name)
	}
	read := func(entry string) (string, error) {
		if isInProc(entry) {
			return "", errMovesWithCaller
		}
		target, err := readLinkAt(v.root, entry[1:])
		if err == nil || errors.Is(err, unix.EINVAL) {
			return target, nil
		}
		if e.gap == "" {
			e.gap = entry
		}
		return "", pathname.ErrAbsent
	}
	e.path, _, err = pathname.Walk(folder, read)
	if err == nil && last != "" {
		e.path = path.Join(e.path, last)
		if e.gap == "" && e.path != "/" {
			_, _ = read(e.path)
		}
	}
	return e, err == nil
}

// standing returns zero where there is nothing to report.
func (v *view) standing(action Action, e end) Standing {
	rights, exists := v.rightsOn(e.path), e.gap == ""
	makes := action == Create || action == MakeFolder || action == Add
	_, covered := nearest(v.covers, e.path)
	switch {
	case exists && (action == MakeFolder || action == Add && v.isFolder(e.path)):
		return 0 // it fails for that, and the caller goes on inside it
	case covered && action != Look:
		return Covered
	case rights == 0 && v.isPrivate(e.path):
		return v.privateStanding(action, e, makes)
	case rights == 0 && exists && (action == Look || action == Open && v.tier == Namespaces && v.isFolder(e.path)):
		// Such a folder only leads to a path, and opening it succeeds.
		return 0
	case rights == 0 && action == Look && v.tier == Landlock:
		return 0
	case rights == 0:
		return Outside
	case action == Look || action == Connect || !exists && (!makes || e.gap != e.path):
		return 0
	case action == Run && rights&Exec == 0 && !v.runs(e.path):
		return Outside
	case action == Add || action == Remove || !exists:
		rights = v.rightsOn(path.Dir(e.path))
	}
	if action.Writes() && rights&(Write|shim.Device) == 0 {
		return Outside
	}
	return Permitted
}

// isPrivate leaves out the folders in a scratch folder that stand for the host's, which are read-only.
func (v *view) isPrivate(name string) bool {
	if pathname.Within(name, v.private) || pathname.Within(name, v.home) {
		return true
	}
	for _, folder := range v.scratch {
		if below, ok := strings.CutPrefix(name+"/", folder+"/"); ok {
			first, _, _ := strings.Cut(below, "/")
			return !v.isReadOnly(path.Join(folder, first))
		}
	}
	return false
}

func (v *view) runs(name string) bool {
	return slices.ContainsFunc(v.runsIn, func(folder string) bool { return pathname.Within(name, folder) })
}

func (v *view) isTemporary(name string) bool {
	return (pathname.Within(name, Temp) || pathname.Within(name, v.private) || pathname.Within(name, v.home)) && v.rightsOn(name) == 0 && v.isPrivate(name)
}

func (v *view) privateStanding(action Action, e end, makes bool) Standing {
	switch {
	case e.gap == "" && action == Run && !v.runs(e.path):
		return Covered
	case e.gap == "" && action == Run && (v.discards || v.isTemporary(e.path)):
		return Permitted
	case e.gap == "" || makes && e.gap == e.path:
		return 0
	case pathname.Within(e.path, v.home):
		return MissingInHome
	case pathname.Within(e.path, v.private):
		return 0
	}
	return MissingInScratch
}

func (v *view) isFolder(name string) bool {
	var stat unix.Stat_t
	return unix.Fstatat(v.root, "."+name, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR
}

func (v *view) isReadOnly(name string) bool {
	fd, err := shim.OpenPath(v.root, name[1:], 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	var mount unix.Statfs_t
	return unix.Fstatfs(fd, &mount) == nil && mount.Flags&unix.ST_RDONLY != 0
}
