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
	"time"

	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/point/sandbox/shim"
)

// newPlan makes the decisions for a spec whose private folders are in private.
func newPlan(spec *Spec, abi shim.ABI, private string, terminal bool) *shim.Plan {
	home, paths := private+shim.HomeDir, spec.kernelPaths()
	if spec.LastingHome != "" {
		home = spec.LastingHome
		paths = append(slices.Clip(paths), Path{Path: home, Access: Write})
	}
	plan := &shim.Plan{
		Program: spec.Program, Args: spec.Args, Dir: spec.Dir,
		Env:     withDefault(withDefault(spec.Env, "HOME", home), "TMPDIR", private+shim.TempDir),
		Private: private, Home: home, Terminal: terminal, ABI: abi,
		Rules: merge(paths), Ports: spec.Ports, Limits: spec.Resources.limits(),
	}
	for _, setting := range spec.Settings {
		file := path.Join(private, shim.HomeDir, setting.Name)
		plan.Files = append(plan.Files, shim.OwnFile{Path: file, Content: setting.Content})
		if setting.Variable != "" {
			plan.Env = withDefault(plan.Env, setting.Variable, file)
		}
	}
	if spec.Tier == Namespaces {
		plan.UID, plan.GID = os.Geteuid(), os.Getegid()
		plan.Mounts = mounts(plan.Rules)
		plan.Covers, plan.Links = covers(spec.Hidden), links(spec, plan.Mounts)
		for _, link := range homeLinks(spec) {
			plan.Links = append(plan.Links, Link{Path: private + shim.HomeDir + link.Path, Target: link.Target})
		}
		for _, mark := range spec.Marks {
			if !isTaken(plan, mark) {
				plan.Files = append(plan.Files, shim.OwnFile{Path: mark})
			}
		}
		plan.PrivateSize, plan.Discards = int(spec.Resources.Tmp), spec.Discards
		furnish(plan, spec.gatedPaths())
	}
	if spec.RunsAll {
		plan.Rules = append(plan.Rules, Path{Path: "/", Access: shim.ExecOnly})
	}
	if spec.RunsTemp {
		plan.Rules = append(plan.Rules, Path{Path: private, Access: shim.ExecOnly}, Path{Path: home, Access: shim.ExecOnly})
		if slices.Contains(plan.Scratch, Temp) {
			plan.Rules = append(plan.Rules, Path{Path: Temp, Access: shim.ExecOnly})
		}
	}
	if spec.Program == shim.Self {
		plan.Rules = append(plan.Rules, Path{Path: shim.Self, Access: Exec})
	}
	return plan
}

// gatedPaths lists, merged, the writable paths that only the gate changes.
func (s *Spec) gatedPaths() []Path {
	if s.Gate == nil {
		return nil
	}
	return slices.DeleteFunc(merge(s.Paths), func(p Path) bool { return p.Access&Write == 0 })
}

// kernelPaths returns the paths with the rights that the kernel gives by itself.
func (s *Spec) kernelPaths() []Path {
	paths := slices.Clone(s.Paths)
	for i, p := range paths {
		if s.Gate != nil && p.Access&Write != 0 {
			paths[i].Access = p.Access&^Write | Read
		}
	}
	return paths
}

func (r Resources) limits() []shim.Limit {
	all := []shim.Limit{
		{Resource: unix.RLIMIT_CPU, Value: int((r.CPU + time.Second - 1) / time.Second)},
		{Resource: unix.RLIMIT_FSIZE, Value: int(r.FileSize)},
		{Resource: unix.RLIMIT_NPROC, Value: r.Processes},
		{Resource: unix.RLIMIT_DATA, Value: int(r.Memory)},
	}
	return slices.DeleteFunc(all, func(l shim.Limit) bool { return l.Value == 0 })
}

// becameFolder is asked before rules are merged, so that a rule for the folder keeps its own rights.
func becameFolder(p Path) bool {
	if p.Access&File == 0 {
		return false
	}
	info, err := os.Lstat(p.Path)
	return err == nil && info.IsDir()
}

func withDefault(env []string, name, value string) []string {
	if slices.ContainsFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") }) {
		return env
	}
	return append(slices.Clip(env), name+"="+value)
}

// merge returns one rule for each path, the devices among them, with parents before their children.
func merge(paths []Path) []Path {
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
	// This leads to the host's terminal only for a process that shares it.
	rules["/dev/tty"] = Path{Path: "/dev/tty", Access: shim.Device, Optional: true}
	return slices.SortedFunc(maps.Values(rules), byPath)
}

func byPath(a, b Path) int { return strings.Compare(a.Path, b.Path) }

// validate makes every check that needs no change to the machine.
func (s *Spec) validate() error {
	switch {
	case s.Tier != Namespaces && s.Tier != Landlock:
		return fmt.Errorf("unknown sandbox tier %q", s.Tier)
	case s.Discards && s.Tier != Namespaces:
		return fmt.Errorf("the %s tier has no mounts, so it cannot throw writes away; that takes the %s tier", s.Tier, Namespaces)
	case s.Discards && s.Shared != nil:
		return errors.New("a shared sandbox cannot throw writes away")
	case s.Discards && s.Gate != nil || s.Hides && s.Gate == nil:
		return errors.New("a gate is needed to hide files, and cannot throw writes away")
	case s.Tier == Landlock && len(s.Hidden) > 0:
		return fmt.Errorf("the %s tier has no mounts, so it cannot cover a path", s.Tier)
	case s.Dir != "" && !path.IsAbs(s.Dir):
		return fmt.Errorf("the working directory %q is not absolute", s.Dir)
	}
	for _, text := range slices.Concat(s.Args, s.Env) {
		if strings.ContainsRune(text, 0) {
			return errors.New("an argument or variable contains a NUL byte")
		}
	}
	for _, p := range s.Paths {
		if err := CheckPath(p.Path); err != nil {
			return err
		}
	}
	return s.Tier.CheckResources(s.Resources)
}
