// Package audit writes the decisions of the proxy and the gateway in one shape.
package audit

import (
	"context"
	"log/slog"
	"strings"
)

// An Outcome is the message of a record.
type Outcome string

// The outcomes.
const (
	Allowed Outcome = "allowed"
	Denied  Outcome = "denied"
	Failed  Outcome = "failed" // granted, but it could not be carried out
)

func (o Outcome) level() slog.Level {
	switch o {
	case Allowed:
		return slog.LevelInfo
	case Denied:
		return slog.LevelWarn
	}
	return slog.LevelError
}

// An Attempt is one request of a skill. It has no header, query, body or
// argument, since those can carry secrets.
type Attempt struct {
	// Log may be nil.
	Log                        *slog.Logger
	Point, Capability, Request string
}

// Record logs what came of the attempt, and leaves out what is empty.
func (a Attempt) Record(ctx context.Context, o Outcome, reason string) {
	if a.Log == nil {
		return
	}
	attrs := make([]slog.Attr, 0, 4)
	for _, field := range [][2]string{{"point", a.Point}, {"capability", a.Capability}, {"request", a.Request}, {"reason", reason}} {
		if field[1] != "" {
			attrs = append(attrs, slog.String(field[0], Clip(field[1])))
		}
	}
	a.Log.LogAttrs(ctx, o.level(), string(o), attrs...)
}

// Clip bounds text that a skill chose, so that it cannot make a log line of any length.
func Clip(s string) string {
	const limit = 512
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "..."
}
