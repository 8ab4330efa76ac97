//go:build linux && (amd64 || arm64)

package sandbox_test

import (
	"os/exec"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/internal/sandbox"
	"github.com/skillhold/skillhold/internal/sandbox/sandboxtest"
)

// BenchmarkStart runs /bin/true to its end in each tier and under bubblewrap, in
// turns, so that the machine's load falls on all alike. Bubblewrap gets the same
// namespaces and mounts, and has no Landlock ruleset or seccomp filter to install.
func BenchmarkStart(b *testing.B) {
	sandboxtest.Require(b, sandbox.Namespaces)
	bwrap := sandboxtest.Program(b, "bwrap")
	namespaces, landlock := system(b, sandbox.Namespaces, "/bin/true"), system(b, sandbox.Landlock, "/bin/true")
	flags := []string{
		"--unshare-all", "--die-with-parent", "--new-session", "--clearenv", "--cap-drop", "ALL",
		"--proc", "/proc", "--dev", "/dev", "--tmpfs", "/home", "--tmpfs", "/tmp",
	}
	for _, path := range namespaces.Paths {
		flags = append(flags, "--ro-bind", path.Path, path.Path)
	}
	for _, link := range namespaces.Links {
		flags = append(flags, "--symlink", link.Target, link.Path)
	}
	flags = append(flags, "/bin/true")

	start := func(spec sandbox.Spec) error {
		process, err := sandbox.Start(b.Context(), spec)
		if err != nil {
			return err
		}
		return wait(process)
	}
	compare := func(b *testing.B) {
		var spent [3]time.Duration
		for b.Loop() {
			for i, contender := range []func() error{
				func() error { return start(namespaces) },
				func() error { return start(landlock) },
				exec.Command(bwrap, flags...).Run,
			} {
				began := time.Now()
				require.NoError(b, contender())
				spent[i] += time.Since(began)
			}
		}
		b.ReportMetric(0, "ns/op")
		for i, name := range []string{"namespaces", "landlock", "bwrap"} {
			b.ReportMetric(spent[i].Seconds()*1000/float64(b.N), name+"-ms")
		}
		b.ReportMetric(float64(spent[0])/float64(spent[2]), "namespaces/bwrap")
	}

	b.Run("heap=small", compare)
	heap := make([]byte, 1<<30)
	for i := 0; i < len(heap); i += 4096 {
		heap[i] = 1
	}
	b.Run("heap=1GiB", compare)
	runtime.KeepAlive(heap)
}
