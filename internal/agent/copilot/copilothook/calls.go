package copilothook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/copilot"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/lazy"
	"github.com/skillhold/skillhold/internal/base/pathname"
)

// commonNames has the tools that a skill's yes can name, so that it counts here too.
var commonNames = map[string]string{"web_fetch": "WebFetch", "web_search": "WebSearch"}

var tools = agent.Agent{Tools: slices.Concat([]agent.Tool{
	agent.Checked("bash", kinds.Shell, "command", agent.Command),
	agent.Checked("view", kinds.Read, "path", agent.File),
	agent.Checked("create", kinds.Write, "path", agent.File),
	agent.Checked("edit", kinds.Write, "path", agent.File),
	agent.Checked("str_replace_editor", kinds.Write, "path", agent.File),
	agent.Checked("apply_patch", kinds.Write, "input", agent.Patch),
	agent.Checked("grep", kinds.Read, "path", agent.Folder),
	agent.Checked("rg", kinds.Read, "path", agent.Folder),
	agent.Checked("glob", kinds.Read, "path", agent.Folder),
	agent.Checked("WebFetch", kinds.Connect, "url", agent.URL),
	agent.Unchecked("WebSearch", kinds.Connect),
	agent.Unchecked("powershell", kinds.Shell),
	agent.Unchecked("write_bash", kinds.Shell), // it types into a running command
},
	agent.WithRole(agent.Inert, "ask_user", "exit_plan_mode", "fetch_copilot_cli_documentation", "list_agents", "list_bash", "read_agent",
		"read_bash", "report_intent", "sql", "stop_bash", "task_complete", "tool_search_tool", "update_todo"),
	agent.WithRole(agent.StartsSkill, "skill"),
	agent.WithRole(agent.Delegates, "task", "write_agent"),
)}

// beyondDatabase matches the SQL that can open a file.
var beyondDatabase = lazy.Regexp(`(?i)\b(attach|vacuum|load_extension|readfile|writefile)\b`)

func readCall(site agent.Site, f *fields, e *hook.Event) (err error) {
	e.Input, err = inputOf(f)
	if err != nil {
		return err
	}
	name := cmp.Or(commonNames[f.Tool], f.Tool)
	if _, isOwn := tools.Tool(name); !isOwn {
		name = hook.ServerTool(servers(site), "-", name)
	}
	e.Call, err = hook.CallOf(&tools, "", name, e.Input)
	if err != nil {
		return err
	}
	call, in := &e.Call, hook.Fields{Input: e.Input}
	call.Own, call.CanMove = ownPlaces(site, e), slices.Contains([]string{"view", "create", "edit", "str_replace_editor", "grep", "rg", "glob"}, f.Tool)
	switch f.Tool {
	case "create":
		call.Edit = &hook.TextEdit{Whole: true, New: in.Text("file_text")}
	case "edit":
		call.Edit = &hook.TextEdit{Old: in.Text("old_str"), New: in.Text("new_str")}
	case "str_replace_editor":
		if in.Text("command") == "view" && len(call.Reaches) == 1 {
			call.Reaches[0].Kind = kinds.Read
		}
	case "apply_patch":
		call.CanMove = bytes.HasPrefix(f.Arguments, []byte(`"***`)) // the answer gives it as bare text too
	case "grep", "rg":
		call.Glob = in.Text("glob")
		call.CanOmit = call.Glob == "" // it takes only one
		err = addFolders(call, e.Input)
	case "glob":
		err = addFolders(call, e.Input)
		call.ListsNames(in.Text("pattern"))
	case "sql":
		if beyondDatabase().MatchString(in.Text("query")) {
			call.Refusal = "the query has a word with which SQL can open a file"
		}
		if database := in.Text("database"); database != "" && database != "session" { // session_store has every conversation
			call.Reaches, call.Unknown = []hook.Reach{{Kind: kinds.Tool, Text: "sql(" + database + ")"}}, true
		}
	case dialog:
		saidYes := f.Result.Text == "User responded: "+hook.Yes || f.Result.Text == "User selected: "+hook.Yes
		hasOneText := e.Input["message"] == nil || e.Input["question"] == nil // of two, only one was shown
		e.ReadDialog(cmp.Or(in.Text("message"), in.Text("question")), saidYes && hasOneText)
	case "write_agent":
		e.Scheduled = []string{in.Text("message")}
	case "manage_schedule":
		e.Scheduled = []string{in.Text("prompt")}
	}
	return cmp.Or(err, in.Err)
}

