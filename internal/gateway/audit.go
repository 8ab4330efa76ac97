package gateway

import (
	"context"
	"log/slog"
	"strings"
)

// An outcome is the message of an audit record.
type outcome string

const (
	allowed outcome = "allowed"
	denied  outcome = "denied"
	failed  outcome = "failed" // granted, but it could not be carried out
)

func (o outcome) level() slog.Level {
	switch o {
	case allowed:
		return slog.LevelInfo
	case denied:
		return slog.LevelWarn
	}
	return slog.LevelError
}

func (g *Gateway) record(ctx context.Context, o outcome, capability, request, reason string) {
	if g.log == nil {
		return
	}
	attrs := []slog.Attr{slog.String("point", "rpc-authorizer")}
	for _, field := range [][2]string{{"capability", capability}, {"request", request}, {"reason", reason}} {
		if field[1] != "" {
			attrs = append(attrs, slog.String(field[0], clip(field[1])))
		}
	}
	g.log.LogAttrs(ctx, o.level(), string(o), attrs...)
}

// clip bounds text that a skill chose, so that it cannot make a log line of any length.
func clip(s string) string {
	const limit = 512
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "..."
}
