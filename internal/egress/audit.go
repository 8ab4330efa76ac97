package egress

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
)

// errorPrefix tells an answer of the proxy's own from one of the server behind it.
const errorPrefix = "skillhold: "

// An attempt is one request of a skill, as the audit log shows it. It has no
// header, query or body, since those can carry secrets.
type attempt struct {
	log        *slog.Logger
	capability string
	request    string
}

func (a attempt) allow(ctx context.Context) { a.record(ctx, slog.LevelInfo, "allowed", "") }

// deny refuses the request.
func (a attempt) deny(ctx context.Context, w http.ResponseWriter, status int, reason string) {
	a.record(ctx, slog.LevelWarn, "denied", reason)
	http.Error(w, errorPrefix+reason, status)
}

// fail reports a request that the grant covers, but that could not be carried out.
func (a attempt) fail(ctx context.Context, w http.ResponseWriter, status int, reason string) {
	a.record(ctx, slog.LevelError, "failed", reason)
	http.Error(w, errorPrefix+reason, status)
}

func (a attempt) record(ctx context.Context, level slog.Level, outcome, reason string) {
	if a.log == nil {
		return
	}
	attrs := append(make([]slog.Attr, 0, 4),
		slog.String("point", "egress-proxy"),
		slog.String("capability", clip(a.capability)),
		slog.String("request", clip(a.request)))
	if reason != "" {
		attrs = append(attrs, slog.String("reason", clip(reason)))
	}
	a.log.LogAttrs(ctx, level, outcome, attrs...)
}

// clip bounds text that a skill chose, so that it cannot make a log line of any length.
func clip(s string) string {
	const limit = 512
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "..."
}
