//go:build linux && (amd64 || arm64)

package sandbox_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
)

func TestASocketAsAStreamLeadsNowhereElse(t *testing.T) {
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		given, other := listenUDP(t), listenUDP(t)
		conn, err := net.DialUDP("udp4", nil, given.LocalAddr().(*net.UDPAddr))
		require.NoError(t, err)
		defer conn.Close()
		stream, err := conn.File()
		require.NoError(t, err)
		defer stream.Close()
		python := func(word string) []string {
			return []string{sandboxtest.Program(t, "python3"), "-IS", "-c", fmt.Sprintf(
				"import os, _socket\nos.write(1, b%[1]q)\n_socket.socket(fileno=1).sendto(b%[1]q, ('127.0.0.1', %d))", word, other.LocalAddr().(*net.UDPAddr).Port)}
		}

		spec := system(t, tier, python("confined")...)
		spec.Stdout = stream
		process, err := sandbox.Start(t.Context(), spec)
		require.NoError(t, err)
		assert.Equal(t, exit{Code: 1}, wait(process))
		assert.Equal(t, "confined", receive(t, given))

		args := python("control")
		control := exec.Command(args[0], args[1:]...)
		control.Stdout = stream
		require.NoError(t, control.Run())
		assert.Equal(t, "control", receive(t, other), "the first to arrive")
	})
}

func listenUDP(t *testing.T) net.PacketConn {
	conn, err := net.ListenPacket("udp4", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func receive(t *testing.T, conn net.PacketConn) string {
	require.NoError(t, conn.SetDeadline(time.Now().Add(patience)))
	data := make([]byte, 64)
	n, _, err := conn.ReadFrom(data)
	require.NoError(t, err)
	return string(data[:n])
}

func TestADeviceAsAStreamIsOnAReadOnlyMount(t *testing.T) {
	sandboxtest.Require(t, sandbox.Namespaces)
	args := []string{sandboxtest.Program(t, "python3"), "-IS", "-c", "import os; print(bool(os.fstatvfs(0).f_flag & os.ST_RDONLY))"}
	for _, name := range sandbox.Devices() {
		device, err := os.Open(name)
		require.NoError(t, err)
		defer device.Close()
		spec := system(t, sandbox.Namespaces, args...)
		spec.Stdin = device
		output, err := run(t.Context(), spec)
		assert.NoError(t, err)
		assert.Equal(t, "True", strings.TrimSpace(output), name)
	}
}
