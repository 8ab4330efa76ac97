package plan

import (
	"fmt"

	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/point/sandbox/shim"
	"github.com/skillhold/skillhold/internal/read/header"
)

// StandIn plans the host's own binary in the place of a skill, for a probe. It has
// the paths of spec, and the declared variables with the values that lookup gives.
func (p *Planner) StandIn(spec sandbox.Spec, declared []string, lookup func(string) (string, bool)) (*Plan, error) {
	// The binary needs its libraries, whatever the profile forbids to skills.
	b := builder{planner: p, dir: "/", view: view{paths: spec.Paths}}
	b.include(p.system)
	h, err := header.Read(shim.Self)
	if err == nil {
		err = b.addInterpreter(h)
	}
	if err != nil {
		return nil, fmt.Errorf("the host's own binary: %w", err)
	}
	spec.TempRoot = p.TempRoot()
	spec.Dir, spec.Paths, spec.Links = b.dir, b.paths, b.links
	return &Plan{Spec: spec, planner: p, variables: variables{declared: declared, lookup: lookup}}, nil
}
