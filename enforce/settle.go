package enforce

import (
	"fmt"
	"slices"
)

// settle turns refusals into statuses. A tool stands or falls with all that it
// brings: what a required tool brings is required, and an optional tool that
// cannot have all of it is denied, with whatever nothing else asks for.
func (all items) settle() {
	for i := range all {
		all[i].Optional, all[i].Status = true, Denied
	}
	for i := range all {
		if !all[i].needed {
			continue
		}
		all.eachBrought(i, func(it *item) {
			if it.Optional, it.Status = false, Granted; it.refused != nil {
				it.Status = Rejected
			}
		})
	}
	for i := range all {
		if all[i].direct && all[i].Optional && all.obstacle(i) == nil {
			all.eachBrought(i, func(it *item) { it.Status = Granted })
		}
	}
	for i := range all {
		all[i].Gap = all[i].gap != nil && all[i].Status == Granted
	}
}

// obstacle returns the first refused item among item i and all that it brings.
func (all items) obstacle(i int) (refused *item) {
	all.eachBrought(i, func(it *item) {
		if refused == nil && it.refused != nil {
			refused = it
		}
	})
	return refused
}

// eachBrought visits item i and all that it brings, once each.
func (all items) eachBrought(i int, visit func(*item)) {
	if len(all[i].brings) == 0 {
		visit(&all[i])
		return
	}
	found := []int{i}
	for n := 0; n < len(found); n++ {
		at := found[n]
		visit(&all[at])
		for _, offset := range all[at].brings {
			if !slices.Contains(found, at+offset) {
				found = append(found, at+offset)
			}
		}
	}
}

func (all items) refusals() []error {
	var errs []error
	for i := range all {
		if all[i].Status == Rejected {
			errs = append(errs, all[i].refused)
		}
	}
	return errs
}

// capabilities returns a copy that shares nothing with the items.
func (all items) capabilities() []Capability {
	capabilities := make([]Capability, len(all))
	for i := range all {
		capabilities[i] = all[i].Capability
		capabilities[i].Resources = slices.Clone(all[i].Resources)
	}
	return capabilities
}

// whyDenied explains an item whose status is Denied. It returns false for what
// only a denied tool would have brought: that tool's warning covers it.
func (all items) whyDenied(i int) (reason, hint string, ok bool) {
	it := &all[i]
	if !it.direct {
		return "", "", false
	}
	obstacle := all.obstacle(i)
	f := obstacle.refused.finding()
	if obstacle == it {
		return f.Message, f.Hint, true
	}
	return fmt.Sprintf("%q comes with %q, and %s", it.Declaration, obstacle.Declaration, f.Message), f.Hint, true
}
