package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// parseScript reads one call from each line that is not blank.
func parseScript(name string, script []byte) ([]call, error) {
	var calls []call
	for i, line := range bytes.Split(script, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var next call
		decoder := json.NewDecoder(bytes.NewReader(line))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&next); err != nil || next.Tool == "" || decoder.More() {
			return nil, fmt.Errorf(`%s:%d: write one call a line, with "tool" and any of "name", "path", "text" and "command"`, name, i+1)
		}
		calls = append(calls, next)
	}
	return calls, nil
}

// play stands in for the model: it makes the calls, and prints what a model would be told.
func play(ctx context.Context, c *conversation, calls []call, out io.Writer) {
	fmt.Fprintln(out, "On offer:")
	for _, name := range slices.Sorted(maps.Keys(c.offered)) {
		fmt.Fprintf(out, "  %-14s %q\n", name, c.offered[name].Description)
	}
	fmt.Fprintln(out, "Left out:")
	for _, reason := range c.leftOut {
		indent(out, "  ", reason.Error())
	}
	for _, call := range calls {
		fmt.Fprintf(out, "\n> %s %s\n", call.Tool, call.Name+call.Path+call.Command)
		text, err := c.dispatch(ctx, call)
		indent(out, "  ", text)
		if err != nil {
			indent(out, "  error: ", err.Error())
		}
	}
}

func indent(out io.Writer, prefix, text string) {
	for line := range strings.Lines(text) {
		fmt.Fprintln(out, prefix+strings.TrimRight(line, "\r\n"))
	}
}
