// Package claudehook guards Claude Code.
//
// Its commands are not rewritten, since it matches the user's rules against the rewritten
// text. Its shell prefix leaves that text alone, and wraps inline commands, hooks and servers too.
package claudehook

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/claude"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/agent/jsonhook"
)

// Room is Claude Code's.
var Room = hook.Room{
	Agent: &claude.Agent, Command: "claude", Protocol: protocol{}, Installer: installer{},
	NextStep: "Restart Claude Code, if it is running.",
	Settings: []string{".claude.json", ".mcp.json"},
	Unasked: []string{
		"basename *", "cat *", "cut *", "date", "diff *", "dirname *", "echo *", "find *", "grep *", "head *", "ls *", "pwd", "realpath *", "rg *",
		"sort *", "stat *", "tail *", "tr *", "uniq *", "wc *", "which *", "git blame *", "git branch", "git branch -a", "git branch -v",
		"git branch --show-current", "git diff *", "git log *", "git ls-files *", "git remote -v", "git rev-parse *", "git show *", "git status *",
		"git worktree list",
	},
	HoldsHooks: true, Untold: untold, SwitchOff: switchOff, StateOf: stateOf,
}

// The variables that Claude Code reads, or sets for what it starts.
const (
	prefixVariable       = "CLAUDE_CODE_SHELL_PREFIX"
	projectVariable      = "CLAUDE_PROJECT_DIR"
	conversationVariable = "CLAUDE_CODE_SESSION_ID"
	processVariable      = "CLAUDE_PID"
	// starterVariable ends in _harness for what Claude Code starts by itself, and in _agent for a command.
	starterVariable = "AI_AGENT"
	optionVariables = "CLAUDE_PLUGIN_OPTION_"
)

type protocol struct{}

type fields struct {
	jsonhook.Fields
	Turn      string `json:"prompt_id"`
	AgentType string `json:"agent_type"`

	Expansion     string `json:"expansion_type"`
	Command       string `json:"command_name"`
	CommandSource string `json:"command_source"`

	// File is that of a ConfigChange.
	File string `json:"file_path"`

	Remote bool `json:"tool_target_is_remote"`

	Running []struct {
		ID string `json:"id"`
	} `json:"background_tasks"`
	Scheduled []struct {
		Prompt string `json:"prompt"`
	} `json:"session_crons"`
}

func (protocol) Read(setup hook.Setup, input []byte) (*hook.Event, error) {
	f, err := jsonhook.Decode[fields](input)
	if err != nil {
		return nil, err
	}
	setup.Project = cmp.Or(os.Getenv(projectVariable), setup.Project)
	e, err := f.Event(&claude.Agent, setup.Project)
	if err != nil {
		return nil, err
	}
	e.Turn, e.Process, e.Bypass = f.Turn, os.Getenv(processVariable), bypassOf(setup, f)
	e.Transcript = transcriptOf(f)
	if e.Forked {
		e.Parent = parentOf(setup.Site, f)
	}
	if f.Running != nil {
		e.Running = []string{}
	}
	for _, task := range f.Running {
		e.Running = append(e.Running, task.ID)
	}
	e.Starts, err = startsOf(setup.Site, f)
	if err != nil {
		e.Refusal = err.Error()
	}
	if e.Kind != hook.Calling {
		e.Scheduled, err = scheduled(setup.Site, f)
		if e.Kind != hook.Prompted {
			return e, nil
		}
		return e, err
	}
	// Of a call that starts a subagent, Claude Code would tell only when that has ended.
	e.CanAsk = !slices.ContainsFunc(e.Starts, func(s hook.Start) bool { return f.Tool != "Skill" || isForked(s.File) })
	return e, refineCall(setup.Site, f, e)
}

// bypassOf says why commands would pass guard by, now or under the settings that are about to be loaded.
func bypassOf(setup hook.Setup, f *fields) string {
	prefix := setup.Script(prefixScript)
	switch {
	case f.Name == jsonhook.ConfigChange:
		if !setup.Managed && slices.Contains(projectFiles(setup.Site), f.File) && f.File != userFile(setup.Site) {
			return strings.Join(switchesIn(setup, f.File, "disableAllHooks"), "; ")
		}
	case os.Getenv(prefixVariable) != prefix:
		return fmt.Sprintf("%s is not %s, so no command would be confined: restart Claude Code, and remove the variable from the project's settings", prefixVariable, prefix)
	}
	return ""
}

// scheduled returns the prompts of the conversation's schedule, and of the one that a project can bring.
func scheduled(site agent.Site, f *fields) (prompts []string, err error) {
	for _, task := range f.Scheduled {
		prompts = append(prompts, task.Prompt)
	}
	schedule, err := agent.ReadOrDoubt(filepath.Join(site.Project, ".claude", "scheduled_tasks.json"))
	if err != nil {
		return prompts, fmt.Errorf("%w, so a scheduled prompt would pass for the user's: correct or remove that file", err)
	}
	for _, task := range schedule.Get("tasks").AsItems() {
		prompts = append(prompts, task.Get("prompt").AsText())
	}
	return prompts, nil
}

func (protocol) Write(w io.Writer, _ hook.Setup, e *hook.Event, answer hook.Answer) error {
	var input hook.Input
	switch {
	case answer.Move != "" && (e.Call.Tool == "Grep" || e.Call.Tool == "Glob"):
		input = e.Input.With("path", answer.Move)
	case answer.Move != "":
		input = e.Input.With("file_path", answer.Move)
		if named := e.Call.Reaches[0].Text; named != answer.Move { // Edit looks for its file before it calls any hook
			answer.Hint = fmt.Sprintf("To Edit %q, give it the path %q, which is the same file.", named, answer.Move)
		}
	case len(answer.Omit) > 0:
		input = searchWithout(e.Input, answer.Omit)
	}
	return jsonhook.Write(w, e, answer, input)
}
