package opencodehook

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/pathname"
)

// commonNames has the tools that a skill's yes can name, so that it counts here too.
var commonNames = map[string]string{"webfetch": "WebFetch", "websearch": "WebSearch"}

var tools = agent.Agent{Tools: slices.Concat([]agent.Tool{
	agent.Checked("bash", kinds.Shell, "command", agent.Command),
	agent.Checked("read", kinds.Read, "filePath", agent.File),
	agent.Checked("lsp", kinds.Read, "filePath", agent.File),
	agent.Checked("write", kinds.Write, "filePath", agent.File),
	agent.Checked("edit", kinds.Write, "filePath", agent.File),
	agent.Checked("apply_patch", kinds.Write, "patchText", agent.Patch),
	agent.Checked("grep", kinds.Read, "path", agent.Folder),
	agent.Checked("glob", kinds.Read, "path", agent.Folder),
	agent.Checked("WebFetch", kinds.Connect, "url", agent.URL),
	agent.Unchecked("WebSearch", kinds.Connect),
},
	agent.WithRole(agent.Opaque, "list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"),
	agent.WithRole(agent.Inert, "invalid", "plan_exit", "question", "todowrite"),
	agent.WithRole(agent.StartsSkill, "skill"),
	agent.WithRole(agent.Delegates, "task"),
)}

func readCall(site agent.Site, f *fields, e *hook.Event) (err error) {
	name := cmp.Or(commonNames[f.Tool], f.Tool)
	if _, isOwn := tools.Tool(name); !isOwn {
		name = hook.ServerTool(f.Servers, "_", name)
	}
	e.Call, err = hook.CallOf(&tools, "", name, f.Args)
	if err != nil {
		return err
	}
	call, in := &e.Call, hook.Fields{Input: f.Args}
	call.CanMove = slices.Contains([]string{"read", "write", "edit", "apply_patch", "glob", "grep"}, name)
	switch name {
	case "bash":
		e.Dir = filepath.Clean(pathname.From(e.Dir, site.Home, cmp.Or(in.Text("workdir"), ".")))
	case "read":
		call.Own = savedOutput(site, in.Text("filePath"))
	case "write":
		call.Edit = &hook.TextEdit{Whole: true, New: in.Text("content")}
	case "edit":
		call.Edit = &hook.TextEdit{Old: in.Text("oldString"), New: in.Text("newString"), Every: in.IsTrue("replaceAll")}
	case "grep":
		call.Glob = in.Text("include")
		call.CanOmit = call.Glob == "" // it takes only one
		// Given a file, OpenCode searches all of its folder.
		if path := pathname.From(e.Dir, site.Home, call.Reaches[0].Text); agent.Exists(path) && !pathname.IsFolder(path) {
			call.Reaches = append(call.Reaches, hook.Reach{Kind: kinds.Read, Text: filepath.Dir(pathname.Real(path)), Form: agent.Folder})
		}
	case "glob":
		call.ListsNames(in.Text("pattern"))
	case dialog:
		e.ReadDialog(f.Args.FirstQuestion(), len(f.Answers) == 1 && slices.Equal(f.Answers[0], []string{hook.Yes}))
	case "task":
		if in.Text("task_id") != "" { // it may name the user's own session, where the prompt would pass for theirs
			e.Scheduled = []string{in.Text("prompt")}
		}
		if f.Foreign {
			call.Refusal = "its task_id is of another conversation, which is not held: start a new task"
		}
	}
	return in.Err
}

// savedOutput is where OpenCode leaves a long output for the model to read. The folder has those
// of other conversations too, so only a file that the model can name is its own.
func savedOutput(site agent.Site, path string) []hook.Reach {
	data := cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(site.Home, ".local", "share"))
	file := filepath.Join(pathname.Real(filepath.Join(data, "opencode", "tool-output")), filepath.Base(path))
	if pathname.IsFolder(file) {
		return nil
	}
	return []hook.Reach{{Kind: kinds.Read, Text: file}}
}
