package kernel

import (
	"cmp"
	"strings"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/registry"
)

// Point returns the enforcement point "kernel", which holds kernel:introspect.
// A host that registers it must start each skill with [Supervisor.StartSkill],
// and answer the skill's questions about tasks only through that task.
func Point() registry.Point {
	return registry.Point{
		Name:     pointName,
		Boundary: registry.Syscall,
		Holds:    []string{kinds.Introspect},
		Basis:    registry.Shipped,
	}
}

// StartSkill spawns a task for one run of a loaded skill. The task gets
// PrivilegeIntrospect if the grant allows kernel:introspect, and nothing else,
// whatever Config.Services says of its name. Call [Task.Exit] when the run ends.
//
// The task is named after the grant's skills, joined by "+" and cut to 255
// bytes, or "(no skill)". A nil grant, as from a refused load, is ErrInvalid.
func (s *Supervisor) StartSkill(grant *enforce.Grant) (*Task, error) {
	if grant == nil {
		return nil, ErrInvalid.because("the grant is nil: start only a skill that has loaded")
	}
	var privileges Privilege
	if grant.Allows(kinds.Introspect, "") {
		privileges = PrivilegeIntrospect
	}
	return s.spawn(taskName(grant), privileges)
}

func taskName(grant *enforce.Grant) string {
	var names []string
	for _, skill := range grant.Skills() {
		names = append(names, skill.Name)
	}
	name := strings.Join(names, "+")
	if len(name) > maxName {
		name = strings.ToValidUTF8(name[:maxName], "")
	}
	return cmp.Or(name, "(no skill)")
}
