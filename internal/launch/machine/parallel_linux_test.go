//go:build linux && (amd64 || arm64)

package machine_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
)

func TestReadersSideBySideEachGetTheirOwnAnswer(t *testing.T) {
	t.Parallel()
	const readers = 6
	const script = `
read_often() {
	for n in {1..300}; do
		read -r text <plain$1; [ "$text" = plain$1 ]
		if read -r text 2>/dev/null <$1/.env; then echo "read $text"; fi
		if ((n % 100 == 0)); then echo $n >made$1; fi
	done
	echo done
}
for reader in $(seq $0); do read_often $reader & done
wait`
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		p := newProject(t, tier)
		for i := 1; i <= readers; i++ {
			p.write(fmt.Sprint("plain", i), fmt.Sprint(i, "/.env"))
		}
		var output bytes.Buffer
		end, err := p.start(nil, &output, "bash", "-ec", script, fmt.Sprint(readers)).Wait()
		require.NoError(t, err)
		assert.Equal(t, string(bytes.Repeat([]byte("done\n"), readers)), output.String())
		for i := 1; i <= readers; i++ {
			assert.Contains(t, fmt.Sprint(end.Report.Denials), fmt.Sprintf("%s/%d/.env", p.dir, i))
		}
	})
}

// The supervisor binds a caller to a processor for a moment, and keeps its files of /proc open.
// A package manager makes folders and their entries side by side, and tries again after ENOENT.
func TestAChangeInAFolderThatIsJustBeingMadeIsNeverRefused(t *testing.T) {
	t.Parallel()
	const script = `
import errno, os
changes = dict(mkdir=os.mkdir, mkfifo=os.mkfifo, symlink=lambda to: os.symlink("file", to), create=lambda to: open(to, "w").close(),
    link=lambda to: os.link("file", to), rename=lambda to: (os.rename("file", to), open("file", "w").close()))
open("file", "w").close()
for name, change in changes.items():
    wait, go = os.pipe()
    if os.fork() == 0:
        for i in range(100):
            os.read(wait, 1)
            os.mkdir(f"{name}{i}")
        os._exit(0)
    for i in range(100):
        os.write(go, b".")
        while True:
            try: change(f"{name}{i}/entry")
            except FileNotFoundError: continue
            except OSError as error: print(name, errno.errorcode[error.errno])
            break
    os.wait()
print("done")`
	python := sandboxtest.Program(t, "python3")
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		output, _ := newProject(t, tier).run(python, "-ISc", script)
		assert.Equal(t, "done\n", output)
	})
}

func TestACallerSeesNothingOfHowItIsServed(t *testing.T) {
	t.Parallel()
	const script = `
import os, sys
def work(n):
    processors = os.sched_getaffinity(0)
    for i in range(300):
        folder, umask = "ab"[i % 2], (0o022, 0o077)[i % 3 == 0]
        os.chdir(f"{top}/{folder}")
        os.umask(umask)
        assert open("name").read().strip() == f"{folder}/name"
        opened = os.open(f"{top}/{'ba'[i % 2]}", os.O_RDONLY)
        assert open(os.open("name", os.O_RDONLY, dir_fd=opened)).read().strip() == f"{'ba'[i % 2]}/name"
        os.close(opened)
        if i % 20 == 0:
            with open(f"made-{n}-{i}", "w") as made:
                assert os.fstat(made.fileno()).st_mode & 0o777 == 0o666 & ~umask
        assert os.sched_getaffinity(0) == processors
top = os.getcwd()
work("alone")
for n in range(3):
    if os.fork() == 0:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-n:])
        work(n)
        os._exit(0)
print([os.wait()[1] for _ in range(3)])`
	sandboxtest.Program(t, "python3")
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		p := newProject(t, tier)
		p.write("a/name", "b/name")
		var output bytes.Buffer
		_, err := p.start(nil, &output, "python3", "-c", script).Wait()
		require.NoError(t, err)
		assert.Equal(t, "[0, 0, 0]\n", output.String())
	})
}

func TestNoThreadSeesAnotherBoundToAProcessor(t *testing.T) {
	const script = `
import os, sys, threading
sys.setswitchinterval(1e-4)
seen, usual, isDone = [], os.sched_getaffinity(0), False
def look():
    while not isDone:
        if (theirs := os.sched_getaffinity(os.getpid())) != usual: seen.append(theirs)
def read():
    for _ in range(300): os.close(os.open("file", os.O_RDONLY))
read()
looker = threading.Thread(target=look)
looker.start()
read()
isDone = True
looker.join()
print(seen[:1])`
	inEachTier(t, func(t *testing.T, p *project, _ sandbox.Tier) {
		p.write("file")
		output, _ := p.run(sandboxtest.Program(t, "python3"), "-ISc", script)
		assert.Equal(t, "[]\n", output)
	})
}

func TestTheHostGetsItsThreadsAndDescriptorsBack(t *testing.T) {
	// More readers wait for a pipe than the supervisor serves, so some are turned away.
	const script = `
import os, subprocess, threading
subprocess.run("for n in 1 2 3 4; do (for i in {1..300}; do : <file; done) & done; wait", shell=True, executable="bash")
os.mkfifo("pipe")
threading.stack_size(1 << 16)
refused = threading.Semaphore(0)
def wait():
    try: os.open("pipe", os.O_RDONLY)
    except BlockingIOError: refused.release()
for _ in range(266): threading.Thread(target=wait, daemon=True).start()
for _ in range(10): refused.acquire()
os._exit(0)`
	t.Parallel()
	sandboxtest.Require(t, sandbox.Namespaces)
	sandboxtest.Isolated(t, func() {
		debug.SetGCPercent(-1) // which would close a forgotten file
		var usual unix.CPUSet
		require.NoError(t, unix.SchedGetaffinity(0, &usual))
		scheduling, err := unix.SchedGetAttr(0, 0)
		require.NoError(t, err)
		p := newProject(t, sandbox.Namespaces)
		p.write("file")
		p.run(sandboxtest.Program(t, "python3"), "-ISc", script)

		descriptors, _ := filepath.Glob("/proc/self/fd/*")
		require.NotEmpty(t, descriptors)
		for _, descriptor := range descriptors {
			name, _ := os.Readlink(descriptor) // Glob has closed its own
			assert.NotRegexp(t, `/pipe$|^/proc/\d+/(cwd|status|fd/)`, name)
		}
		threads, err := os.ReadDir("/proc/self/task")
		require.NoError(t, err)
		for _, thread := range threads {
			id, _ := strconv.Atoi(thread.Name())
			var allowed unix.CPUSet
			if now, err := unix.SchedGetAttr(id, 0); err == nil && unix.SchedGetaffinity(id, &allowed) == nil { // or it has ended
				assert.Equal(t, usual, allowed)
				assert.Equal(t, scheduling.Policy, now.Policy)
			}
		}
	})
}
