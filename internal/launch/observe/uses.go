package observe

import (
	"os"
	"path"
	"strings"

	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/sandbox"
)

// permit notes a use, and takes back the denials that were only steps on the way to it.
func (o *Observer) permit(a sandbox.Attempt) {
	switch a.Action {
	case sandbox.Connect:
		// The process waited for a server of its own to come up.
		o.retract(key{kinds.Connect, a.Target})
		o.forSkill.retract(a.Target)
		return
	case sandbox.Run:
		// The search went past another program of that name.
		o.retract(key{kinds.Exec, a.Spelled})
		o.forSkill.retract(a.Spelled)
	}
	if o.cfg.Uses {
		o.makers.see(a)
	}
	switch {
	case !o.cfg.Uses:
	case a.Temporary:
		o.use(need{key: temporaryPrograms})
	case a.Action == sandbox.Run, a.Action == sandbox.Look && o.findsAnotherProgram(a):
		o.use(need{key: key{kinds.Exec, o.programOf(a)}})
	case !o.isUsed(kindOf(a.Action), a.Target) && !o.habits.explain(a):
		o.usePath(a)
	}
}

// findsAnotherProgram reports a look such as "command -v git". A runtime also looks at its own file.
func (o *Observer) findsAnotherProgram(a sandbox.Attempt) bool {
	return o.isOnPath(a.Named) && isSameFile(o.find(a.Spelled), a.Target) && !isSameFile(a.Named, procLink(a, "exe"))
}

// programOf gives the bare name where that finds the same file. Otherwise it keeps
// the caller's links, by which a virtualenv's Python finds its packages.
func (o *Observer) programOf(a sandbox.Attempt) string {
	switch {
	case o.isOnPath(a.Named) && isSameFile(o.find(a.Spelled), a.Target):
		return a.Spelled
	case isSameFile(path.Clean(a.Named), a.Target):
		return path.Clean(a.Named)
	}
	return a.Target
}

// usePath notes what a grant would have to name. The host has none of the
// process's changes, so what the process made itself needs no grant of its own.
func (o *Observer) usePath(a sandbox.Attempt) {
	n := need{key: key{kindOf(a.Action), a.Target}, path: a.Target}
	info, err := os.Lstat(a.Target)
	exists := err == nil
	n.isFolder = exists && info.IsDir()
	switch {
	case !exists && (!a.Action.Writes() || !pathname.IsFolder(path.Dir(a.Target)) || a.Action == sandbox.Alter):
		return
	case a.Action == sandbox.MakeFolder && !exists && !o.makers.needsToMake(a):
		n.isFolder = true
	case a.Action.Writes():
		n = o.needOfWrite(a.Action, n, exists)
	case n.isFolder && a.Action != sandbox.List:
		o.passed(a.Target)
		return
	case !strings.Contains(a.Named, "/..") && !n.isFolder && path.Clean(a.Named) != a.Target:
		n.argument = path.Clean(a.Named) // a grant by this name shows its links too
	}
	if repository, ok := repositoryOf(n.argument); ok {
		n.argument, n.isFolder = repository, true
	}
	for !isSpellable(n.argument) {
		n.argument, n.isFolder = path.Dir(n.argument), true
	}
	o.use(n)
}

// passed notes a folder that was only looked at.
func (o *Observer) passed(folder string) {
	if o.looked == nil {
		o.looked = map[string]bool{}
	}
	if len(o.looked) < MaxKept {
		o.looked[folder] = true
	}
}

func (o *Observer) isUsed(kind, name string) bool {
	for ; name != ""; name = pathname.Parent(name) {
		if o.used.has(key{kind, name}) || o.used.has(key{kinds.Write, name}) {
			return true
		}
	}
	return false
}

func (o *Observer) use(n need) {
	if o.cfg.Uses {
		o.used.add(n, func(folder key) bool {
			return Foldable(folder.argument, o.cfg.Home) && !o.cfg.Host.Forbids(folder.kind, folder.argument)
		})
	}
}

func (o *Observer) uses() (uses []Use) {
	for _, n := range o.used.settle() {
		if n.isFolder && pathname.LooksLikeFile(n.argument) && !pathname.IsFolder(n.argument) {
			n.argument += "/"
		}
		uses = append(uses, Use{n.kind, n.argument})
	}
	for folder := range o.looked {
		uses = append(uses, Use{Argument: folder})
	}
	return uses
}
