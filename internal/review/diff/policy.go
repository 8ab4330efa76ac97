package diff

import (
	"slices"
	"strings"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/manifest"
	"github.com/skillhold/skillhold/registry"
	"github.com/skillhold/skillhold/selector"
)

// comparePolicies compares what two hosts are willing to grant.
func (p *Profile) comparePolicies(old, fresh enforce.Config) {
	standIns := liveVariables()
	standIns[skillDirVariable] = standIn()
	before, after := newEntryReader(old, standIns), newEntryReader(fresh, standIns)
	compareGrants := func(key string, oldEntries, freshEntries []string) {
		was, is := before.read(oldEntries), after.read(freshEntries)
		for _, entry := range is.uncovered(was, grantCovers) {
			p.loosen("%s: adds %s", key, entry)
		}
		for _, entry := range was.uncovered(is, grantCovers) {
			p.tighten("%s: no longer covers all of %s", key, entry)
		}
	}

	if old.Allow != nil && fresh.Allow != nil {
		compareGrants("allow", old.Allow, fresh.Allow)
	}
	p.compareSwitch("allow", old.Allow == nil, fresh.Allow == nil, "is removed, so there is no ceiling", "is added, as a ceiling")
	was, is := before.read(old.Forbid), after.read(fresh.Forbid)
	for _, entry := range was.uncovered(is, banCovers) {
		p.loosen("forbid: no longer covers all of %s", entry)
	}
	for _, entry := range is.uncovered(was, banCovers) {
		p.tighten("forbid: adds %s", entry)
	}
	for _, set := range unimplied(old.ForbidTogether, fresh.ForbidTogether) {
		p.loosen("forbid_together: no longer keeps apart %s", set)
	}
	for _, set := range unimplied(fresh.ForbidTogether, old.ForbidTogether) {
		p.tighten("forbid_together: adds %s", set)
	}
	compareGrants("base", old.Base, fresh.Base)
	for _, name := range keysOfBoth(old.Skills, fresh.Skills) {
		compareGrants("skills."+name, old.Skills[name], fresh.Skills[name])
		if len(old.Skills[name]) > 0 && len(fresh.Skills[name]) == 0 && len(fresh.Undeclared) > 0 {
			p.loosen("skills.%s: is removed, so if the skill declares nothing it gets all of undeclared", name)
		}
	}
	compareGrants("undeclared", old.Undeclared, fresh.Undeclared)
	p.compareCutouts("hide", old.Hide, fresh.Hide)
	p.compareCutouts("read_only", old.ReadOnly, fresh.ReadOnly)
	p.compareLimits(old.Limits, fresh.Limits)
	p.compareSwitch("sandbox.git_identity", old.Sandbox.GitIdentity, fresh.Sandbox.GitIdentity, "becomes true", "becomes false")
}

// entry is a profile's capability. One that cannot be resolved has a nil set, and
// covers only its own spelling.
type entry struct {
	manifest.Declaration
	typ     selector.Type
	pattern selector.Resource
	set     *selector.Set
}

type entries []entry

type entryReader struct {
	kinds    *registry.Registry
	resolver selector.Resolver
}

func newEntryReader(cfg enforce.Config, standIns map[string]string) entryReader {
	variables := merged(standIns, cfg.Variables)
	return entryReader{cfg.Registry, selector.Resolver{SkillDir: standIns[skillDirVariable], Variables: variables, Path: cfg.Path}}
}

func (r entryReader) read(texts []string) entries {
	all := make(entries, len(texts))
	for i, text := range texts {
		e := &all[i]
		var err error
		if e.Declaration, err = manifest.ParseCapability(text); err != nil {
			e.Kind = text
			continue
		}
		e.typ, _ = r.kinds.Type(e.Kind) // an unknown kind has no pattern
		if e.pattern, err = r.resolver.Pattern(e.typ, e.Selector); err == nil {
			e.set = selector.NewSet(e.pattern)
		}
	}
	return all
}

func (all entries) uncovered(others entries, covers func(outer, inner entry) bool) []string {
	var texts []string
	for _, inner := range all {
		if !slices.ContainsFunc(others, func(outer entry) bool { return outer.String() == inner.String() || covers(outer, inner) }) {
			texts = append(texts, inner.String())
		}
	}
	return texts
}

func (e entry) contains(inner entry) bool {
	// A question mark would match the other glob's star, as if it were a letter.
	if strings.Contains(e.Selector, "?") && strings.Contains(inner.Selector, "*") {
		return false
	}
	return e.set.Covers(inner.pattern)
}

// grantCovers: whoever may write may read.
func grantCovers(outer, inner entry) bool {
	return (outer.Kind == inner.Kind || outer.Kind == kinds.Write && inner.Kind == kinds.Read) && outer.contains(inner)
}

// banCovers: forbidding read forbids write, and a host without a port is every port.
func banCovers(outer, inner entry) bool {
	if outer.Kind != inner.Kind && (outer.Kind != kinds.Read || inner.Kind != kinds.Write) {
		return false
	}
	if outerHost, everyPort := outer.atOtherPort(); everyPort {
		innerHost, _ := inner.atOtherPort()
		return selector.NewSet(outerHost).Covers(innerHost)
	}
	_, everyPort := inner.atOtherPort()
	return outer.contains(inner) && (!everyPort || outer.pattern.Form() == selector.Any)
}

// atOtherPort moves an entry for a host to an unlikely port, and reports whether
// it forbids that one too.
func (e entry) atOtherPort() (host selector.Resource, forbidden bool) {
	if e.typ != selector.Host {
		return host, false
	}
	moved := strings.TrimRight(e.pattern.String(), "0123456789") + "1"
	host, _ = new(selector.Resolver).Pattern(selector.Host, moved) // the zero Resource overlaps nothing
	_, forbidden = e.set.Overlap(host)
	return host, forbidden && moved != e.pattern.String()
}

// unimplied returns the sets of kinds that others would let meet: those of which
// it has no subset.
func unimplied(sets, others [][]string) []string {
	var texts []string
	for _, set := range sets {
		if !slices.ContainsFunc(others, func(other []string) bool { return len(missing(bareKinds(other), bareKinds(set))) == 0 }) {
			texts = append(texts, strings.Join(set, " and "))
		}
	}
	return texts
}

func bareKinds(texts []string) []string {
	kinds := slices.Clone(texts)
	for i, text := range texts {
		if declaration, err := manifest.ParseCapability(text); err == nil {
			kinds[i] = declaration.String()
		}
	}
	return kinds
}
