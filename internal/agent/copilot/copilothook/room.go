// Package copilothook guards Copilot CLI, whose hooks can rewrite a command and block a prompt.
package copilothook

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/copilot"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/agent/jsonhook"
)

// Room is Copilot's.
var Room = hook.Room{
	Agent: &copilot.Agent, Command: "copilot", Protocol: protocol{}, Installer: hook.OwnFiles{Files: files, Findings: findings},
	NextStep: "Restart Copilot, if it is running.",
	Gaps: []string{
		"A project that you trust can switch all hooks off, and then nothing is held in it. 'skillhold guard status' tells.",
		laterHooks,
	},
	ManagedGaps: []string{laterHooks},
	Settings:    []string{".cache/copilot"},
	Unasked:     hook.ReadingCommands,
	IsBuiltin:   func(_ agent.Site, file string) bool { return isBuiltin(file) },
}

const laterHooks = "A preToolUse hook that runs after guard's, such as a project's, sees a held command as guard has rewritten it. If it puts another in its place, that is not held."

// eventVariable names the event, which the hook's input does not.
const eventVariable = "SKILLHOLD_EVENT"

const callFailed = "postToolUseFailure"

var events = map[string]hook.Kind{
	"sessionStart": hook.Opened, "userPromptSubmitted": hook.Prompted,
	"preToolUse": hook.Calling, "postToolUse": hook.Called, callFailed: hook.Called,
	"subagentStart": hook.SubagentStarted, "subagentStop": hook.SubagentStopped, "agentStop": hook.TurnEnded, "sessionEnd": hook.Closed,
}

type protocol struct{ hook.Rewrites }

type fields struct {
	Session    string `json:"sessionId"`
	Dir        string `json:"cwd"`
	Transcript string `json:"transcriptPath"`
	Source     string `json:"source"`
	Prompt     string `json:"prompt"`

	Subagent  string `json:"agentId"`
	Parent    string `json:"parentAgentId"`
	AgentName string `json:"agentName"`

	Tool      string          `json:"toolName"`
	Arguments json.RawMessage `json:"toolArgs"`
	Result    struct {
		Text string `json:"textResultForLlm"`
	} `json:"toolResult"`
}

func (protocol) Read(setup hook.Setup, input []byte) (*hook.Event, error) {
	f, err := jsonhook.Decode[fields](input)
	if err != nil {
		return nil, err
	}
	name := os.Getenv(eventVariable)
	e := &hook.Event{Kind: events[name], Name: name, Subagent: f.Subagent, Dir: f.Dir, Project: f.Dir, Dialog: dialog}
	if e.Kind == "" || e.Kind == hook.Calling && f.Tool == "" || !filepath.IsAbs(f.Dir) {
		return nil, errors.New("the hook names no event, no tool, or no absolute cwd")
	}
	e.Conversation, err = conversationOf(setup, f)
	if err != nil {
		return nil, err
	}
	setup.Project = e.Project
	switch e.Kind {
	case hook.Opened:
		if f.Source == "resume" {
			past, unread := readHistory(setup.Site, e.Conversation)
			e.Forked, e.Parent = past.fork()
			e.Forked = e.Forked || unread != nil // in doubt, it gets the latest hold
		}
	case hook.Prompted:
		e.SetPrompt(f.Prompt)
	case hook.Calling, hook.Called:
		err = readCall(setup.Site, f, e)
	case hook.TurnEnded:
		if f.Subagent != "" { // subagentStop follows
			e.Kind = ""
		}
	case hook.Closed:
		if f.Subagent == "" {
			err = os.RemoveAll(subagentsOf(setup, e.Conversation))
		} else {
			e.Kind = hook.SubagentStopped
		}
	}
	if err != nil {
		return nil, err
	}
	e.Starts, err = startsOf(setup.Site, f, e)
	if err != nil {
		e.Refusal = err.Error()
	}
	return e, nil
}

// output has the answer to a call, and that to a prompt.
type output struct {
	Permission       hook.Decision   `json:"permissionDecision,omitempty"`
	PermissionReason string          `json:"permissionDecisionReason,omitempty"`
	Arguments        json.RawMessage `json:"modifiedArgs,omitempty"`

	Decision string `json:"decision,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

func denial(kind hook.Kind, reason string) output {
	if kind == hook.Calling {
		return output{Permission: hook.Deny, PermissionReason: reason}
	}
	return output{Decision: "block", Reason: reason}
}

// progress is a line of a hook's output that Copilot shows to the user.
type progress struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

func (protocol) Write(w io.Writer, setup hook.Setup, e *hook.Event, answer hook.Answer) error {
	var out output
	var input hook.Input
	switch {
	case answer.Confine:
		input = e.Input.With("command", hook.Rewrite(setup, e.Conversation, e.Call.Command()))
		if isUnasked(setup.Site, e, answer.Spared) {
			out.Permission = "allow"
		}
		if err := hook.CheckWhole(e.Call.Command()); err != nil {
			answer = answer.Denial(err)
		}
	case answer.Move != "" && e.Call.Tool == "apply_patch":
		patch, _ := e.Input.Text("input") // the call has been read from it
		out.Arguments = jsonhook.Text(hook.MovePatch(patch, answer.Move))
	case answer.Move != "" && e.Input["paths"] != nil && e.Input["path"] == nil:
		input = e.Input.With("paths", answer.Move)
	case answer.Move != "":
		input = e.Input.With("path", answer.Move)
	case answer.Question != "":
		input = dialogInput(e.Input, answer.Question)
	case len(answer.Omit) > 0:
		input = e.Input.With("glob", hook.GlobWithout(answer.Omit))
	}
	if input != nil {
		out.Arguments, _ = json.Marshal(input) // each field is JSON
	}
	if answer.Decision != "" {
		out = denial(e.Kind, answer.Reason)
	}
	encoder := json.NewEncoder(w)
	if answer.Notice != "" {
		err := encoder.Encode(progress{"progress", answer.Notice})
		if err != nil {
			return err
		}
	}
	return encoder.Encode(out)
}
