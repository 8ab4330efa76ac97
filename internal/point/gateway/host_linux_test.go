package gateway

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// asHost runs the test again in a process of its own, where isHost is true.
func asHost(t *testing.T) *exec.Cmd {
	host := exec.Command("/proc/self/exe", "-test.run=^"+t.Name()+"$")
	host.Env = append(os.Environ(), "AS_HOST=1", "GORACE=atexit_sleep_ms=0")
	return host
}

func isHost() bool { return os.Getenv("AS_HOST") != "" }

func TestAServerBehindALauncherDiesWithAKilledHost(t *testing.T) {
	if isHost() {
		// The inner shell ignores its input, and so does not end when the host's end of that closes.
		p, err := startProcess(Command{Path: "/bin/sh", Args: []string{"-c", `/bin/sh -c 'echo $$; exec /bin/sleep 120'; :`}})
		require.NoError(t, err)
		_, _ = io.Copy(os.Stdout, p.stdout)
		return
	}
	host := asHost(t)
	out, err := host.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, host.Start())
	line, err := bufio.NewReader(out).ReadString('\n')
	server := strings.TrimSpace(line)
	assert.NoError(t, err)
	assert.False(t, gone(server), "the control")
	require.NoError(t, host.Process.Kill())
	require.Error(t, host.Wait())
	assert.Eventually(t, func() bool { return gone(server) }, time.Minute, 5*time.Millisecond)
}

func TestLargeCallsAtOnceTakeBoundedMemory(t *testing.T) {
	if !isHost() {
		output, err := asHost(t).CombinedOutput()
		require.NoError(t, err, "%s", output)
		return
	}
	// Calls that the tool holds on to until all have come: none may wait for another's memory.
	const calls, commands = 16, 4
	var arrived, calling sync.WaitGroup
	arrived.Add(calls)
	tool := Tool{name: "hold", call: func(_ context.Context, c *call) (*result, error) {
		c.dropArguments()
		arrived.Done()
		arrived.Wait()
		return &result{release: func() {}}, nil
	}}
	var gateways []*Gateway
	for range commands {
		gateways = append(gateways, New(Config{Tools: []Tool{tool}, Check: func(string) (string, error) { return "", nil }}))
	}
	body := rpc("tools/call", `{"name":"hold","arguments":{"v":[`+strings.Repeat(`{"a":0},`, maxRequestBytes/8-20)+`0]}}`)
	for i := range calls {
		calling.Go(func() { assert.Contains(t, post(gateways[i%commands], body).Body.String(), `"result"`) })
	}
	calling.Wait()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	assert.Less(t, memory.HeapSys, uint64(120<<20), "all that the heap has ever taken")
}
