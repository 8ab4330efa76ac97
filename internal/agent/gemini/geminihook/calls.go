package geminihook

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/gemini"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/agent/jsonhook"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/lazy"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/read/document"
)

// commonNames has the tools that a skill's yes can name, so that it counts here too.
var commonNames = map[string]string{"web_fetch": "WebFetch", "google_web_search": "WebSearch", "search_file_content": "grep_search"}

var tools = agent.Agent{Tools: slices.Concat([]agent.Tool{
	agent.Checked("run_shell_command", kinds.Shell, "command", agent.Command),
	agent.Checked("read_file", kinds.Read, "file_path", agent.File),
	agent.Checked("write_file", kinds.Write, "file_path", agent.File),
	agent.Checked("replace", kinds.Write, "file_path", agent.File),
	agent.Checked("grep_search", kinds.Read, "dir_path", agent.Folder),
	agent.Checked("glob", kinds.Read, "dir_path", agent.Folder),
	agent.Checked("list_directory", kinds.Read, "dir_path", agent.Folder),
	agent.Unchecked("read_many_files", kinds.Read),
	agent.Unchecked("WebFetch", kinds.Connect),
	agent.Unchecked("WebSearch", kinds.Connect),
},
	agent.WithRole(agent.Inert, "ask_user", "complete_task", "enter_plan_mode", "exit_plan_mode", "get_internal_docs", "list_background_processes",
		"read_background_output", "tracker_add_dependency", "tracker_create_task", "tracker_get_task", "tracker_list_tasks", "tracker_update_task",
		"tracker_visualize", "update_topic", "write_todos"),
	agent.WithRole(agent.StartsSkill, "activate_skill"),
	agent.WithRole(agent.Delegates, "invoke_agent"),
)}

func readCall(site agent.Site, f *fields, e *hook.Event) (err error) {
	name := cmp.Or(commonNames[f.Tool], f.Tool)
	if f.Server.Name != "" {
		name = agent.ServerTool(f.Server.Name, f.Server.Tool)
	}
	e.Call, err = hook.CallOf(&tools, "", name, f.Input)
	if err != nil {
		return err
	}
	call, in := &e.Call, hook.Fields{Input: f.Input}
	call.Own = ownFolders(f)
	switch name {
	case "activate_skill":
		e.Starts, err = hook.StartNamed(gemini.Agent.Installed(site), builtins, in.Text("name"))
		if err != nil {
			e.Refusal = err.Error()
		}
	case dialog:
		e.ReadDialog(f.Input.FirstQuestion(), bytes.Equal(f.Result.Content, jsonhook.Text(saidYes)))
	case "invoke_agent":
		if subagent := in.Text("agent_name"); !isLocal(site, subagent) {
			call.Reaches, call.Unknown = []hook.Reach{{Kind: kinds.Tool, Text: "invoke_agent(" + subagent + ")"}}, true
		}
	case "run_shell_command":
		e.Dir = filepath.Clean(pathname.From(e.Dir, site.Home, cmp.Or(in.Text("dir_path"), ".")))
	case "write_file":
		call.Edit = &hook.TextEdit{Whole: true, New: in.Text("content")}
	case "replace":
		call.Edit = &hook.TextEdit{Old: in.Text("old_string"), New: in.Text("new_string"), Every: in.IsTrue("allow_multiple")}
		if path := in.Text("file_path"); call.Edit.Old != "" && !filepath.IsAbs(path) && !agent.Exists(filepath.Join(e.Dir, path)) {
			call.Refusal = "there is no such file, and Gemini CLI would look for another of that name: give its full path"
		}
	case "grep_search":
		// Without ripgrep it cannot leave files out, and may follow links. A pattern can make it do without.
		call.Glob, call.FollowsLinks = in.Text("include_pattern"), true
		if in.Text("dir_path") == "" { // it would cover each folder that the user has added, of which no hook tells
			call.Refusal = `the search names no folder: give one as dir_path, such as "."`
		}
		if strings.HasPrefix(in.Text("pattern"), "-") { // git grep would take it for an option, and its -O runs a command
			call.Refusal = "Gemini CLI would take the pattern for an option: write its first dash as [-]"
		}
	case "glob", "list_directory":
		call.ListsNames(in.Text("pattern"))
	case "WebFetch":
		if addresses := addressesIn(in.Text("prompt") + " " + in.Text("url")); len(addresses) > 0 {
			call.Reaches = addresses
		}
	}
	checkSpelling(call)
	return in.Err
}

