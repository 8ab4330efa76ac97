package enforce

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/code"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/selector"
)

// decide gives each verified item its status. Every step looks at all items
// before it changes one, so their order never matters. It may be run again on
// the items of several loads: what is refused stays refused.
func (all items) decide(h *Host, loads []*load) {
	for i := range all {
		all[i].judge(h, loads)
	}
	all.settle()
	if all.refuseReplaceablePrograms(h, loads) {
		all.settle()
	}
	// Optional capabilities give way first, so that asking for one never costs
	// a skill its load.
	for _, optionalOnly := range []bool{true, false} {
		if all.refuseTogether(h, optionalOnly) {
			all.settle()
		}
	}
}

// judge applies the rule and then the policy to one item.
func (it *item) judge(h *Host, loads []*load) {
	if it.refused == nil {
		it.applyRule(h.rule)
	}
	if it.refused != nil || !h.policy.hasCeiling && len(h.policy.atStart.forbid)+len(h.policy.moving) == 0 {
		return
	}
	for _, resource := range it.reach() {
		if entry, found := forbidding(h, loads, it.Kind, resource); found {
			it.forbid(fmt.Sprintf("%s overlaps the host's forbid entry %s", it.describe(resource), entry),
				"narrow or remove the capability, or ask the host's operator")
			return
		}
		if !h.policy.allows(it.load.moved, it.Kind, resource) {
			it.forbid(it.describe(resource)+" lies inside no entry of the host's allow list",
				"narrow or remove the capability, or ask the host's operator to allow it")
			return
		}
	}
	if entry, found := it.forbiddenByPattern(h, loads); found {
		it.forbid(fmt.Sprintf("the agent matches %s, in any letter case, which overlaps the host's forbid entry %s", it.Pattern, entry),
			"name one folder from the top, as in Read(docs/**), or ask the host's operator")
		return
	}
	for _, kind := range it.wideKinds(h) {
		t, _ := h.registry.Type(kind) // a wide tool's kind is built in
		if entry, found := forbidding(h, loads, kind, selector.Everything(t)); found {
			it.forbid(fmt.Sprintf("the tool reaches all of %s, which overlaps the host's forbid entry %s", kind, entry),
				"declare only what it must reach, as in Read(docs/**), or say what the tool needs under tool_map in the host's profile")
			return
		}
	}
}

func forbidding(h *Host, loads []*load, kind string, r selector.Resource) (entry string, found bool) {
	entry, found = h.policy.atStart.forbidding(kind, r)
	for _, l := range loads {
		if !found && l.moved != nil {
			entry, found = l.moved.forbidding(kind, r)
		}
	}
	return entry, found
}

// reach is what policy takes the item to reach: everything, if it is unresolved.
func (it *item) reach() []selector.Resource {
	if it.unresolved != nil {
		return []selector.Resource{selector.Everything(it.typ)}
	}
	return it.held
}

func (it *item) wideKinds(h *Host) []string {
	if it.Kind != kinds.Tool {
		return nil
	}
	return h.tools.wideKinds(it.reach())
}

func (it *item) describe(r selector.Resource) string {
	switch text := r.String(); {
	case it.unresolved != nil:
		return "being unresolvable it counts as all of its kind, which"
	case text == "" || text == it.Selector:
		return "it"
	default:
		return text
	}
}

func (it *item) forbid(reason, hint string) {
	it.refused = &ForbiddenError{
		Skill: it.Skill, Capability: it.String(), Position: it.Position, Code: code.Forbidden,
		Reason: it.attributed(reason), Hint: hint,
	}
}

// refuseReplaceablePrograms finds the programs that a granted write could swap
// for any other.
func (all items) refuseReplaceablePrograms(h *Host, loads []*load) (changed bool) {
	var writable *selector.Set
	for i := range all {
		it := &all[i]
		if it.typ != selector.Program || it.unresolved != nil {
			continue
		}
		if writable == nil {
			writable = selector.NewSet(all.held(kinds.Write)...)
		}
		if !writable.Controls(it.held[0]) || it.load.keeps(it.held[0]) {
			continue
		}
		it.unresolve(&selector.Error{
			Reason: "a write grant covers the program, or a link on the way to it, so the skill could put any other in its place",
			Hint:   "keep the program outside the folders that the skill may write",
		})
		it.refused, it.gap, changed = nil, nil, true
		it.judge(h, loads)
	}
	return changed
}

func (all items) held(kind string) []selector.Resource {
	var resources []selector.Resource
	for i := range all {
		if all[i].Kind == kind && all[i].Status == Granted {
			resources = append(resources, all[i].held...)
		}
	}
	return resources
}

// refuseTogether refuses the members of each set of kinds that is all granted.
func (all items) refuseTogether(h *Host, optionalOnly bool) (changed bool) {
	if len(h.policy.together) == 0 {
		return false
	}
	members := all.byKind(h)
	for _, set := range h.policy.together {
		if slices.ContainsFunc(set, func(kind string) bool { return len(members[kind]) == 0 }) {
			continue
		}
		var examples []string
		for _, kind := range set {
			examples = append(examples, members[kind][0].mention())
		}
		reason := fmt.Sprintf("the host never grants %s together, and here they meet: %s",
			strings.Join(set, " and "), strings.Join(examples, ", "))
		for _, kind := range set {
			for _, it := range members[kind] {
				if it.refused == nil && (it.Optional || !optionalOnly) {
					it.forbid(reason, "drop one of these kinds, or keep the skills that need them in separate conversations")
					changed = true
				}
			}
		}
	}
	return changed
}

// byKind files each granted item under every kind that it counts as.
func (all items) byKind(h *Host) map[string][]*item {
	members := map[string][]*item{}
	for i := range all {
		it := &all[i]
		if it.Status != Granted {
			continue
		}
		counted := append(it.wideKinds(h), it.Kind)
		if slices.Contains(counted, kinds.Write) {
			counted = append(counted, kinds.Read)
		}
		for _, kind := range counted {
			members[kind] = append(members[kind], it)
		}
	}
	return members
}

func (it *item) mention() string {
	if it.Skill == "" {
		return it.String()
	}
	return fmt.Sprintf("%s of %s", it.Declaration, it.Skill)
}
