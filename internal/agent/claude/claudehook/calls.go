package claudehook

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/pathname"
)

// refineCall adds what the table of tools cannot say.
func refineCall(site agent.Site, f *fields, e *hook.Event) error {
	in := &hook.Fields{Input: f.Input}
	text := in.Text
	call := &e.Call
	call.Own, call.Memory = ownFolders(site, f)
	// A worktree lies in the project, and Claude Code makes it with git.
	worktree := []hook.Reach{{Kind: kinds.Write, Text: filepath.Join(site.Project, ".claude", "worktrees", "new", "file")}}
	switch f.Tool {
	case "Agent", "Task":
		if isolation := text("isolation"); isolation == "worktree" {
			call.Reaches = worktree
		} else if isolation != "" {
			call.Refusal = "guard cannot hold a subagent on another machine: start it without isolation"
		}
	case "EnterWorktree", "ExitWorktree":
		call.Reaches = worktree
	case "Monitor":
		if command := text("command"); command != "" && f.Input["ws"] == nil {
			call.Reaches, call.Refusal = []hook.Reach{{Kind: kinds.Shell, Text: command, Form: agent.Command}}, ""
		}
	case "Read":
		call.CanMove = true
	case "Write":
		call.CanMove, call.Edit = true, &hook.TextEdit{Whole: true, New: text("content")}
	case "Edit":
		call.CanMove = true
		call.Edit = &hook.TextEdit{Old: text("old_string"), New: text("new_string"), Every: in.IsTrue("replace_all")}
	case "WebFetch":
		call.UpgradesHTTP = true
	case "Glob":
		call.CanMove = true
		call.ListsNames(text("pattern"))
	case "Grep":
		text("glob")
		call.CanOmit, call.CanMove = true, true
	case "CronCreate", "ScheduleWakeup":
		e.Scheduled = []string{text("prompt")}
	}
	if f.Remote {
		call.Refusal = "the call is for another machine, where guard holds nothing"
	}
	return in.Err
}

// ownFolders lists where Claude Code keeps plans and memory, and leaves a command's output for the model to read.
func ownFolders(site agent.Site, f *fields) (own []hook.Reach, memory string) {
	if !filepath.IsAbs(f.Transcript) {
		return nil, ""
	}
	project := filepath.Dir(f.Transcript)
	// A link below the temporary folder may be a skill's, so it is not followed.
	temporary := filepath.Join(pathname.Real(cmp.Or(os.Getenv("CLAUDE_CODE_TMPDIR"), os.TempDir())), "claude-"+strconv.Itoa(os.Getuid()))
	memory = filepath.Join(pathname.Real(project), "memory")
	named, _ := f.Input.Text("file_path") // what is no text names no plan
	if plan := filepath.Join(pathname.Real(site.AgentHome), "plans", filepath.Base(named)); filepath.Base(filepath.Dir(named)) == "plans" && isOwnPlan(f, plan) {
		own = []hook.Reach{{Kind: kinds.Write, Text: plan}}
	}
	return append(own, []hook.Reach{
		{Kind: kinds.Read, Text: memory},
		{Kind: kinds.Read, Text: filepath.Join(pathname.Real(project), f.Conversation, "tool-results")},
		{Kind: kinds.Read, Text: filepath.Join(temporary, filepath.Base(project), f.Conversation, "tasks")},
	}...), memory
}

// searchWithout returns the input of a Grep that leaves out every file of these names. Claude Code
// cuts its "glob" at spaces and commas and gives the parts to ripgrep, where the last match counts.
func searchWithout(input hook.Input, files []string) hook.Input {
	var patterns []string
	for _, file := range files {
		patterns = append(patterns, "!"+hook.NamePattern(file))
	}
	slices.Sort(patterns)
	own, _ := input.Text("glob") // refineCall has read it
	return input.With("glob", strings.TrimSpace(own+" "+strings.Join(slices.Compact(patterns), " ")))
}
