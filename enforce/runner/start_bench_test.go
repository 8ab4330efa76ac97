//go:build linux && (amd64 || arm64)

package runner_test

import (
	"os/exec"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/enforce/runner"
	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
)

// BenchmarkStart runs /bin/true to its end in each tier and under bubblewrap, in
// turns, so that the machine's load falls on all alike. Bubblewrap gets the same
// namespaces and paths, and has no Landlock ruleset or seccomp filter to install.
func BenchmarkStart(b *testing.B) {
	sandboxtest.Require(b, sandbox.Namespaces)
	bwrap := sandboxtest.Program(b, "bwrap")
	namespaces, baseline := trueIn(b, sandbox.Namespaces)
	landlock, _ := trueIn(b, sandbox.Landlock)
	flags := append(sandboxtest.BubblewrapFlags(append(baseline, "/bin/true")), "/bin/true")
	contenders := []func() error{namespaces, landlock, func() error { return exec.Command(bwrap, flags...).Run() }}

	compare := func(b *testing.B) {
		spent := make([]time.Duration, len(contenders))
		for b.Loop() {
			for i, contender := range contenders {
				// The kernel takes namespaces down after their process has gone, which must not fall on the next one.
				time.Sleep(20 * time.Millisecond)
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

func trueIn(b *testing.B, tier sandbox.Tier) (run func() error, baseline []string) {
	r, err := runner.New(b.Context(), runner.Config{Profile: enforce.Config{Sandbox: enforce.Sandbox{Tiers: []string{string(tier)}}}})
	require.NoError(b, err)
	grant, err := r.Host().Combine()
	require.NoError(b, err)
	return func() error { return r.Command(b.Context(), grant, "/bin/true").Run() }, r.Report().Baseline
}

// BenchmarkNew is the cost of probing, which a host pays once.
func BenchmarkNew(b *testing.B) {
	sandboxtest.Require(b, sandbox.Namespaces)
	for b.Loop() {
		_, err := runner.New(b.Context(), runner.Config{})
		require.NoError(b, err)
	}
}
