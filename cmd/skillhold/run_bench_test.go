//go:build linux && (amd64 || arm64)

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
)

// pythonJob is a skill's usual script: some imports, and a table turned into a summary.
const pythonJob = `
import argparse, csv, json, logging, pathlib, statistics, subprocess, tempfile
parser = argparse.ArgumentParser()
parser.add_argument("table", type=pathlib.Path)
rows = list(csv.DictReader(parser.parse_args().table.open()))
print(json.dumps({"mean": statistics.mean(int(row["n"]) for row in rows)}))
`

// BenchmarkRun times whole processes, in turns, and reports medians: skillhold run as it
// is by default, the same with --no-observe, and bubblewrap with the same namespaces and paths.
func BenchmarkRun(b *testing.B) {
	sandboxtest.Require(b, sandbox.Namespaces)
	bwrap, dir := sandboxtest.Program(b, "bwrap"), sandboxtest.TempDir(b)
	binary, skill, data := filepath.Join(dir, "skillhold"), filepath.Join(dir, "skill"), filepath.Join(dir, "data")
	output, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput()
	require.NoError(b, err, "%s", output)
	writeInputs(b, skill, data)

	for _, job := range []struct {
		name, reads string
		args        []string
	}{
		{"true", data + "/table.csv", []string{sandboxtest.Program(b, "true")}},
		{"python", data + "/table.csv", []string{sandboxtest.Program(b, "python3"), skill + "/job.py", data + "/table.csv"}},
		{"grep", data, []string{sandboxtest.Program(b, "grep"), "-rl", "needle", data}},
	} {
		run := []string{binary, "run", "--yes", "--exec", "--grant", "filesystem:read:" + job.reads, skill}
		commands := [][]string{
			slices.Concat(run, []string{"--"}, job.args),
			slices.Concat(run, []string{"--no-observe", "--"}, job.args),
			slices.Concat([]string{bwrap}, bubblewrapFlags(b, binary, job.args[0], skill, job.reads), job.args),
		}
		b.Run(job.name, func(b *testing.B) {
			medians := timeInTurns(b, commands)
			b.ReportMetric(0, "ns/op")
			for i, name := range []string{"run", "unobserved", "bwrap"} {
				b.ReportMetric(medians[i]*1000, name+"-ms")
			}
			b.ReportMetric(medians[0]/medians[1], "run/unobserved")
			b.ReportMetric(medians[0]/medians[2], "run/bwrap")
		})
	}
}

func writeInputs(b *testing.B, skill, data string) {
	files := map[string]string{
		skill + "/skill.json": `{"name": "skill", "capabilities": []}`, skill + "/job.py": pythonJob,
		data + "/table.csv": "n\n", data + "/found": "needle\n",
	}
	for i := range 10_000 {
		files[fmt.Sprintf("%s/%d/%d.txt", data, i/100, i)] = "a line of hay\n"
	}
	for i := range 1000 {
		files[data+"/table.csv"] += fmt.Sprintln(i)
	}
	for name, content := range files {
		require.NoError(b, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(b, os.WriteFile(name, []byte(content), 0o644))
	}
}

func bubblewrapFlags(b *testing.B, binary string, paths ...string) []string {
	output, err := exec.Command(binary, "probe", "--format", "json").Output()
	require.NoError(b, err)
	var probed struct{ Baseline []string }
	require.NoError(b, json.Unmarshal(output, &probed))
	return sandboxtest.BubblewrapFlags(append(probed.Baseline, paths...))
}

func timeInTurns(b *testing.B, commands [][]string) (medians []float64) {
	seconds := make([][]float64, len(commands))
	for b.Loop() {
		for i, command := range commands {
			began := time.Now()
			output, err := exec.Command(command[0], command[1:]...).CombinedOutput()
			seconds[i] = append(seconds[i], time.Since(began).Seconds())
			require.NoError(b, err, "%s", output)
			require.NotContains(b, string(output), "denied")
		}
	}
	for _, times := range seconds {
		slices.Sort(times)
		medians = append(medians, times[len(times)/2])
	}
	return medians
}
