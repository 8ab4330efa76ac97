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
		a := Attempt{Point: "p", Request: "x" + strings.Repeat("é", 1000)}
		a.Record(t.Context(), outcome, "no logger")
		a.Log = slog.New(slog.NewTextHandler(&out, nil))
		a.Record(t.Context(), outcome, "why")
		_, line, _ := strings.Cut(out.String(), " ")
		assert.Equal(t, "level="+level+" msg="+string(outcome)+" point=p request=x"+strings.Repeat("é", 255)+"... reason=why\n", line)
	}
}
