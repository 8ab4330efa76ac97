//go:build linux && (amd64 || arm64)

package sandbox

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/sandbox/shim"
)

// mounts returns the fewest mounts that show all of rules, and keep the pinned paths in their places.
func mounts(rules []Path, pinned []string) []Path {
	var plan []Path
	mounted := map[string]Access{}
	for _, rule := range rules {
		if above, ok := nearest(mounted, rule.Path); ok && (above&Write != 0 || rule.Access&Write == 0) {
			continue
		}
		mounted[rule.Path] = rule.Access
		plan = append(plan, rule)
		if rule.Access&Write != 0 {
			plan = append(plan, pin(rule, pinned)...)
		}
	}
	return plan
}

func nearest(mounted map[string]Access, name string) (Access, bool) {
	for ; name != "/"; name = path.Dir(name) {
		if access, ok := mounted[name]; ok {
			return access, true
		}
	}
	return 0, false
}

// pins lists what must keep its name. To cover a file is not enough, as a folder
// or link on the way to it could be renamed and replaced.
func pins(spec *Spec) []string {
	if spec.Discards {
		return nil // no name of the host's can change
	}
	pinned := slices.Clone(spec.Pinned)
	for _, file := range spec.Protected {
		parts := partsOf(file)
		last := len(parts) - 1
		pinned = append(append(pinned, parts[:last]...), path.Dir(parts[last]))
	}
	for _, file := range spec.Hidden {
		pinned = append(pinned, path.Dir(file))
	}
	return pinned
}

// pin returns the mounts that go on top of a writable tree: one on each pinned path and
// each folder above it, and then the tree again. Without that, no file could be renamed across them.
func pin(tree Path, pinned []string) []Path {
	var pins []Path
	for _, part := range pinned {
		for ; part != tree.Path && pathname.Within(part, tree.Path); part = path.Dir(part) {
			pins = append(pins, Path{Path: part, Access: shim.Pin, Optional: true})
		}
	}
	if len(pins) == 0 {
		return nil
	}
	slices.SortFunc(pins, byPath)
	return append(slices.Compact(pins), tree)
}

// covers returns what goes on top of all mounts, parents first. Nothing is left to cover in what is hidden.
func covers(spec *Spec, mounts []Path) []Path {
	writable := slices.DeleteFunc(slices.Clone(mounts), func(m Path) bool { return m.Access&Write == 0 })
	wanted := map[string]Access{}
	for _, file := range spec.Protected {
		parts := partsOf(file)
		if resolved := parts[len(parts)-1]; isWritable(writable, resolved) {
			wanted[resolved] = Read
		}
	}
	for _, file := range spec.Hidden {
		wanted[file] = shim.Hide
	}
	var all []Path
	covered := map[string]Access{}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if above, _ := nearest(covered, name); above != shim.Hide && above != wanted[name] {
			covered[name] = wanted[name]
			all = append(all, Path{Path: name, Access: wanted[name]})
		}
	}
	return all
}

// links returns what the new root needs beside its mounts.
func links(spec *Spec, mounts []Path) []Link {
	mounted := make(map[string]Access, len(mounts))
	for _, mount := range mounts {
		mounted[mount.Path] = mount.Access
	}
	all := []Link{
		{Path: "/dev/fd", Target: "/proc/self/fd"},
		{Path: "/dev/ptmx", Target: "pts/ptmx"},
		{Path: "/dev/stdin", Target: "/proc/self/fd/0"},
		{Path: "/dev/stdout", Target: "/proc/self/fd/1"},
		{Path: "/dev/stderr", Target: "/proc/self/fd/2"},
	}
	for _, link := range spec.Links {
		_, own := reserved(link.Path)
		if _, shown := nearest(mounted, link.Path); !own && !shown {
			all = append(all, link)
		}
	}
	all = append(all, Link{Path: spec.Dir})
	slices.SortFunc(all, func(a, b Link) int { return strings.Compare(a.Path, b.Path) })
	return slices.Compact(all)
}
