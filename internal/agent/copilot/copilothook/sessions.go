package copilothook

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/agent/jsonhook"
	"github.com/skillhold/skillhold/internal/base/lazy"
	"github.com/skillhold/skillhold/internal/base/pathname"
)

// sessionFolder is Copilot's for a conversation. A subagent has none.
func sessionFolder(site agent.Site, conversation string) string {
	return filepath.Join(site.AgentHome, "session-state", conversation)
}

// subagentsOf has an empty file for each subagent of a conversation.
func subagentsOf(setup hook.Setup, conversation string) string {
	return filepath.Join(setup.State, "subagents", conversation)
}

// conversationOf returns the user's conversation. A subagent's events name only its parent,
// which may be another subagent, so each is noted as it starts.
func conversationOf(setup hook.Setup, f *fields) (string, error) {
	if f.Subagent == "" {
		return f.Session, hook.CheckConversation(f.Session)
	}
	err := hook.CheckConversation(f.Subagent)
	if err != nil {
		return "", err
	}
	noted, _ := os.ReadDir(subagentsOf(setup, "")) // without the folder there are none
	for _, conversation := range noted {
		if agent.Exists(filepath.Join(subagentsOf(setup, conversation.Name()), f.Subagent)) {
			return conversation.Name(), nil
		}
	}
	conversation := f.Parent
	if f.Transcript != "" {
		conversation = filepath.Base(filepath.Dir(f.Transcript))
	}
	if hook.CheckConversation(conversation) != nil || !pathname.IsFolder(sessionFolder(setup.Site, conversation)) {
		return "", fmt.Errorf("guard cannot tell which conversation the subagent %s works for", f.Subagent)
	}
	folder := subagentsOf(setup, conversation)
	return conversation, errors.Join(os.MkdirAll(folder, 0o700), os.WriteFile(filepath.Join(folder, f.Subagent), nil, 0o600))
}

// history is what a transcript tells and no hook does.
type history struct {
	conversation string
	// forks has the message of each fork that led to the conversation.
	forks []string
	// agent is the custom agent that the user has selected, if any.
	agent string
}

func readHistory(site agent.Site, conversation string) (history, error) {
	h := history{conversation: conversation}
	_, err := jsonhook.Scan(filepath.Join(sessionFolder(site, conversation), "events.jsonl"), 0, h.note, `"fork"`, `selected"`)
	if err != nil {
		return h, fmt.Errorf("guard cannot tell which agent is selected, and so which skills it loads: %w. Make that file readable, or begin a new conversation", err)
	}
	return h, nil
}

func (h *history) note(line []byte) {
	var event struct {
		Type string
		Data struct{ InfoType, Message, AgentName string }
	}
	switch {
	case json.Unmarshal(line, &event) != nil:
	case event.Type == "subagent.selected" || event.Type == "subagent.deselected":
		h.agent = event.Data.AgentName
	case event.Data.InfoType == "fork" && strings.HasPrefix(event.Data.Message, "Forked from "):
		h.forks = append(h.forks, event.Data.Message)
	}
}

var sessionID = lazy.Regexp(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// fork leaves the parent open if a title has an id in it too, or if the parent is itself a fork, which guard may never have seen.
func (h history) fork() (isFork bool, parent string) {
	others := slices.DeleteFunc(sessionID().FindAllString(strings.Join(h.forks, " "), -1), func(id string) bool { return id == h.conversation })
	if len(others) == 1 {
		parent = others[0]
	}
	return len(h.forks) > 0, parent
}
