//go:build linux && (amd64 || arm64)

package runner

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
	"github.com/skillhold/skillhold/manifest"
)

const requestsInBatch = 25

// BenchmarkModelProxy has one client program post to one service: unconfined through
// a bare reverse proxy, and in each tier through an upstream that reads each request
// and logs it. They take turns, so that the machine's load falls on all alike.
func BenchmarkModelProxy(b *testing.B) {
	sandboxtest.Require(b, sandbox.Namespaces)
	self, err := os.Executable()
	require.NoError(b, err)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, "hello")
	}))
	defer service.Close()
	target, err := url.Parse(service.URL)
	require.NoError(b, err)
	bare := httptest.NewServer(httputil.NewSingleHostReverseProxy(target))
	defer bare.Close()

	argv := []string{self, "-test.run=^TestModelClientProcess$", "client"}
	unconfined := exec.Command(argv[0], argv[1:]...)
	unconfined.Env = []string{"MODEL_URL=" + bare.URL}
	clients := []func(string){startClient(b, unconfined, &unconfined.Stdin, &unconfined.Stdout)}
	names := []string{"bare", "namespaces", "landlock"}
	for _, tier := range names[1:] {
		r, err := New(b.Context(), Config{Logger: slog.New(slog.NewJSONHandler(io.Discard, nil)), Profile: enforce.Config{
			Sandbox: enforce.Sandbox{Tiers: []string{tier}},
			Upstreams: map[string]enforce.Upstream{
				"llm:invoke": {URL: service.URL, Routes: []string{"POST /v1/messages"}, URLEnv: "MODEL_URL", Models: []string{"m"}},
			},
		}})
		require.NoError(b, err)
		grant, err := r.Host().Load(b.Context(), &manifest.Manifest{}, enforce.WithCapabilities("llm:invoke"))
		require.NoError(b, err)
		cmd := r.Command(b.Context(), grant, argv...)
		clients = append(clients, startClient(b, cmd, &cmd.Stdin, &cmd.Stdout))
	}

	for _, c := range []struct{ name, order string }{
		{"1kB", "1 false"}, {"64kB", "64 false"}, {"1kB,new-connections", "1 true"},
	} {
		b.Run(c.name, func(b *testing.B) {
			spent := make([]time.Duration, len(clients))
			for b.Loop() {
				for i, client := range clients {
					began := time.Now()
					client(c.order)
					spent[i] += time.Since(began)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(b.N*requestsInBatch)/spent[0].Seconds(), "bare-req/s")
			for i, name := range names[1:] {
				b.ReportMetric(100*spent[0].Seconds()/spent[i+1].Seconds(), name+"-%")
			}
		})
	}
}

type startable interface {
	Start() error
	Wait() error
}

// startClient returns a function that has the client send one batch.
func startClient(b *testing.B, cmd startable, stdin *io.Reader, stdout *io.Writer) func(order string) {
	theirOrders, orders, err := os.Pipe()
	require.NoError(b, err)
	defer theirOrders.Close()
	answers, theirAnswers, err := os.Pipe()
	require.NoError(b, err)
	defer theirAnswers.Close()
	*stdin, *stdout = theirOrders, theirAnswers
	require.NoError(b, cmd.Start())
	b.Cleanup(func() { _, _, _ = orders.Close(), cmd.Wait(), answers.Close() })
	lines := bufio.NewScanner(answers)
	return func(order string) {
		fmt.Fprintln(orders, order)
		require.True(b, lines.Scan())
		require.Equal(b, "done", lines.Text())
	}
}

// TestModelClientProcess reads orders: the kilobytes of a request, and whether each has a new connection.
func TestModelClientProcess(t *testing.T) {
	if flag.NArg() != 1 {
		t.Skip("this is a client that a benchmark starts")
	}
	turn := `{"role":"user","content":[{"type":"text","text":"` + strings.Repeat("word ", 90) + `"}]},`
	for orders := bufio.NewScanner(os.Stdin); orders.Scan(); fmt.Println("done") {
		var kilobytes int
		var fresh bool
		_, err := fmt.Sscan(orders.Text(), &kilobytes, &fresh)
		require.NoError(t, err)
		body := `{"model":"m","messages":[` + strings.Repeat(turn, 2*kilobytes) + `{}]}`
		for range requestsInBatch {
			request, err := http.NewRequest(http.MethodPost, os.Getenv("MODEL_URL")+"/v1/messages", strings.NewReader(body))
			require.NoError(t, err)
			request.Close = fresh
			reply, err := http.DefaultClient.Do(request)
			require.NoError(t, err)
			text, _ := io.ReadAll(reply.Body)
			require.NoError(t, reply.Body.Close())
			require.Equal(t, "hello", string(text))
		}
	}
}
