package enforce

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/selector"
)

// kindIndex is all that a grant allows of one kind.
type kindIndex struct {
	typ       selector.Type
	set       *selector.Set
	resources []selector.Resource
}

// Allows reports whether the grant covers one literal resource of a kind, such
// as ("filesystem:write", "/tmp/out.txt"). The argument is never a pattern, and
// no variable in it is expanded. It is empty for a bare kind. A relative path or
// a malformed argument is denied.
//
// On a live host a path's links are followed as they are now. They may change
// before the file is opened: package files leaves no such gap.
func (g *Grant) Allows(kind, argument string) bool {
	if kind == kinds.Tool && argument == shellTool {
		kind, argument = kinds.Shell, "*"
	}
	index, granted := g.lookup(kind)
	if !granted {
		lower := strings.ToLower(kind)
		return lower != kind && g.Allows(lower, argument)
	}
	resource, err := g.query(index.typ, argument)
	return err == nil && index.set.Covers(resource)
}

// Check is like Allows, but a denial is an error that says what was asked, why
// it is denied and what is granted instead, in words for the model that asked.
func (g *Grant) Check(kind, argument string) error {
	if g.Allows(kind, argument) {
		return nil
	}
	kind = strings.ToLower(kind)
	asked := kind
	if argument != "" {
		asked += ":" + argument
	}
	if kind == kinds.Tool && argument == shellTool {
		kind, argument = kinds.Shell, "*"
	}
	return errors.New(plain.Text(fmt.Sprintf("%q is not granted: %s", asked, g.explain(kind, argument))))
}

func (g *Grant) lookup(kind string) (kindIndex, bool) {
	if g == nil {
		return kindIndex{}, false
	}
	g.indexOnce.Do(g.buildIndex)
	index, granted := g.index[kind]
	return index, granted
}

func (g *Grant) buildIndex() {
	held := kindLists{}
	for i := range g.items {
		if it := &g.items[i]; it.Status == Granted && len(it.held) > 0 {
			held.add(it.Kind, it.held...)
		}
	}
	g.index = make(map[string]kindIndex, len(held))
	for kind, resources := range held {
		t, _ := g.host.registry.Type(kind) // only a known kind is granted
		g.index[kind] = kindIndex{typ: t, set: selector.NewSet(resources...), resources: resources}
	}
}

func (g *Grant) query(t selector.Type, argument string) (selector.Resource, error) {
	resource, err := g.host.resolver.Query(t, argument)
	if err != nil || g.host.resolver.Live || t != selector.Path && t != selector.Program {
		return resource, err
	}
	// A skill's own folder is real even on a described host.
	for _, l := range g.loads {
		if l.owns(argument) || l.owns(resource.String()) {
			onDisk := selector.Resolver{Live: true}
			return onDisk.Query(t, argument)
		}
	}
	return resource, nil
}

func (g *Grant) explain(kind, argument string) string {
	index, granted := g.lookup(kind)
	if !granted {
		return "the grant has nothing of the kind " + kind + g.unusable(kind)
	}
	if index.typ == selector.None {
		return kind + " takes no selector"
	}
	var why string
	switch resource, err := g.query(index.typ, argument); {
	case err != nil:
		why = err.Error() + "; "
	case resource.Form() == selector.Any:
		why = "only literal commands can be checked, with no variable, ~, substitution or redirection to a file; "
	case index.typ == selector.Command && strings.ContainsAny(argument, ";|&\n"):
		why = "each command in it must be granted; "
	case index.typ == selector.Path || index.typ == selector.Program:
		why = whereItLeads(argument, resource.String())
	case index.typ != selector.Command && resource.String() != argument:
		why = "it resolves to " + resource.String() + "; "
	}
	return fmt.Sprintf("%s%s is granted only for %s%s", why, kind, listResources(index.resources), g.unusable(kind))
}

// whereItLeads keeps a link's target to itself: that lies outside the grant.
func whereItLeads(asked, found string) string {
	switch asked = filepath.ToSlash(asked); {
	case found == asked || !strings.Contains(asked, "/"):
		return ""
	case found == path.Clean(asked):
		return "it resolves to " + found + "; "
	}
	return "a link leads it elsewhere; "
}

// unusable names a declaration that the asker may have counted on.
func (g *Grant) unusable(kind string) string {
	if g == nil {
		return ""
	}
	for i := range g.items {
		switch it := &g.items[i]; {
		case it.Kind != kind:
		case it.Status == Denied:
			return fmt.Sprintf(" (the optional %q was denied at load)", it.Declaration)
		case it.unresolved != nil:
			return fmt.Sprintf(" (%q could not be resolved, so it allows nothing)", it.Declaration)
		}
	}
	return ""
}

func listResources(resources []selector.Resource) string {
	const most = 12
	var names []string
	for _, resource := range resources {
		name := fmt.Sprintf("%q", resource)
		if len(names) == most {
			return strings.Join(names, ", ") + " and more"
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}
