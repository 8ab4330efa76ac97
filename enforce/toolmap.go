package enforce

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/manifest"
	"github.com/skillhold/skillhold/selector"
)

// toolMap is a Config's ToolMap, sorted by name, with each alias made mutual.
type toolMap []mappedTool

type mappedTool struct {
	name string
	// brings lists the tool's other names and its needs.
	brings []manifest.Declaration
	// bounded is set when the operator has said what the tool reaches.
	bounded bool
}

// wideTools reach everything of a kind, whatever else the skill declares.
var wideTools = [...]struct{ name, kind string }{
	{"Read", kindRead}, {"Grep", kindRead}, {"Glob", kindRead},
	{"Write", kindWrite}, {"Edit", kindWrite}, {"MultiEdit", kindWrite}, {"NotebookEdit", kindWrite},
	{"WebFetch", kindNetwork}, {"WebSearch", kindNetwork},
}

func (c *configReader) toolMap() toolMap {
	brings := map[string][]manifest.Declaration{}
	aliases := map[string][]string{}
	leadsTo := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(c.ToolMap)) {
		mapping, section := c.ToolMap[name], "tool_map."+name
		tool := c.toolDeclaration("tool_map", name)
		needs := c.declarations(section, mapping.Needs)
		for _, alias := range mapping.As {
			brings[name] = append(brings[name], c.toolDeclaration(section, alias))
			brings[alias] = append(brings[alias], tool)
			aliases[name], aliases[alias] = append(aliases[name], alias), append(aliases[alias], name)
		}
		brings[name] = append(brings[name], needs...)
		leadsTo[name] = slices.Clone(mapping.As)
		for _, need := range needs {
			if need.Kind == kindTool {
				leadsTo[name] = append(leadsTo[name], need.Selector)
			}
		}
	}
	if cycle := findCycle(leadsTo); cycle != nil {
		c.fail("tool_map", cycle[0], fmt.Errorf(
			"the entries go round in a cycle, %s: remove one step (\"as\" already works both ways)", strings.Join(cycle, " -> ")))
	}

	var tools toolMap
	for _, name := range slices.Sorted(maps.Keys(brings)) {
		bounded := slices.ContainsFunc(reachable(aliases, name), func(same string) bool { return c.ToolMap[same].Needs != nil })
		tools = append(tools, mappedTool{name: name, brings: brings[name], bounded: bounded})
	}
	return tools
}

func (c *configReader) toolDeclaration(section, name string) manifest.Declaration {
	declaration, err := manifest.ParseCapability(kindTool + ":" + name)
	if err == nil && (strings.ContainsAny(name, "*?") || name != strings.TrimSpace(name)) {
		err = errors.New("it is not one tool's exact name: map each tool by itself")
	}
	if err != nil {
		c.fail(section, name, err)
	}
	declaration.Position = c.positions[entryKey{section, name}]
	return declaration
}

func reachable(edges map[string][]string, from string) []string {
	found := []string{from}
	for i := 0; i < len(found); i++ {
		for _, next := range edges[found[i]] {
			if !slices.Contains(found, next) {
				found = append(found, next)
			}
		}
	}
	return found
}

// findCycle returns a path that ends where it starts, or nil.
func findCycle(edges map[string][]string) []string {
	done := map[string]bool{}
	var visit func(trail []string, name string) []string
	visit = func(trail []string, name string) []string {
		if i := slices.Index(trail, name); i >= 0 {
			return append(trail[i:], name)
		}
		if done[name] {
			return nil
		}
		done[name] = true
		for _, next := range edges[name] {
			if cycle := visit(append(trail, name), next); cycle != nil {
				return cycle
			}
		}
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(edges)) {
		if cycle := visit(nil, name); cycle != nil {
			return cycle
		}
	}
	return nil
}

func (m toolMap) find(name string) mappedTool {
	if i, found := slices.BinarySearchFunc(m, name, func(t mappedTool, name string) int { return strings.Compare(t.name, name) }); found {
		return m[i]
	}
	return mappedTool{}
}

// broughtBy lists what a resolved capability also declares.
func (m toolMap) broughtBy(kind string, resources []selector.Resource) []manifest.Declaration {
	var brought []manifest.Declaration
	for _, resource := range resources {
		switch {
		case len(m) == 0:
		case kind == kindShell && resource.Form() == selector.Any:
			brought = append(brought, m.find(shellTool).brings...)
		case kind == kindTool && resource.Form() == selector.Closed:
			brought = append(brought, m.find(resource.String()).brings...)
		case kind == kindTool:
			brought = append(brought, m.broughtByFamily(resource)...)
		}
	}
	return brought
}

func (m toolMap) broughtByFamily(family selector.Resource) []manifest.Declaration {
	var brought []manifest.Declaration
	members := selector.NewSet(family)
	for _, tool := range m {
		resource, err := new(selector.Resolver).Query(selector.Tool, tool.name)
		if err == nil && members.Covers(resource) {
			brought = append(brought, tool.brings...)
		}
	}
	return brought
}

// wideKinds lists the kinds of which these tools reach everything.
func (m toolMap) wideKinds(tools []selector.Resource) []string {
	var kinds []string
	for _, tool := range tools {
		name, _, _ := strings.Cut(tool.String(), "(")
		for _, wide := range wideTools {
			if (name == wide.name || tool.Form() == selector.Any) && !m.find(wide.name).bounded {
				kinds = append(kinds, wide.kind)
			}
		}
	}
	return kinds
}
