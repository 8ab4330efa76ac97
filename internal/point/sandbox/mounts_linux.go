//go:build linux && (amd64 || arm64)

package sandbox

import (
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/pathname"
)

// mounts returns the fewest mounts that show all of rules.
func mounts(rules []Path) []Path {
	var plan []Path
	mounted := map[string]Access{}
	for _, rule := range rules {
		if above, ok := nearest(mounted, rule.Path); ok && (above&Write != 0 || rule.Access&Write == 0) {
			continue
		}
		mounted[rule.Path] = rule.Access
		plan = append(plan, rule)
	}
	return plan
}

func nearest(mounted map[string]Access, name string) (Access, bool) {
	for ; name != "/" && name != ""; name = pathname.Parent(name) {
		if access, ok := mounted[name]; ok {
			return access, true
		}
	}
	return 0, false
}

// covers returns the outermost of the hidden paths, sorted.
func covers(hidden []string) (outermost []string) {
	covered := map[string]Access{}
	for _, name := range slices.Sorted(slices.Values(hidden)) {
		if _, ok := nearest(covered, name); !ok {
			covered[name], outermost = Read, append(outermost, name)
		}
	}
	return outermost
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
