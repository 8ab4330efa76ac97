package diff

import (
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/manifest"
	"github.com/skillhold/skillhold/selector"
)

// claim is a declaration and what it reaches. Without resources it is
// unresolvable: it might mean anything, and covers only its own spelling.
type claim struct {
	manifest.Declaration
	resources []selector.Resource
	spell     func(selector.Resource) string
}

type claims []claim

// coverage is all that some claims reach.
type coverage struct {
	sets map[string]*selector.Set
	// everything has the kinds that are claimed whole.
	everything map[string]bool
	unresolved map[string]bool
}

func (all claims) coverage() coverage {
	c := coverage{sets: map[string]*selector.Set{}, everything: map[string]bool{}, unresolved: map[string]bool{}}
	resources := map[string][]selector.Resource{}
	for _, claim := range all {
		counted := []string{claim.Kind}
		if claim.Kind == kinds.Write {
			counted = append(counted, kinds.Read)
		}
		for _, kind := range counted {
			resources[kind] = append(resources[kind], claim.resources...)
			if len(claim.resources) == 0 {
				c.unresolved[manifest.Declaration{Kind: kind, Selector: claim.Selector}.String()] = true
			} else if claim.resources[0].Form() == selector.Any {
				c.everything[kind] = true
			}
		}
	}
	for kind, resources := range resources {
		c.sets[kind] = selector.NewSet(resources...)
	}
	return c
}

// beyond returns what these claims reach, and the others do not.
func (all claims) beyond(others claims) []Capability {
	covered := others.coverage()
	var beyond []Capability
	for _, claim := range all {
		c := Capability{Capability: claim.String(), Resolved: len(claim.resources) > 0}
		isBeyond := !c.Resolved && !covered.everything[claim.Kind] && !covered.unresolved[c.Capability]
		for _, resource := range claim.resources {
			if !covered.sets[claim.Kind].Covers(resource) {
				isBeyond = true
				c.Resources = append(c.Resources, claim.spell(resource))
			}
		}
		if isBeyond {
			beyond = append(beyond, c)
		}
	}
	return beyond
}
