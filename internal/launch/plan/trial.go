package plan

import (
	"os"
	"path"
	"slices"

	"github.com/skillhold/skillhold/internal/point/sandbox"
)

// A Trial is a run that may read some folders and start any program, beyond its
// grant, and none of whose writes reach the host.
type Trial struct {
	// Folders have no links.
	Folders []string

	forbidden []string
}

// Target returns start, with what a trial is given. What the profile forbids or hides stays out.
func (t *Trial) Target(start Target) Target {
	return func(b *builder) (string, []string, error) {
		t.Folders = slices.DeleteFunc(t.Folders, func(folder string) bool { return forbidsAllOf(b.forbids, folder) })
		for _, folder := range t.Folders {
			t.findForbidden(b.forbids, folder)
			// They become writable only in Apply, so that nothing is set up to guard the host's files.
			b.include(view{paths: []sandbox.Path{{Path: folder, Access: sandbox.Read}}})
			b.theirs = append(b.theirs, folder)
		}
		if !b.runsAll {
			b.includeShared(b.planner.anyProgram().view)
			b.runsAll = true
		}
		return start(b)
	}
}

func (t *Trial) findForbidden(forbids overlapTest, name string) {
	if !forbids(name) {
		return
	}
	entries, err := os.ReadDir(name)
	if err != nil || forbidsAllOf(forbids, name) {
		t.forbidden = append(t.forbidden, name)
		return
	}
	for _, entry := range entries {
		if entry.Type() != os.ModeSymlink {
			t.findForbidden(forbids, path.Join(name, entry.Name()))
		}
	}
}

// Apply makes a trial of the plan that was made with [Trial.Target].
func (t *Trial) Apply(p *Plan) {
	p.Spec.Discards = true
	// Whatever changes on the host meanwhile is the user's doing, and must not be set aside.
	p.watch.Close()
	p.watch = nil
	p.Spec.Hidden = append(p.Spec.Hidden, t.forbidden...)
	for i := range p.Spec.Paths {
		if slices.Contains(t.Folders, p.Spec.Paths[i].Path) {
			p.Spec.Paths[i].Access |= sandbox.Write
		}
	}
}
