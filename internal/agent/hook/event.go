package hook

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/base/pathname"
)

// Kind says what an event is about. The zero Kind is one that guard has no use for.
type Kind string

// The kinds of event.
const (
	Opened          Kind = "opened"   // a conversation begins, or is resumed or forked
	Prompted        Kind = "prompted" // a prompt is about to reach the model
	Expanded        Kind = "expanded" // a prompt is about to become a skill's text
	Calling         Kind = "calling"  // a tool is about to be called
	Called          Kind = "called"   // a call was made, so the user said yes to any question about it
	Failed          Kind = "failed"   // a call has ended without a result, which is no yes
	SubagentStarted Kind = "subagent started"
	SubagentStopped Kind = "subagent stopped"
	TurnEnded       Kind = "turn ended"
	Closed          Kind = "closed"
	Reconfiguring   Kind = "reconfiguring" // the agent is about to load its settings again
)

// CanBeDenied is false where a denial would have no effect, or would keep the agent from stopping.
func (k Kind) CanBeDenied() bool {
	return k == Prompted || k == Expanded || k == Calling || k == Reconfiguring
}

// Event is one thing that an agent tells guard.
type Event struct {
	Kind Kind
	// Conversation is the same for a subagent as for the agent that started it.
	Conversation, Turn, Subagent string
	// Dir is the working directory. Both are absolute.
	Dir, Project string
	// Process tells this run of the agent from another, as [Command.Process] does.
	Process string
	// Transcript is the file that tells what came of the call, for [Room.Untold].
	Transcript string

	// Forked is set as a fork opens. Parent is the conversation that it copies, if the agent lets that be known.
	Forked bool
	Parent string

	// Prompt is that of a Prompted event. FromUser is false if the agent, a subagent or a schedule may have sent it.
	Prompt   string
	FromUser bool
	// Scheduled lists prompts that the agent will send later as if the user had.
	Scheduled []string

	Call Call
	// CanAsk is set if the agent can put a question about this call to the user, and tells of a yes with a Called event.
	CanAsk bool
	// Dialog names the tool with which the model can put a question to the user, in an agent that cannot ask about a call.
	Dialog string
	// InDialog is set if that tool is to put guard's question. In a Called event, Agreed is then the text that got a yes, if any.
	InDialog bool
	Agreed   string
	// Starts lists the skills that the event starts.
	Starts []Start
	// Refusal says why a skill that the event would start cannot be held.
	Refusal string
	// Bypass says why commands would pass guard by, if they would.
	Bypass string

	// Running lists the background tasks at the end of a turn. It is nil if the agent does not say.
	Running []string

	// Name and Input are the agent's own, for the room's answer.
	Name  string `json:"-"`
	Input Input  `json:"-"`
}

// Start is a skill or command that an event starts.
type Start struct {
	Name   string       `json:"name"`
	File   string       `json:"file"`
	Plugin agent.Plugin `json:"plugin,omitzero"`
	// ByPath is set if a call reads or runs one of its files, and the agent itself loads nothing.
	ByPath bool `json:"by_path,omitempty"`
	// Unlisted is set for a file that the agent's catalog lacks. It can begin a hold, but not widen one.
	Unlisted bool `json:"unlisted,omitempty"`
	// Loads is from [Protocol.Loads]. Refusal says why the skill cannot be held, whatever it declares.
	Loads   []Reach `json:"loads,omitempty"`
	Refusal string  `json:"refusal,omitempty"`
}

// StartOf returns the start of an installed skill.
func StartOf(e agent.Entry) Start { return Start{Name: e.Name, File: e.File, Plugin: e.Plugin} }

// StartAt returns the start of the skill in a file, by the path under which it is listed, if it is.
func StartAt(installed agent.Catalog, file string) Start {
	place := agent.PlaceOf(file)
	for _, e := range installed {
		if agent.PlaceOf(e.File) == place || pathname.Real(e.File) == place {
			return StartOf(e)
		}
	}
	return Start{Name: filepath.Base(filepath.Dir(file)), File: file, Unlisted: true}
}

// Input is a tool's arguments.
type Input map[string]json.RawMessage

// Text returns a field, which is empty if it is absent.
func (in Input) Text(field string) (string, error) {
	var text string
	raw, present := in[field]
	if present && json.Unmarshal(raw, &text) != nil {
		return "", fmt.Errorf("the %s of this call is not text", field)
	}
	return text, nil
}

// CheckConversation makes sure that an id is fit to be a file's name and a word of a command.
func CheckConversation(id string) error {
	if id == "" || len(id) > 128 || strings.ContainsFunc(id, func(r rune) bool { return !IsNameCharacter(r) }) {
		return fmt.Errorf("%.140q is not a conversation's id", id)
	}
	return nil
}

// IsNameCharacter reports whether r is an ASCII letter or digit, a dash or an underscore.
func IsNameCharacter(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '-' || r == '_'
}

// Decision is what becomes of an event. With none, the agent goes on as it would have.
type Decision string

// The decisions.
const (
	Deny Decision = "deny"
	Ask  Decision = "ask"
	// Take ends a prompt that was meant for guard. Reason is guard's reply.
	Take Decision = "take"
)

// Answer is guard's to an event.
type Answer struct {
	Decision Decision `json:",omitempty"`
	Reason   string   `json:",omitempty"`
	// Notice is for the user, and not for the model.
	Notice string `json:",omitempty"`
	// Confine is set if the call's command must run through "guard exec".
	Confine bool `json:",omitempty"`
	// Spared is set if a skill's own rules spare the user a question about that command.
	Spared bool `json:",omitempty"`
	// Question is what the agent's dialog is to show, in place of the model's text.
	Question string `json:",omitempty"`
	// Move is the file that the call is to open in place of the one that it names.
	Move string `json:",omitempty"`
	// Hint is for the model, beside the call's result.
	Hint string `json:",omitempty"`
	// Omit lists the files that a search must leave out.
	Omit []string `json:",omitempty"`
}

// SetPrompt sets Prompt and FromUser. An agent gives itself prompts such as <task-notification>, which a skill can cause.
func (e *Event) SetPrompt(prompt string) {
	e.Prompt, e.FromUser = prompt, e.Subagent == "" && !strings.HasPrefix(strings.TrimSpace(prompt), "<")
}
