//go:build linux && (amd64 || arm64)

package sandbox

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/sandbox/shim"
)

// A view is a sandbox's file system, and the rights that its plan gives there.
type view struct {
	tier     Tier
	rights   map[string]Access // on the host's paths
	covers   map[string]Access
	gated    map[string]Access // the writable ones that only the gate changes
	trees    map[string]bool   // those whose rights reach below them
	scratch  []string
	private  string
	home     string
	runsIn   []string // the folders in which whatever can be read can be run
	discards bool
	ports    map[uint16]bool
	loopback *signedLoopback // in the landlock tier

	entering sync.Mutex
	entered  atomic.Bool // spares most calls the lock
	// These are the sandbox's root and its namespace of processes, once a process has shown them.
	root, processes int
}

func newView(tier Tier, plan *shim.Plan, gated []Path) *view {
	v := &view{
		tier: tier, rights: map[string]Access{}, covers: map[string]Access{}, ports: map[uint16]bool{},
		gated: map[string]Access{}, trees: map[string]bool{},
		scratch: plan.Scratch, private: plan.Private, home: plan.Home, root: none, processes: none, discards: plan.Discards,
	}
	for _, rule := range plan.Rules {
		switch {
		case rule.Access == shim.ExecOnly:
			v.runsIn = append(v.runsIn, rule.Path)
		case rule.Access != shim.ListOnly && rule.Path != plan.Home && !slices.Contains(plan.Scratch, rule.Path):
			v.rights[rule.Path] |= rule.Access | Read
			v.trees[rule.Path] = v.trees[rule.Path] || rule.Access&File == 0
		}
	}
	for _, p := range gated {
		v.rights[p.Path] |= Write
		v.gated[p.Path] = p.Access
	}
	for _, cover := range plan.Covers {
		v.covers[cover] = Read
	}
	for _, port := range plan.Ports {
		v.ports[uint16(port)] = true
	}
	return v
}

// enter opens the sandbox's root, by way of one of its threads.
func (v *view) enter(thread uint32) (err error) {
	if v.entered.Load() {
		return nil
	}
	v.entering.Lock()
	defer v.entering.Unlock()
	if v.root == none {
		proc := "/proc/" + strconv.Itoa(int(thread))
		if v.root, err = unix.Open(proc+"/root", unix.O_PATH|unix.O_CLOEXEC, 0); err == nil {
			v.processes, _ = unix.Open(proc+"/ns/pid", unix.O_RDONLY|unix.O_CLOEXEC, 0) // [view.numbers] has another way
		}
	}
	v.entered.Store(err == nil)
	return err
}

func (v *view) close() {
	if v != nil && v.root != none {
		shim.CloseAll([]int{v.root, v.processes})
		v.root, v.processes = none, none
	}
}

func isInProc(name string) bool { return pathname.Within(name, "/proc") }

// rightsOn adds up the rules on the way, as Landlock does.
func (v *view) rightsOn(name string) (rights Access) {
	for ; name != ""; name = pathname.Parent(name) {
		rights |= v.rights[name]
	}
	return rights
}

// reads reports whether a rule lets a path be read. One for a file does not hold for a folder in its place.
func (v *view) reads(name string, isFolder bool) bool {
	if v.rights[name] != 0 && !isFolder {
		return true
	}
	for name != "" && !v.trees[name] {
		name = pathname.Parent(name)
	}
	return name != ""
}

// isGated reports whether only the gate can change a path.
func (v *view) isGated(name string) bool {
	if _, ok := v.gated[name]; ok {
		return true
	}
	return strings.HasPrefix(name, "/") && !v.isInPrivateFolder(name) && v.isGatedFolder(pathname.Parent(name))
}

// isGatedFolder reports whether only the gate can add to a folder, or remove from it.
func (v *view) isGatedFolder(name string) bool {
	if len(v.gated) == 0 || v.isInPrivateFolder(name) {
		return false
	}
	for ; name != ""; name = pathname.Parent(name) {
		if access, ok := v.gated[name]; ok && access&File == 0 {
			return true
		}
	}
	return false
}

// isInPrivateFolder reports whether a path lies in the private HOME or TMPDIR, wherever those are.
func (v *view) isInPrivateFolder(name string) bool {
	return pathname.Within(name, v.home) || pathname.Within(name, v.private+shim.HomeDir) || pathname.Within(name, v.private+shim.TempDir)
}
