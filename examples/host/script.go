package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/enforce/conversation"
)

// Model stands in for a model and its user. It plays a script, and prints what it is told.
type Model struct {
	script []Call
	out    io.Writer
	now    *Call
}

// Call is one line of a script.
type Call struct {
	Tool      string
	Arguments json.RawMessage
	// Allow has the user allow once what the call lacks.
	Allow bool
}

func newModel(name string, script []byte, out io.Writer) (Model, error) {
	m := Model{out: out, now: new(Call)}
	for i, line := range bytes.Split(script, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var next Call
		decoder := json.NewDecoder(bytes.NewReader(line))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&next); err != nil || next.Tool == "" || decoder.More() {
			return m, fmt.Errorf(`%s:%d: write one call a line, with "tool" and any of "arguments" and "allow"`, name, i+1)
		}
		m.script = append(m.script, next)
	}
	return m, nil
}

// Calls yields the calls of tools that exist. A real model would be sent each tool's name, description and schema.
func (m Model) Calls(tools map[string]conversation.Tool) iter.Seq[Call] {
	return func(yield func(Call) bool) {
		for _, *m.now = range m.script {
			fmt.Fprintf(m.out, "\n> %s %s\n", m.now.Tool, m.now.Arguments)
			if _, exists := tools[m.now.Tool]; !exists {
				m.Tell("there is no such tool", true)
			} else if !yield(*m.now) {
				return
			}
		}
	}
}

// Tell takes the result of a call.
func (m Model) Tell(text string, failed bool) {
	if failed {
		text = "error: " + text
	}
	for line := range strings.Lines(text) {
		fmt.Fprintln(m.out, strings.TrimRight("  "+line, " \r\n"))
	}
}

// AskUser answers as the script says.
func (m Model) AskUser(_ context.Context, denied *enforce.DeniedError) conversation.Answer {
	fmt.Fprintf(m.out, "  (the user is asked for %q, and allows it: %t)\n", denied.Missing, m.now.Allow)
	if m.now.Allow {
		return conversation.AllowOnce
	}
	return conversation.Deny
}
