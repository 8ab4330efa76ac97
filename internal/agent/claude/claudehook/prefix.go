package claudehook

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/claude"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/base/lazy"
	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/read/dialect"
	"github.com/skillhold/skillhold/internal/read/shellpaths"
)

// prefixScript is the name of the shell prefix, in the install's folder.
const prefixScript = "shell"

func prefixText(setup hook.Setup) []byte {
	program := plain.ShellWord(setup.Program)
	missing := fmt.Sprintf("skillhold guard failed, so it denies: %s is missing. %s.", setup.Program, setup.Repair())
	shortcut := ""
	if !setup.Managed && setup.Prefix == "" { // what "guard exec" would do with a command of such a conversation
		shortcut = fmt.Sprintf(`case "$%s:$%s:$%s" in :claude-code_*_agent:) %s && exec "${SHELL:-bash}" -c "$1" ;; esac`+"\n",
			dialect.PluginRoot, starterVariable, projectVariable, isIdle(setup))
	}
	return fmt.Appendf(nil, `#!/bin/sh
# Written by "skillhold guard install". Claude Code runs each command, hook and server through this.
%[5]s[ -s %[1]s ] && [ -x %[1]s ] && exec %[2]s -- "$1"
echo %[3]s >&2
exit %[4]d
`, program, setup.Invocation("exec"), plain.ShellWord(missing), hook.NotStarted, shortcut)
}

// isIdle is shell text that succeeds if this run of Claude Code calls guard's hooks, and its conversation is not held.
func isIdle(setup hook.Setup) string {
	return fmt.Sprintf(`skillhold=%s/"$%s" && [ -e "${skillhold}%s$%s" ] && [ ! -e "${skillhold}%s" ] && [ ! -e "${skillhold}%s" ]`,
		plain.ShellWord(setup.Script(hook.StateFolder)), conversationVariable, hook.CheckInFile, processVariable, hook.StateFile, hook.DoorFile)
}

// Unwrap tells whose a command is by the variables that Claude Code has set for it.
func (protocol) Unwrap(setup hook.Setup, conversation, argument string) (hook.Command, error) {
	c := hook.Command{Conversation: cmp.Or(conversation, os.Getenv(conversationVariable)), Text: argument, Project: os.Getenv(projectVariable)}
	starter, root := os.Getenv(starterVariable), os.Getenv(dialect.PluginRoot)
	isWrapped := strings.Contains(argument, "&& pwd -P >| ")
	isHook := os.Getenv(processVariable) != "" // a server is not told
	shell := "/bin/sh"
	switch {
	case root != "" && !strings.HasSuffix(starter, "_agent"):
		c.Origin, c.Variables = hook.FromPlugin, agentVariables()
		describePlugin(setup, &c, root, isHook)
	case c.Conversation == "" && !isWrapped: // such as a server of "claude mcp list"
		c.Origin = hook.FromSettings
	case c.Project == "" || isWrapped && !strings.HasSuffix(starter, "_harness"):
		var err error
		c.Variables = []string{conversationVariable + "=" + c.Conversation} // by which a plugin keeps its state apart
		c.Text, c.DirFile, err = unwrap(argument)
		if err != nil {
			c.Unreadable = err.Error()
		}
		if isWrapped {
			shell, c.Process = cmp.Or(os.Getenv("SHELL"), "bash"), os.Getenv(processVariable)
		}
	case isHook && !isMachinesOrStatus(setup.Site, argument):
		c.Origin, c.Variables, c.Vet = hook.FromHook, agentVariables(), vet
	default:
		c.Origin = hook.FromSettings
	}
	c.Free = []string{shell, "-c", argument}
	if setup.Prefix != "" {
		c.Free = []string{"/bin/sh", "-c", "exec " + ownPrefix(setup.Prefix) + ` "$0"`, argument}
	}
	return c, nil
}

// isMachinesOrStatus reports whether text is a hook of the machine's settings, or the user's own status line.
func isMachinesOrStatus(site agent.Site, text string) bool {
	return agent.ReadDocument(userFile(site)).Get("statusLine").Get("command").AsText() == text ||
		slices.ContainsFunc(managedFiles(), func(file string) bool { return slices.Contains(commandHooks(file), text) })
}

