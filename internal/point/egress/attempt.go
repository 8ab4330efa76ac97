package egress

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/skillhold/skillhold/internal/point/audit"
)

// errorPrefix tells an answer of the proxy's own from one of the server behind it.
const errorPrefix = "skillhold: "

// An attempt is one request of a skill, whose refusal goes both to the skill and to the log.
type attempt struct {
	audit.Event
	log *slog.Logger
}

func newAttempt(log *slog.Logger, capability, request string) attempt {
	return attempt{audit.Event{Point: "egress-proxy", Capability: capability, Request: request}, log}
}

func (a attempt) record(ctx context.Context, outcome audit.Outcome, reason string) {
	a.Outcome, a.Reason = outcome, reason
	a.Record(ctx, a.log)
}

// allow records that the request goes out. If it cannot, it answers the request and returns false.
func (a attempt) allow(ctx context.Context, w http.ResponseWriter) bool {
	a.Outcome = audit.Allowed
	err := a.RecordFirst(ctx, a.log)
	if err != nil {
		http.Error(w, errorPrefix+audit.Unrecorded, http.StatusServiceUnavailable)
	}
	return err == nil
}

// deny refuses the request.
func (a attempt) deny(ctx context.Context, w http.ResponseWriter, status int, reason string) {
	a.record(ctx, audit.Denied, reason)
	http.Error(w, errorPrefix+reason, status)
}

// fail reports a request that the grant covers, but that could not be carried out.
func (a attempt) fail(ctx context.Context, w http.ResponseWriter, status int, reason string) {
	a.record(ctx, audit.Failed, reason)
	http.Error(w, errorPrefix+reason, status)
}
