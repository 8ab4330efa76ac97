// Package sandbox starts a process that can reach only the paths it is given,
// and no network. It knows nothing of grants: launch/plan turns one into a [Spec].
//
// The host decides everything here, and package shim carries it out in a new
// process. Any step that fails fails the start; nothing is best effort.
// docs/tiers.md lists what each tier stops and what it does not.
package sandbox

import (
	"errors"
	"io"
	"syscall"

	"github.com/skillhold/skillhold/internal/point/sandbox/shim"
)

// Tier is a set of kernel mechanisms.
type Tier string

const (
	// Namespaces gives the process its own file system, processes and network, under Landlock and seccomp.
	Namespaces Tier = "namespaces"
	// Landlock uses Landlock and seccomp alone.
	Landlock Tier = "landlock"
)

// Access is a set of rights on a path and on everything below it.
type Access = shim.Access

// The rights. Each includes reading.
const (
	Read  = shim.Read
	Write = shim.Write
	Exec  = shim.Exec
	// File qualifies the others: they hold only while the path is no folder.
	File = shim.File
)

// Path gives access to a file or a tree. Its path is absolute and has no link
// in it; one that has a link by the time of the start fails the start. A missing
// path that is writable, and not optional, is made, as a folder unless its access has [File], and is
// removed at the end if it is still empty.
type Path = shim.Rule

// Link is a symbolic link, or a folder, that a name leads through. It gives no access.
type Link = shim.Link

// Spec describes one confined process.
type Spec struct {
	Tier    Tier
	Program string   // absolute, or relative to Dir; it needs a path with Exec
	Args    []string // with the program's name first
	Env     []string // the whole environment, but for a private HOME and TMPDIR where it has none
	Dir     string   // absolute, or empty for the host's; it grants nothing

	Paths     []Path
	Links     []Link   // as [Resolve] gives them, so that those names work in the sandbox too
	Hidden    []string // link-free paths that a mount covers, even inside a path; namespaces tier only
	Marks     []string // link-free paths at which an empty file stands for the host's, unless a path shows that; namespaces tier only
	RunsAll   bool     // whatever can be read can be executed
	RunsTemp  bool     // so can what is in the private /tmp, TMPDIR and HOME
	Discards  bool     // no write reaches the host; namespaces tier only
	Settings  []Setting
	Resources Resources
	Ports     []int  // loopback ports inside the sandbox on which the host listens
	TempRoot  string // where the landlock tier keeps the private folders
	// Gate, if set, makes each change in the writable paths, where the kernel then denies the process all
	// of them. With Hides, it is also asked about each file that is read. Both need a seccomp listener.
	Gate  Gate
	Hides bool
	// Blank lists files that are read as empty where no path gives them. It is for the landlock tier, which cannot leave a file out, and needs Hides.
	Blank []string
	// Home is the user's real home folder, if any. The private HOME gets links to the paths in it.
	Home string
	// LastingHome, if set, is a link-free folder of the host's that takes the place of the private HOME.
	// It is writable and as private, but outlives the process. The caller fills it: it gets no links or Settings.
	LastingHome string
	// Salvage, if set, is shown each private folder before it goes, once no process is left to write it.
	// Those of a Shared go with that, and are shown to the Salvage that it was made with.
	Salvage func(PrivateFolder) error
	// Watch, if set, is shown what the process tries, one attempt at a time. See [Process.Unwatched].
	Watch func(Attempt)
	// Shared, if set, gives the sandbox its private folders and, unless OwnNetwork is set, its network.
	// The program is then not started, and the streams are not used: see [Process.Run].
	Shared     *Shared
	OwnNetwork bool

	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Command is a program with its arguments and environment. Its other fields are not used.
type Command = shim.Plan

// ErrEnded says that a shared sandbox, or its keeper, is gone.
var ErrEnded = errors.New("the sandbox has ended")

// Setting is a file that the private HOME starts with.
type Setting struct {
	Name, Content string
	Variable      string // if any, it is set to the file's path, unless the environment has it
}

// Status is how a process ended. The zero Status is success.
type Status struct {
	Code   int            // the exit status, or -1 after a signal
	Signal syscall.Signal // zero unless a signal ended it
}

// PrivatePrefix starts the name of each folder in [Spec.TempRoot] that holds a sandbox's private ones.
const PrivatePrefix = "skillhold-private-"

// Devices lists the device nodes that every process may read and write.
func Devices() []string {
	return []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}
}

// PrivateFolder is a sandbox's own /tmp, /var/tmp, TMPDIR or HOME.
type PrivateFolder struct {
	// Name is how a user knows it, such as /tmp or ~, and Path is how the host reaches it.
	Name, Path string
	IsHome     bool
}

// ScratchFolders lists the places that are private in the namespaces tier, unless a path shows the host's.
func ScratchFolders() []string { return []string{"/tmp", "/var/tmp"} }
