package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/read/dialect"
	"github.com/skillhold/skillhold/manifest"
	"github.com/skillhold/skillhold/selector"
)

// claim is a declaration and what it reaches. Without resources it is
// unresolvable: it might mean anything, and covers only its own spelling.
type claim struct {
	manifest.Declaration
	resources []selector.Resource
	spell     func(selector.Resource) string
	// project is the project's folder, if the claim is a rule's pattern below it.
	project selector.Resource
}

type claims []claim

// coverage is all that some claims reach.
type coverage struct {
	sets map[string]*selector.Set
	// everything has the kinds that are claimed whole.
	everything map[string]bool
	unresolved map[string]bool
	// anywhere has each kind with a name that is claimed at every depth of the project.
	anywhere map[manifest.Declaration]bool
}

const inProject = "${" + dialect.ProjectDir + "}/"

// nameAtAnyDepth returns the name that a rule matches all over the project, if it does.
func (c claim) nameAtAnyDepth() (name string, found bool) {
	name, found = strings.CutPrefix(c.Pattern, inProject+"**/")
	return strings.TrimSuffix(name, "/"), found
}

// coversByPattern reports whether a claim in the project lies inside a rule's pattern,
// or is a pattern inside a claim of the whole project.
func (c coverage) coversByPattern(inner claim) bool {
	path, isInProject := strings.CutPrefix(cmp.Or(inner.Pattern, inner.Selector), inProject)
	if !isInProject || pathname.HasDotDot(path) {
		return false
	}
	return c.sets[inner.Kind].Covers(inner.project) || slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool {
		return c.anywhere[manifest.Declaration{Kind: inner.Kind, Selector: name}]
	})
}

func (all claims) coverage() coverage {
	c := coverage{sets: map[string]*selector.Set{}, everything: map[string]bool{}, unresolved: map[string]bool{}}
	c.anywhere = map[manifest.Declaration]bool{}
	resources := map[string][]selector.Resource{}
	for _, claim := range all {
		counted := []string{claim.Kind}
		if claim.Kind == kinds.Write {
			counted = append(counted, kinds.Read)
		}
		for _, kind := range counted {
			resources[kind] = append(resources[kind], claim.resources...)
			if name, found := claim.nameAtAnyDepth(); found && name != "**" && name != "*" {
				c.anywhere[manifest.Declaration{Kind: kind, Selector: name}] = true
			}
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
		if covered.coversByPattern(claim) {
			continue
		}
		c := Capability{Capability: claim.String(), Resolved: len(claim.resources) > 0}
		isBeyond := !c.Resolved && !covered.everything[claim.Kind] && !covered.unresolved[c.Capability]
		for _, resource := range claim.resources {
			if !covered.sets[claim.Kind].Covers(resource) {
				isBeyond = true
				c.Resources = append(c.Resources, claim.spell(resource))
			}
		}
		if _, found := claim.nameAtAnyDepth(); found && c.Resolved && !covered.everything[claim.Kind] {
			isBeyond, c.Resources = true, []string{claim.Pattern}
		}
		if isBeyond {
			beyond = append(beyond, c)
		}
	}
	return beyond
}