// respelled matches a path that Gemini CLI changes before it opens it.
var respelled = lazy.Regexp(`^@|^file:|%[[:xdigit:]]{2}|\x00`)

func checkSpelling(call *hook.Call) {
	inEditor := os.Getenv("GEMINI_CLI_IDE_SERVER_PORT") != ""
	for _, reach := range call.Reaches {
		switch {
		case reach.Form != agent.File && reach.Form != agent.Folder:
		case respelled().MatchString(reach.Text):
			call.Refusal = "Gemini CLI would open another path than this one: give it in full and without escapes, or use a command"
		case inEditor && reach.Text != "." && !filepath.IsAbs(reach.Text):
			call.Refusal = "in an editor, Gemini CLI may take a relative path from another folder: give the full path"
		}
	}
}

// onGitHub matches the address of a file that Gemini CLI fetches from another host.
var onGitHub = lazy.Regexp(`(?i)^(\w+)://github\.com(:\d+)?/(.*/)?blob/`)

// addressesIn finds the addresses in prose, as Gemini CLI does. To JavaScript, U+0085 is no space.
func addressesIn(text string) (addresses []hook.Reach) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return hook.IsTrimmed(r) && r != '\u0085' }) {
		if strings.Contains(word, "://") {
			addresses = append(addresses, hook.Reach{Kind: kinds.Connect, Text: word, Form: agent.URL})
		}
		if onGitHub().MatchString(word) {
			addresses = append(addresses, hook.Reach{Kind: kinds.Connect, Text: onGitHub().ReplaceAllString(word, "$1://raw.githubusercontent.com$2/"), Form: agent.URL})
		}
	}
	return addresses
}

// isLocal reports whether a subagent works only through tools. Another runs on a server, or drives a browser.
func isLocal(site agent.Site, subagent string) bool {
	folders := []string{site.AgentHome, filepath.Join(site.Project, ".gemini")}
	for _, plugin := range gemini.Agent.Plugins(site) {
		folders = append(folders, plugin.Dir)
	}
	found := slices.Contains([]string{"generalist", "codebase_investigator", "cli_help"}, subagent)
	for _, folder := range folders {
		for _, file := range agent.FilesIn(filepath.Join(folder, "agents"), 0, agent.IsMarkdown) {
			definitions, isRead := definitionsIn(file)
			if !isRead {
				return false
			}
			for _, definition := range definitions {
				isIt := definition.Get("name").AsText() == subagent
				if isIt && cmp.Or(definition.Get("agent_card_url"), definition.Get("agent_card_json")) != nil {
					return false
				}
				found = found || isIt
			}
		}
	}
	return found
}

// definitionsIn returns a file's subagents. Its frontmatter can be a list of them, under any names.
func definitionsIn(file string) (_ []*document.Node, isRead bool) {
	text, err := hook.ReadFile(file)
	if err != nil || !bytes.Contains(text, []byte("---")) {
		return nil, err == nil
	}
	parsed, problem := document.Reader{}.Frontmatter(text)
	if problem != nil {
		return nil, false
	}
	return append([]*document.Node{parsed.Root}, parsed.Root.AsItems()...), true
}

// ownFolders lists where Gemini CLI keeps plans, and leaves a long output for the model to read.
func ownFolders(f *fields) []hook.Reach {
	if !filepath.IsAbs(f.Transcript) {
		return nil
	}
	temporary := pathname.Real(filepath.Dir(filepath.Dir(f.Transcript)))
	return []hook.Reach{
		{Kind: kinds.Write, Text: filepath.Join(temporary, f.Conversation, "plans")},
		{Kind: kinds.Read, Text: filepath.Join(temporary, "tool-outputs", "session-"+f.Conversation)},
	}
}
