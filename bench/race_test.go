package bench

import (
	"slices"
	"testing"
	"time"
)

type entrant struct {
	name string
	run  func()
}

// race runs the entrants in turn, so that a noisy moment hits them all, and
// reports each one's median time for a run, over batches of runs.
func race(b *testing.B, batch int, unit time.Duration, entrants ...entrant) {
	times := make([][]time.Duration, len(entrants))
	for b.Loop() {
		for i, e := range entrants {
			start := time.Now()
			for range batch {
				e.run()
			}
			times[i] = append(times[i], time.Since(start))
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, e := range entrants {
		slices.Sort(times[i])
		median := float64(times[i][len(times[i])/2]) / float64(batch)
		b.ReportMetric(median/float64(unit), e.name+"-"+unit.String()[1:])
	}
}
