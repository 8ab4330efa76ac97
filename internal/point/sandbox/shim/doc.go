// Package shim is the part of the sandbox that runs between the host and the
// skill. The host executes its own binary again, and this package's init takes
// that process over before the rest of the program is initialised.
//
// The stages are:
//
//	namespaces tier:  host -> init (PID 1) -> skill
//	landlock tier:    host -> guard -> supervisor -> confine, which becomes the skill
//
// Sandboxes that share folders and a network have a keeper, which starts their init
// stages. In those, and under limits, init also starts a confine stage. In a shared
// sandbox that stage stays, and starts each command.
//
// A stage gets its [Plan] over a socket on descriptor 3, never through its
// arguments or environment, and ends the process tree when that socket closes.
//
// Go initialises a package as soon as its imports are ready, so this one imports
// golang.org/x/sys/unix and nothing that would keep it waiting longer: no os, no
// fmt. It then runs ahead of regexp and net, and so of most of a host's start-up.
package shim

// Self is the path by which every stage is executed.
const Self = "/proc/self/exe"

// Stage is the job of one execution of the shim.
type Stage string

// The stages.
const (
	StageInit       Stage = "init"
	StageGuard      Stage = "guard"
	StageKeeper     Stage = "keeper"
	StageProbe      Stage = "probe"
	stageSupervisor Stage = "supervisor"
	stageConfine    Stage = "confine"
)

const stageVariable = "SKILLHOLD_SHIM"

// Args returns the arguments of the stage, which only name it in a process list.
func (s Stage) Args() []string { return []string{"skillhold-" + string(s)} }

// Env returns the whole environment of the stage.
func (s Stage) Env() []string {
	// The last spares Go a search of the control groups.
	return []string{stageVariable + "=" + string(s), "GOMAXPROCS=2", "GODEBUG=containermaxprocs=0,updatemaxprocs=0"}
}