// agentVariables returns those that tell a hook or a server where it is.
func agentVariables() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !isPluginsOwn(name) && name != conversationVariable && name != "CLAUDECODE"
	})
}

// describePlugin also serves a skill's own hooks, whose root is its folder.
func describePlugin(setup hook.Setup, c *hook.Command, root string, isHook bool) {
	manifest := agent.ReadDocument(filepath.Join(root, claude.Agent.Layout.PluginMarker, "plugin.json"))
	c.Plugin = agent.Plugin{Name: cmp.Or(manifest.Get("name").AsText(), filepath.Base(root)), Dir: root}
	if manifest == nil { // then its marketplace names it
		setup.Project = cmp.Or(c.Project, setup.Project)
		for _, plugin := range claude.Agent.Plugins(setup.Site) {
			if plugin.Dir == root {
				c.Plugin = plugin
			}
		}
	}
	if data := filepath.Clean(os.Getenv(dialect.PluginData)); filepath.Dir(data) == filepath.Join(claude.PluginsFolder(setup.Site), "data") {
		c.Data = data
	}
	c.State = stateOf(c.Plugin.Name)
	if !isHook {
		c.Variables = append(c.Variables, pluginFiles(claude.DeclarationOf(setup.Site, c.Plugin)).serverVariables()...)
		return
	}
	c.Vet = vet
	if hook.CheckConversation(c.Conversation) == nil && c.Project != "" {
		transcript := filepath.Join(setup.AgentHome, "projects", notAlphanumeric().ReplaceAllString(c.Project, "-"), c.Conversation+".jsonl")
		if agent.Exists(transcript) {
			c.Reads = []string{transcript}
		}
	}
}

// stateOf goes by custom, which is .claude/NAME.local.md. A plugin called Claude would have an instruction file.
func stateOf(plugin string) []string {
	if plugin == "" || strings.ContainsFunc(plugin, func(r rune) bool { return !hook.IsNameCharacter(r) }) || strings.EqualFold(plugin, "claude") {
		return nil
	}
	return []string{"!${PROJECT_DIR}/.claude/" + plugin + ".local.md*"}
}

var notAlphanumeric = lazy.Regexp(`[^A-Za-z0-9]`)

// ownPrefix spells the user's own prefix as Claude Code does: a program, and options after the last " -".
func ownPrefix(prefix string) string {
	if at := strings.LastIndex(prefix, " -"); at > 0 {
		return plain.ShellWord(prefix[:at]) + prefix[at:]
	}
	return plain.ShellWord(prefix)
}

// unwrap takes a command out of the script that Claude Code puts around it:
//
//	source SNAPSHOT && ... && eval 'COMMAND' < /dev/null && pwd -P >| FILE
//
// It also returns the file in which the agent expects the last working directory.
func unwrap(wrapped string) (command, dirFile string, err error) {
	unknown := errors.New("the agent wraps this command in a way that guard does not know")
	if strings.Contains(wrapped, "\r\n") { // even in quotes, the parser would drop a part of the command
		return "", "", errors.New(`a line of this command ends in a carriage return: write that as an escape, such as $'\r'`)
	}
	script, err := shellpaths.Parse(wrapped)
	if err != nil || len(script.Stmts) == 0 {
		return "", "", unknown
	}
	last, ok := script.Stmts[len(script.Stmts)-1].Cmd.(*syntax.BinaryCmd)
	if !ok || len(last.Y.Redirs) != 1 {
		return "", "", unknown
	}
	before := last.X
	if chain, ok := before.Cmd.(*syntax.BinaryCmd); ok {
		before = chain.Y
	}
	eval, ok := before.Cmd.(*syntax.CallExpr)
	if !ok || len(eval.Args) != 2 || eval.Args[0].Lit() != "eval" {
		return "", "", unknown
	}
	command, isCommand := shellpaths.Literal(eval.Args[1])
	dirFile, isFile := shellpaths.Literal(last.Y.Redirs[0].Word)
	if !isCommand || !isFile {
		return "", "", unknown
	}
	return command, dirFile, nil
}
