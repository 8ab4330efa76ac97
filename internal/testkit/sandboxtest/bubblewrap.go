package sandboxtest

import (
	"os"
	"slices"

	"github.com/skillhold/skillhold/internal/point/sandbox"
)

// BubblewrapFlags gives the benchmarks' peer the namespaces of that tier, and paths to read.
func BubblewrapFlags(paths []string) []string {
	flags := []string{
		"--unshare-all", "--die-with-parent", "--new-session", "--clearenv", "--setenv", "LANG", "C.UTF-8", "--cap-drop", "ALL",
		"--proc", "/proc", "--dev", "/dev", "--tmpfs", "/home", "--tmpfs", "/tmp",
	}
	for _, path := range paths {
		if !slices.Contains(sandbox.Devices(), path) {
			flags = append(flags, "--ro-bind", path, path)
		}
	}
	for _, path := range []string{"/lib", "/lib64"} {
		if target, err := os.Readlink(path); err == nil {
			flags = append(flags, "--symlink", target, path)
		}
	}
	return flags
}
