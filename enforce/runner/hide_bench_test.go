//go:build linux && (amd64 || arm64)

package runner_test

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/enforce/runner"
	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
	"github.com/skillhold/skillhold/manifest"
)

// BenchmarkHide measures what the workspace profile's patterns add to a command in a project
// of 100,000 files, as multiples of one find(1) over it. They take turns, so that the
// machine's load falls on all alike.
func BenchmarkHide(b *testing.B) {
	sandboxtest.Require(b, sandbox.Namespaces)
	project := sandboxtest.TempDir(b)
	for i := range 100_000 {
		folder := fmt.Sprintf("%s/package%d/folder%d", project, i/1000, i/10)
		if i%10 == 0 {
			require.NoError(b, os.MkdirAll(folder, 0o755))
		}
		name := fmt.Sprintf("file%d.js", i)
		if i%10_000 == 0 {
			name = ".env"
		}
		require.NoError(b, os.WriteFile(folder+"/"+name, nil, 0o644))
	}
	masked, err := enforce.Builtin("workspace")
	require.NoError(b, err)
	masked.Variables = map[string]string{"PROJECT_DIR": project, "HOME": sandboxtest.TempDir(b)}
	bare := masked
	bare.Hide, bare.ReadOnly = nil, nil
	with, without := timedTrue(b, masked), timedTrue(b, bare)

	var starting, ending, finding time.Duration
	for b.Loop() {
		start, end := with()
		bareStart, bareEnd := without()
		began := time.Now()
		require.NoError(b, exec.Command("find", project, "-name", ".env").Run())
		starting, ending, finding = starting+start-bareStart, ending+end-bareEnd, finding+time.Since(began)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(finding.Seconds()*1000/float64(b.N), "find-ms")
	b.ReportMetric(float64(starting)/float64(finding), "start/find")
	b.ReportMetric(float64(ending)/float64(finding), "end/find")
}

func timedTrue(b *testing.B, profile enforce.Config) func() (start, end time.Duration) {
	r, err := runner.New(b.Context(), runner.Config{Profile: profile})
	require.NoError(b, err)
	grant, err := r.Host().Load(b.Context(), &manifest.Manifest{Name: "undeclared"})
	require.NoError(b, err)
	return func() (start, end time.Duration) {
		cmd, began := r.Command(b.Context(), grant, "true"), time.Now()
		require.NoError(b, cmd.Start())
		start = time.Since(began)
		require.NoError(b, cmd.Wait())
		return start, time.Since(began) - start
	}
}