// dialog is the tool that asks the user. It takes a form, or in some versions a list of choices.
const dialog = "ask_user"

func dialogInput(own hook.Input, question string) hook.Input {
	choices := fmt.Sprintf("[%q,%q]", hook.No, hook.Yes)
	if own["message"] == nil {
		return hook.Input{"choices": []byte(choices)}.With("question", question)
	}
	return hook.Input{"requestedSchema": fmt.Appendf(nil, `{"properties":{"answer":{"type":"string","enum":%s}}}`, choices)}.With("message", question)
}

// inputOf takes arguments that are an object, the text of one, or the text of a patch.
func inputOf(f *fields) (hook.Input, error) {
	data, text := []byte(f.Arguments), ""
	if json.Unmarshal(data, &text) == nil {
		data = []byte(text)
	}
	var input hook.Input
	switch {
	case len(data) == 0:
	case json.Unmarshal(data, &input) != nil:
		if text == "" {
			return nil, errors.New("the call's arguments are neither an object nor text")
		}
		input = hook.Input{}.With("input", text)
	}
	return input, nil
}

// addFolders reads the "paths" of a search, which is one or a list. Without any, Copilot may
// ignore "path" and search the working directory.
func addFolders(call *hook.Call, input hook.Input) error {
	var folders []string
	one, err := input.Text("paths")
	if err != nil {
		err = json.Unmarshal(input["paths"], &folders)
	} else if one != "" {
		folders = []string{one}
	}
	if len(folders) == 0 {
		folders = []string{"."}
	}
	if input["path"] == nil {
		call.Reaches = nil
	}
	for _, folder := range folders {
		call.Reaches = append(call.Reaches, hook.Reach{Kind: kinds.Read, Text: cmp.Or(folder, "."), Form: agent.Folder})
	}
	return err
}

// ownPlaces lists where Copilot keeps a plan, and leaves a long output for the model to read.
func ownPlaces(site agent.Site, e *hook.Event) []hook.Reach {
	session := pathname.Real(sessionFolder(site, e.Conversation))
	own := []hook.Reach{{Kind: kinds.Write, Text: filepath.Join(session, "plan.md")}, {Kind: kinds.Write, Text: filepath.Join(session, "files")}}
	for _, field := range []string{"path", "paths"} {
		path, _ := e.Input.Text(field) // what is no text names no file
		if name := filepath.Base(path); strings.Contains(name, "copilot-tool-output-") {
			own = append(own, hook.Reach{Kind: kinds.Read, Text: filepath.Join(pathname.Real(os.TempDir()), name)})
		}
	}
	return own
}

// servers lists the MCP servers that Copilot's settings name.
func servers(site agent.Site) []string {
	files := []string{filepath.Join(site.AgentHome, "mcp-config.json")}
	folders := site.ProjectFolders()
	for _, plugin := range copilot.Agent.Plugins(site) {
		folders = append(folders, plugin.Dir)
	}
	for _, dir := range folders {
		files = append(files, filepath.Join(dir, ".mcp.json"), filepath.Join(dir, "mcp.json"), filepath.Join(dir, ".github", "mcp.json"))
	}
	names := []string{"github-mcp-server"}
	for _, file := range files {
		root := agent.ReadWithComments(file)
		for _, server := range cmp.Or(root.Get("mcpServers"), root).AsFields() {
			names = append(names, server.Key.Text)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
