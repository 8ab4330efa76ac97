//go:build linux && (amd64 || arm64)

package machine_test

import (
	_ "embed"
	"os"
	"os/exec"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
)

//go:embed testdata/random_names.py
var randomNames string

func TestRandomNamesLeadWhereTheyDoUnconfined(t *testing.T) {
	inEachTier(t, func(t *testing.T, p *project, _ sandbox.Tier) {
		command := []string{sandboxtest.Program(t, "python3"), "-ISc", randomNames, "1", "4000"}
		control := exec.Command(command[0], command[1:]...)
		control.Dir = sandboxtest.TempDir(t)
		want, err := control.CombinedOutput()
		require.NoError(t, err, "%s", want)

		got, _ := p.run(command...)
		gotLines := strings.Split(got, "\n")
		for i, line := range strings.Split(string(want), "\n") {
			require.Equal(t, line, gotLines[i], "call %d", i)
		}
	})
}

// A password manager may offer .env as a pipe, and takes each open for a request.
func TestAHiddenPipeIsNeverOpened(t *testing.T) {
	inEachTier(t, func(t *testing.T, p *project, _ sandbox.Tier) {
		for name, wantsOpen := range map[string]bool{"plain": true, ".env": false} {
			require.NoError(t, unix.Mkfifo(p.dir+"/"+name, 0o600))
			events, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
			require.NoError(t, err)
			defer unix.Close(events)
			_, err = unix.InotifyAddWatch(events, p.dir+"/"+name, unix.IN_CLOSE_NOWRITE)
			require.NoError(t, err)
			writer, err := os.OpenFile(p.dir+"/"+name, os.O_RDWR, 0)
			require.NoError(t, err)
			defer writer.Close()

			assert.Equal(t, wantsOpen, p.shell("{ : <"+name+"; } 2>/dev/null && echo opened || :") != "", name)
			n, _ := unix.Read(events, make([]byte, 256))
			assert.Equal(t, wantsOpen, n > 0, name)
		}
	})
}

func TestTheMachineHasLocalhostAndOneUser(t *testing.T) {
	const script = `
import os, pwd, socket
server = socket.create_server(("localhost", 0))
socket.create_connection(("localhost", server.getsockname()[1]))
print([user.pw_uid == os.getuid() for user in pwd.getpwall()])`
	inEachTier(t, func(t *testing.T, p *project, _ sandbox.Tier) {
		output, denied := p.denied(sandboxtest.Program(t, "python3"), "-ISc", script)
		assert.Equal(t, "[True]\n", output)
		assert.Empty(t, denied)
		assert.Equal(t, 3, strings.Count(p.shell(`cp /etc/hosts copy; cat copy //etc/./hosts; cd /etc; cat hosts`), "127.0.0.1 localhost\n"))
	})
}

// Go sorts the addresses of a name by connecting to their port 53, and asks its questions through a socket that is connected likewise.
func TestSortingTheAddressesOfLocalhostIsNoLookUp(t *testing.T) {
	t.Parallel()
	const script = `
import socket, sys
server = sys.argv[1] or open("/etc/resolv.conf").read().split()[1]
socket.socket(type=getattr(socket, sys.argv[2])).connect_ex((server, 53))`
	sandboxtest.Require(t, sandbox.Namespaces)
	p, python := newProject(t, sandbox.Namespaces), sandboxtest.Program(t, "python3")
	_, denied := p.denied(python, "-ISc", script, "127.0.0.1", "SOCK_DGRAM")
	assert.Empty(t, denied)
	for server, kind := range map[string]string{"": "SOCK_DGRAM", "127.0.0.1": "SOCK_STREAM"} {
		_, denied = p.denied(python, "-ISc", script, server, kind)
		assert.Equal(t, []string{"look up a host's name"}, denied, kind)
	}
}

func TestRemovingAFileOfTheUsersHomeIsNamed(t *testing.T) {
	inEachTier(t, func(t *testing.T, p *project, _ sandbox.Tier) {
		p.write("../home/notes")
		_, denied := p.denied("sh", "-c", `: >"$TMPDIR/own"; : >~/own; unlink "$TMPDIR/own"; unlink ~/own; unlink ~/notes`)
		assert.Equal(t, []string{"remove " + path.Dir(p.dir) + "/home/notes"}, denied)
	})
}
