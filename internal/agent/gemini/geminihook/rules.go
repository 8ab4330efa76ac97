package geminihook

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/gemini"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/agent/jsonhook"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/read/document"
)

const shellTool = "run_shell_command"

// policyText has the lowest priority, so each rule of the user's comes first.
const policyText = `# Written by skillhold guard. It allows only the lines that hand a command to guard's sandbox.
[[rule]]
toolName = "` + shellTool + `"
commandRegex = %s
decision = "allow"
priority = 0
modes = ["default", "autoEdit"]
`

func policyFile(site agent.Site) string {
	return filepath.Join(site.AgentHome, "policies", extension+".toml")
}

func runner(setup hook.Setup) string { return plain.ShellWord(hook.Runner(setup).File) }

// policy allows the text of [hook.HandOver], and each of its lines. Gemini CLI matches it as JSON, and judges what follows by itself.
func policy(setup hook.Setup) hook.Edit {
	invocation := func(setup hook.Setup) string {
		quoted := jsonhook.Text(runner(setup))
		return regexp.QuoteMeta(string(quoted[1 : len(quoted)-1]))
	}
	// The machine's install can have no rule of its own, which would come before the user's.
	machines := setup
	machines.Folder = filepath.Join(hook.ManagedRoot, setup.Name)
	shown, exit := `: '[^']*'`, "exit"
	run := "(?:" + invocation(setup) + "|" + invocation(machines) + `) [\w-]+ [\w-]*`
	pattern := fmt.Sprintf(`%[1]s"\x00|%[2]s"|%[3]s"|%[1]s\\n%[2]s\\n%[3]s["\\]`, shown, run, exit)
	return hook.Edit{
		File: policyFile(setup.Site), Data: fmt.Appendf(nil, policyText, jsonhook.Text(pattern)), Mode: 0o600,
		Added: "  a rule that allows " + runner(setup) + ", so that a held command is asked about no more than a free one",
	}
}

// rewrite leaves the command's own text out where Gemini CLI should not ask, and no rule of the user's could be about it.
func rewrite(setup hook.Setup, e *hook.Event, isSpared bool) string {
	command := e.Call.Command()
	rules, areAll := restrictions(setup.Site)
	mayMatch := func(rule *document.Node) bool {
		starts := agent.Texts(rule.Get("commandPrefix"))
		return len(starts) == 0 || slices.ContainsFunc(starts, func(start string) bool { return hook.MayMatch(start, command) })
	}
	if (isSpared || hook.OnlyReadsOr(command)) && areAll && !slices.ContainsFunc(rules, mayMatch) {
		return hook.HandOver(setup, e.Conversation, command)
	}
	text := hook.Rewrite(setup, e.Conversation, command)
	// A rule can span the parts of a command, which Gemini CLI now sees only one by one. It judges a shell's argument whole.
	arguments := fmt.Sprintf("{\x00\"command\":%s\x00}", jsonhook.Text(command))
	spans := func(rule *document.Node) bool {
		if starts := agent.Texts(rule.Get("commandPrefix")); len(starts) > 0 {
			return slices.ContainsFunc(starts, func(start string) bool { return hasParts(start) && strings.HasPrefix(command, start) })
		}
		source := rule.Get("argsPattern").AsText()
		if regex := rule.Get("commandRegex").AsText(); regex != "" {
			source = `\x00"command":"(?:` + regex + ")"
		}
		pattern, err := regexp.Compile(source)
		return source != "" && (err != nil || pattern.MatchString(arguments))
	}
	if hasParts(command) && slices.ContainsFunc(rules, spans) {
		text += "\n\nbash -c " + plain.ShellWord(command)
	}
	return text
}

// hasParts reports whether shell text may be more than one simple command.
func hasParts(text string) bool { return strings.ContainsAny(text, "|&;\n<>(){}`!#") }

// restrictions returns the rules that deny some commands or ask about them, and whether there can be no other.
func restrictions(site agent.Site) (rules []*document.Node, areAll bool) {
	namesShell := func(tool string) bool { return tool == "*" || strings.Contains(strings.ToLower(tool), "shell") }
	namesPolicy := func(argument string) bool {
		return strings.HasPrefix(argument, "-") && strings.Contains(strings.ToLower(argument), "policy") || strings.Contains(argument, shellTool+"(")
	}
	areAll = len(site.Arguments) > 1 && !slices.ContainsFunc(site.Arguments, namesPolicy)
	system := filepath.Dir(systemSettings())
	places := []string{filepath.Dir(policyFile(site)), filepath.Join(site.Project, ".gemini", "policies"), filepath.Join(system, "policies")}
	for _, plugin := range gemini.Agent.Plugins(site) {
		places = append(places, filepath.Join(plugin.Dir, "policies"))
	}
	paths := slices.Concat(site.FlagValues("--policy"), site.FlagValues("--admin-policy"))
	settings := append(settingsFiles(site), filepath.Join(system, "system-defaults.json"))
	areAll = areAll && len(agent.Unparsed(settings)) == 0
	for _, file := range settings {
		root := agent.ReadWithComments(file)
		for _, key := range []string{"allowed", "core", "exclude", "confirmationRequired"} { // the first two deny what they do not list
			areAll = areAll && !slices.ContainsFunc(agent.Texts(root.Get("tools").Get(key)), namesShell)
		}
		paths = slices.Concat(paths, agent.Texts(root.Get("policyPaths")), agent.Texts(root.Get("adminPolicyPaths")))
	}
	for _, path := range paths {
		places = append(places, pathname.From(site.Project, site.Home, path))
	}
	for _, place := range slices.DeleteFunc(places, func(place string) bool { return !agent.Exists(place) }) {
		files := []string{place}
		if pathname.IsFolder(place) {
			files = agent.FilesIn(place, 0, func(name string) bool { return strings.HasSuffix(name, ".toml") })
		}
		for _, file := range files {
			text, err := hook.ReadFile(file)
			root, problem := document.ParseTOML(text)
			areAll = areAll && err == nil && problem == nil
			for _, rule := range root.Get("rule").AsItems() {
				if tools := agent.Texts(rule.Get("toolName")); rule.Get("decision").AsText() != "allow" && (len(tools) == 0 || slices.ContainsFunc(tools, namesShell)) {
					rules = append(rules, rule)
				}
			}
		}
	}
	return rules, areAll
}

// narrowing says how to let held commands through a file's list of the only commands that may run, if it has one.
func narrowing(setup hook.Setup, file string) (warnings []string) {
	lines := []string{":", runner(setup), "exit"}
	for i, line := range lines {
		lines[i] = shellTool + "(" + line + ")"
	}
	for _, key := range []string{"allowed", "core"} {
		listed := agent.Texts(agent.ReadWithComments(file).Get("tools").Get(key))
		if slices.ContainsFunc(listed, func(tool string) bool { return strings.HasPrefix(tool, shellTool+"(") }) && !slices.Contains(listed, lines[1]) {
			warnings = append(warnings, fmt.Sprintf("Gemini CLI denies every held command, until you add these to tools.%s in %s: %q", key, file, lines))
		}
	}
	return warnings
}
