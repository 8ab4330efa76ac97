//go:build linux && (amd64 || arm64)

package machine_test

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/launch/machine"
	"github.com/skillhold/skillhold/internal/launch/plan"
	"github.com/skillhold/skillhold/internal/point/journal"
	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
	"github.com/skillhold/skillhold/manifest"
)

// A project is a folder in which the workspace profile runs a skill that declares nothing.
type project struct {
	t          testing.TB
	dir, state string
	machine    *machine.Machine
	grant      *enforce.Grant
}

func newProject(t testing.TB, tier sandbox.Tier) *project {
	return projectIn(t, tier, sandboxtest.TempDir(t))
}

// projectIn keeps the project, the home and the state folder in one folder.
func projectIn(t testing.TB, tier sandbox.Tier, folder string) *project {
	t.Helper()
	p := &project{t: t, dir: folder + "/project", state: folder + "/state"}
	env := map[string]string{"HOME": folder + "/home", "TMPDIR": folder + "/tmp"}
	for _, made := range []string{p.dir, env["HOME"], env["TMPDIR"]} {
		require.NoError(t, os.MkdirAll(made, 0o755))
	}
	profile, err := enforce.Builtin("workspace")
	require.NoError(t, err)
	profile.Sandbox.Tiers = []string{string(tier)}
	profile.Variables = map[string]string{"PROJECT_DIR": p.dir, "HOME": env["HOME"]}
	p.machine, err = machine.New(t.Context(), machine.Config{Profile: profile, LookupEnv: func(name string) (string, bool) {
		value, ok := env[name]
		return value, ok
	}})
	require.NoError(t, err)
	p.grant, err = p.machine.Host.Load(t.Context(), &manifest.Manifest{Name: "undeclared"})
	require.NoError(t, err)
	return p
}

// write makes files, each with its own name as its text.
func (p *project) write(names ...string) {
	p.t.Helper()
	for _, name := range names {
		p.save(name, name+"\n")
	}
}

// save replaces a file as an editor does.
func (p *project) save(name, text string) {
	p.t.Helper()
	name = filepath.Join(p.dir, name)
	require.NoError(p.t, os.MkdirAll(filepath.Dir(name), 0o755))
	require.NoError(p.t, os.WriteFile(p.dir+"/../saved", []byte(text), 0o644))
	require.NoError(p.t, os.Rename(p.dir+"/../saved", name))
}

// A command is one that has started in a project.
type command struct {
	*machine.Running
	journal *journal.Journal
}

func (p *project) start(stdin io.Reader, output io.Writer, args ...string) command {
	p.t.Helper()
	j := journal.New(journal.Options{State: p.state, Project: p.dir})
	running, err := p.machine.Start(p.t.Context(), machine.Command{
		Grant: p.grant, Target: plan.Command(args), Dir: p.dir, Journal: j, Watching: machine.Denials,
		Stdin: stdin, Stdout: output, Stderr: output,
	})
	require.NoError(p.t, err)
	p.t.Cleanup(func() { _ = j.Close() })
	return command{running, j}
}

// run requires that a command succeeds, and returns its output.
func (p *project) run(args ...string) (string, *journal.Journal) {
	p.t.Helper()
	var output bytes.Buffer
	c := p.start(nil, &output, args...)
	end, err := c.Wait()
	require.NoError(p.t, err, output.String())
	require.Zero(p.t, end.Status, output.String())
	return output.String(), c.journal
}

// denied returns a command's output, and the requests that it was denied.
func (p *project) denied(args ...string) (_ string, requests []string) {
	p.t.Helper()
	var output bytes.Buffer
	end, err := p.start(nil, &output, args...).Wait()
	require.NoError(p.t, err, output.String())
	for _, denial := range end.Report.Denials {
		requests = append(requests, denial.Request)
	}
	return output.String(), requests
}

func (p *project) shell(script string) string {
	p.t.Helper()
	output, _ := p.run("bash", "-ec", script)
	return output
}

// describe lists all that an undo must restore of a tree. Files that share an inode share a number.
func describe(t testing.TB, top string, withTimes bool) string {
	t.Helper()
	var lines strings.Builder
	numbers := map[uint64]int{}
	require.NoError(t, filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error {
		require.NoError(t, err)
		info, err := entry.Info()
		require.NoError(t, err)
		inode := info.Sys().(*syscall.Stat_t).Ino
		if info.Mode().Type() == fs.ModeSymlink {
			inode = 0 // the gate gives a link a second name by copying it
		}
		if numbers[inode] == 0 {
			numbers[inode] = len(numbers) + 1
		}
		target, _ := os.Readlink(name)
		note := make([]byte, 16)
		size, _ := unix.Lgetxattr(name, "user.note", note)
		fmt.Fprintf(&lines, ".%s %v #%d %q %q", name[len(top):], info.Mode(), numbers[inode], strings.TrimPrefix(target, top), note[:max(size, 0)])
		if info.Mode().IsRegular() {
			text, err := os.ReadFile(name)
			require.NoError(t, err)
			fmt.Fprintf(&lines, " %q", text)
		}
		if info.Mode().IsRegular() && withTimes {
			fmt.Fprint(&lines, " ", info.ModTime().UnixNano())
		}
		lines.WriteString("\n")
		return nil
	}))
	return lines.String()
}
