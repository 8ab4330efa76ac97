package egress

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkUpstream compares an Upstream, with its limits, its reading of
// requests and a JSON audit log, to a bare reverse proxy. They take turns, so that the machine's load falls on both alike.
func BenchmarkUpstream(b *testing.B) {
	service := httptest.NewServer(http.HandlerFunc(hello))
	defer service.Close()
	target, err := url.Parse(service.URL)
	require.NoError(b, err)
	bare := httptest.NewServer(httputil.NewSingleHostReverseProxy(target))
	defer bare.Close()
	cfg := modelAt(service.URL)
	cfg.Model.API = "anthropic"
	cfg.Log = slog.New(slog.NewJSONHandler(&countingWriter{}, nil))
	held := "http://" + start(b, newUpstream(b, cfg))

	const batch = 20
	body := `{"model":"m","messages":[` + strings.Repeat(`{"role":"user","content":"`+strings.Repeat("x", 100)+`"},`, 8) + `{}]}`
	timeBatch := func(base string) time.Duration {
		began := time.Now()
		for range batch {
			resp, err := bare.Client().Post(base+"/v1/messages", "application/json", strings.NewReader(body))
			require.Equal(b, "hello", readReply(b, resp, err).body)
		}
		return time.Since(began)
	}
	var bareTime, heldTime time.Duration
	for b.Loop() {
		bareTime += timeBatch(bare.URL)
		heldTime += timeBatch(held)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(b.N*batch)/bareTime.Seconds(), "bare-req/s")
	b.ReportMetric(float64(b.N*batch)/heldTime.Seconds(), "upstream-req/s")
	b.ReportMetric(100*bareTime.Seconds()/heldTime.Seconds(), "%-of-bare")
}

type countingWriter struct{ n int }

func (w *countingWriter) Write(p []byte) (int, error) {
	w.n += len(p)
	return len(p), nil
}

// download pulls size bytes through a new tunnel, and gives what the whole process allocated meanwhile.
func download(t testing.TB, size int64) (allocated uint64) {
	source := listen(t)
	go func() {
		if c, err := source.Accept(); err == nil {
			defer c.Close()
			_, _ = io.CopyN(c, zeros{}, size)
		}
	}()
	w := dialWire(t, startProxy(t, granting(source.Addr().String())))
	defer w.Close()

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	require.Equal(t, http.StatusOK, w.send(t, request("CONNECT "+source.Addr().String())).status)
	var got countingWriter
	_, err := io.Copy(&got, w.in)
	runtime.ReadMemStats(&after)
	require.NoError(t, err)
	require.EqualValues(t, size, got.n)
	return after.TotalAlloc - before.TotalAlloc
}

func TestTunnelMemoryIsFlat(t *testing.T) {
	require.Less(t, download(t, 64<<20), uint64(2<<20))
}

// BenchmarkTunnel reports all that is allocated, freed or not: an upper bound on growth.
func BenchmarkTunnel(b *testing.B) {
	for _, c := range []struct {
		name string
		size int64
	}{{"16MiB", 16 << 20}, {"1GiB", 1 << 30}} {
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(c.size)
			var most uint64
			for b.Loop() {
				most = max(most, download(b, c.size))
			}
			b.ReportMetric(float64(most)/1024, "KiB-allocated")
		})
	}
}
