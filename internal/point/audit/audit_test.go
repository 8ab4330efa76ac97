package audit

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRecord(t *testing.T) {
	for outcome, level := range map[Outcome]string{Allowed: "INFO", Denied: "WARN", Failed: "ERROR"} {
		var out strings.Builder
		a := Event{Outcome: outcome, Reason: "why", Point: "p", Request: "x" + strings.Repeat("é", 1000)}
		a.Record(t.Context(), nil)
		a.Record(t.Context(), slog.New(slog.NewTextHandler(&out, nil)))
		_, line, _ := strings.Cut(out.String(), " ")
		assert.Equal(t, "level="+level+" msg="+string(outcome)+" point=p request=x"+strings.Repeat("é", 255)+"... reason=why\n", line)
	}
}

func TestAWitnessSeesWhatTheLogDiscards(t *testing.T) {
	var seen []Event
	event := Event{Outcome: Denied, Capability: "mail:read"}
	event.Record(t.Context(), Witnessed(slog.New(slog.DiscardHandler), func(e Event) { seen = append(seen, e) }))
	assert.Equal(t, []Event{event}, seen)
}
