//go:build linux && (amd64 || arm64)

package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/sandbox/shim"
)

// newPlan makes the decisions for a spec whose private folders are in private.
func newPlan(spec *Spec, abi int, private string, terminal bool) *shim.Plan {
	plan := &shim.Plan{
		Program: spec.Program, Args: spec.Args, Dir: spec.Dir,
		Env:     withDefault(withDefault(spec.Env, "HOME", private+shim.HomeDir), "TMPDIR", private+shim.TempDir),
		Private: private, Terminal: terminal, ABI: abi,
		Rules: merge(spec.Paths, terminal),
	}
	if spec.Tier == Namespaces {
		plan.UID, plan.GID, plan.Ports = os.Geteuid(), os.Getegid(), spec.Ports
		plan.Mounts = mounts(plan.Rules, spec.Protected)
		plan.Links = links(spec, plan.Mounts)
	}
	if spec.Program == shim.Self {
		plan.Rules = append(plan.Rules, Path{Path: shim.Self, Access: Exec})
	}
	return plan
}

func withDefault(env []string, name, value string) []string {
	if slices.ContainsFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") }) {
		return env
	}
	return append(slices.Clip(env), name+"="+value)
}

// merge returns one rule for each path, the devices among them, with parents before their children.
func merge(paths []Path, terminal bool) []Path {
	rules := map[string]Path{}
	for _, p := range paths {
		if earlier, ok := rules[p.Path]; ok {
			p.Access |= earlier.Access
			p.Optional = p.Optional && earlier.Optional
		}
		rules[p.Path] = p
	}
	for _, device := range Devices() {
		rules[device] = Path{Path: device, Access: shim.Device, Optional: device != "/dev/null"}
	}
	if terminal {
		rules["/dev/tty"] = Path{Path: "/dev/tty", Access: shim.Device, Optional: true}
	}
	return slices.SortedFunc(maps.Values(rules), byPath)
}

func byPath(a, b Path) int { return strings.Compare(a.Path, b.Path) }

// mounts returns the fewest mounts that show all of rules, and keep the protected files as they are.
func mounts(rules []Path, protected []string) []Path {
	var plan []Path
	mounted := map[string]Access{}
	for _, rule := range rules {
		if above, ok := nearest(mounted, rule.Path); ok && (above&Write != 0 || rule.Access&Write == 0) {
			continue
		}
		mounted[rule.Path] = rule.Access
		plan = append(plan, rule)
		if rule.Access&Write != 0 {
			plan = append(plan, protect(rule, protected)...)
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

// protect returns the mounts that go on top of a writable tree. A read-only
// mount of a file is not enough, as a folder above it could be renamed and
// replaced. So each is pinned, and the tree is then mounted again over the pins,
// which would otherwise stop files from being renamed across them.
func protect(tree Path, protected []string) []Path {
	var pins, files []Path
	for _, file := range protected {
		parts := partsOf(file)
		for _, part := range parts {
			for ; part != tree.Path && pathname.Within(part, tree.Path); part = path.Dir(part) {
				pins = append(pins, Path{Path: part, Access: shim.Pin, Optional: true})
			}
		}
		if resolved := parts[len(parts)-1]; pathname.Within(resolved, tree.Path) {
			files = append(files, Path{Path: resolved, Access: Read, Optional: true})
		}
	}
	if len(pins) == 0 {
		return files
	}
	slices.SortFunc(pins, byPath)
	return slices.Concat(slices.Compact(pins), []Path{tree}, files)
}

// links returns what the new root needs beside its mounts.
func links(spec *Spec, mounts []Path) []Link {
	mounted := make(map[string]Access, len(mounts))
	for _, mount := range mounts {
		mounted[mount.Path] = mount.Access
	}
	all := []Link{
		{Path: "/dev/fd", Target: "/proc/self/fd"},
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

// validate makes every check that needs no change to the machine.
func (s *Spec) validate() error {
	switch {
	case s.Tier != Namespaces && s.Tier != Landlock:
		return fmt.Errorf("unknown sandbox tier %q", s.Tier)
	case s.Tier == Landlock && len(s.Ports) > 0:
		return fmt.Errorf("the %s tier has no sockets, so nothing can listen in it", s.Tier)
	case s.Dir != "" && !path.IsAbs(s.Dir):
		return fmt.Errorf("the working directory %q is not absolute", s.Dir)
	}
	for _, text := range slices.Concat(s.Args, s.Env) {
		if strings.ContainsRune(text, 0) {
			return errors.New("an argument or variable contains a NUL byte")
		}
	}
	for _, p := range s.Paths {
		if err := s.Tier.CheckPath(p, s.Protected); err != nil {
			return err
		}
	}
	return nil
}
