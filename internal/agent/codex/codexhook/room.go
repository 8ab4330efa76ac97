// Package codexhook guards Codex, whose hooks can rewrite a command but cannot ask the user.
package codexhook

import (
	"io"
	"path/filepath"
	"strings"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/codex"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/agent/jsonhook"
	"github.com/skillhold/skillhold/internal/base/lazy"
)

// Room is Codex's.
var Room = hook.Room{
	Agent: &codex.Agent, Command: "codex", Protocol: protocol{}, Installer: installer{},
	NextStep: "Start Codex, and trust the new hooks when it asks or under /hooks. Until then it does not run them, and nothing is held.",
	Gaps: []string{
		"A project that you trust can switch all hooks off, and then nothing is held in it. 'skillhold guard status' tells.",
		"If the shell of guard's hook is killed, the call goes ahead. Without /usr/bin/timeout, so it does after a hook hangs for two minutes.",
	},
	IsBuiltin: codex.IsBuiltin, SwitchOff: switchOff,
	Unasked: hook.ReadingCommands,
}

type protocol struct{ hook.Rewrites }

type fields struct {
	jsonhook.Fields
	Turn string `json:"turn_id"`
}

type transcriptLine struct {
	Payload struct {
		ForkedFrom string `json:"forked_from_id"`
	} `json:"payload"`
}

func (protocol) Read(setup hook.Setup, input []byte) (*hook.Event, error) {
	f, err := jsonhook.Decode[fields](input)
	if err != nil {
		return nil, err
	}
	e, err := f.Event(&codex.Agent, setup.Project)
	if err != nil {
		return nil, err
	}
	e.Turn, e.Call.CanMove = f.Turn, f.Tool == "apply_patch" || f.Tool == "view_image"
	if e.Kind == hook.Opened {
		e.Parent, err = jsonhook.FirstIn(f.Transcript, func(l transcriptLine) string { return l.Payload.ForkedFrom })
		e.Forked = e.Forked || e.Parent != "" || err != nil // in doubt, it gets the latest hold
	}
	e.Starts, err = mentioned(setup.Site, e.Prompt)
	if err != nil {
		e.Refusal = err.Error()
	}
	return e, nil
}

func (protocol) Write(w io.Writer, setup hook.Setup, e *hook.Event, answer hook.Answer) error {
	var input hook.Input
	switch {
	case answer.Confine:
		input = input.With("command", hook.RewriteWithExec(setup, e.Conversation, e.Call.Command()))
	case answer.Move != "" && e.Call.Tool == "view_image":
		input = e.Input.With("path", answer.Move)
	case answer.Move != "":
		patch, _ := e.Input.Text("command") // the call has been read from it
		input = input.With("command", hook.MovePatch(patch, answer.Move))
	default:
		return jsonhook.Write(w, e, answer, nil)
	}
	answer.Decision = "allow" // Codex takes a rewrite only with this word, and still applies its rules
	return jsonhook.Write(w, e, answer, input)
}

// mention matches [$NAME](PATH) and $NAME.
var mention = lazy.Regexp(`\[\$[\w:-]+\]\s*\(([^)$]+)\)|\$([\w:-]+)`)

// mentioned returns the skills that a prompt names.
func mentioned(site agent.Site, prompt string) ([]hook.Start, error) {
	if !strings.Contains(prompt, "$") {
		return nil, nil
	}
	installed := codex.Agent.Installed(site)
	var starts []hook.Start
	seen := map[string]bool{}
	for _, match := range mention().FindAllStringSubmatch(prompt, -1) {
		link, name := strings.TrimPrefix(strings.TrimSpace(match[1]), "skill://"), match[2]
		if seen[match[0]] {
			continue
		}
		seen[match[0]] = true
		if filepath.Base(link) == "SKILL.md" && agent.Exists(link) && !codex.IsBuiltin(site, link) {
			starts = append(starts, hook.StartAt(installed, link))
		}
		// Most words after a $ are a shell's variables.
		if found := installed.Called(name); name != "" && len(found) > 0 {
			_, err := found.Only(name)
			if err != nil {
				return nil, err
			}
			starts = append(starts, hook.StartOf(found[0]))
		}
	}
	return starts, nil
}
