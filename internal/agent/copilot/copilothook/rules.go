package copilothook

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/copilot"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/base/lazy"
)

// isUnasked reports whether guard can answer for a command that Copilot would run unasked but for the rewrite. That
// answer beats the user's rules, though not an organization's, so in doubt about one Copilot is left to judge.
func isUnasked(site agent.Site, e *hook.Event, isSpared bool) bool {
	for field := range e.Input { // another may ask for more, such as a way out of Copilot's own sandbox
		if !slices.Contains([]string{"command", "description", "initial_wait", "mode", "shellId", "detach"}, field) {
			return false
		}
	}
	command := e.Call.Command()
	if mayBeDenied(site, command) {
		return false
	}
	allowed := savedApprovals(site)
	allowsAll := slices.Contains(site.Arguments, "--allow-all-tools") || os.Getenv("COPILOT_ALLOW_ALL") == "true"
	for _, rule := range flagRules(site, "--allow-tool") {
		allowsAll = allowsAll || rule.kind == "shell" && rule.argument == ""
		if rule.kind == "shell" {
			allowed = append(allowed, rule.commands())
		}
	}
	return isSpared || allowsAll || hook.OnlyReadsOr(command, allowed...)
}

func mayBeDenied(site agent.Site, command string) bool {
	// A program that drives Copilot can give it rules that guard does not see.
	isDriven := func(argument string) bool {
		return slices.Contains([]string{"--acp", "--server", "--headless", "--ui-server", "--stdio"}, argument)
	}
	if len(site.Arguments) < 2 || slices.ContainsFunc(site.Arguments, isDriven) || hasOtherHook(site) {
		return true
	}
	settings := settingsFiles(site)
	deniesAddresses := len(site.FlagValues("--deny-url")) > 0 || len(agent.Unparsed(settings)) > 0 || slices.ContainsFunc(settings, func(file string) bool {
		return len(agent.ReadWithComments(file).Get("deniedUrls").AsItems()) > 0
	})
	mayConnect := strings.Contains(command, "://") || hook.MayMatch("curl", command) || hook.MayMatch("wget", command)
	return deniesAddresses && mayConnect || slices.ContainsFunc(flagRules(site, "--deny-tool"), func(r rule) bool {
		start, _, _ := strings.Cut(r.argument, ":")
		switch strings.ToLower(r.kind) {
		case "shell", "bash":
			return hook.MayMatch(start, command)
		case "write":
			return !hook.OnlyReadsOr(command)
		}
		return r.kind == "url" && mayConnect
	})
}

// hasOtherHook reports whether a hook of somebody else's may have a say. Guard's answer would take that from
// it, or would count for a command that it puts in the place of the held one.
func hasOtherHook(site agent.Site) bool {
	folders := []string{filepath.Join(site.AgentHome, "hooks"), filepath.Join(site.AgentHome, "extensions"), filepath.Dir(policyFile)}
	for _, dir := range site.ProjectFolders() {
		folders = append(folders, filepath.Join(dir, ".github", "hooks"), filepath.Join(dir, ".github", "extensions"))
	}
	files := settingsFiles(site)
	for _, folder := range folders {
		files = append(files, agent.FilesIn(folder, 2, func(name string) bool {
			return strings.HasSuffix(name, ".json") || strings.HasPrefix(name, "extension.")
		})...)
	}
	for _, plugin := range copilot.Agent.Plugins(site) {
		for _, name := range programs {
			files = append(files, filepath.Join(plugin.Dir, name), filepath.Join(plugin.Dir, name, "hooks.json"))
		}
	}
	return slices.ContainsFunc(files, func(file string) bool {
		isGuards := file == policyFile || file == filepath.Join(site.AgentHome, copilot.Agent.Layout.HooksFile)
		if info, err := os.Stat(file); isGuards || err != nil || info.IsDir() {
			return false // Copilot, which runs as the same user, finds no file there either
		}
		text, err := hook.ReadFile(file)
		return err != nil || beforeCalls().Match(text)
	})
}

var beforeCalls = lazy.Regexp(`(?i)preToolUse|permissionRequest`)

// rule is KIND or KIND(ARGUMENT).
type rule struct{ kind, argument string }

// commands returns the rule in the form of [hook.ReadingCommands]. Copilot's are about a program or its subcommand, with any arguments.
func (r rule) commands() string { return strings.TrimSuffix(r.argument, ":*") + " *" }

var ruleText = lazy.Regexp(`([\w.-]+)(?:\(([^)]*)\))?`)

// flagRules reads a flag that takes each word up to the next flag, and lists with commas.
func flagRules(site agent.Site, flag string) (rules []rule) {
	isValue := false
	for _, argument := range site.Arguments {
		value, isJoined := strings.CutPrefix(argument, flag+"=")
		if !isJoined && strings.HasPrefix(argument, "-") {
			isValue = argument == flag
		} else if isJoined || isValue {
			for _, match := range ruleText().FindAllStringSubmatch(value, -1) {
				rules = append(rules, rule{match[1], match[2]})
			}
		}
	}
	return rules
}

// savedApprovals lists the commands that the user has allowed for good in the project.
func savedApprovals(site agent.Site) (allowed []string) {
	locations := agent.ReadDocument(filepath.Join(site.AgentHome, "permissions-config.json")).Get("locations")
	for _, dir := range site.ProjectFolders() {
		if dir != site.Project && !agent.Exists(filepath.Join(dir, ".git")) {
			continue
		}
		for _, approval := range locations.Get(dir).Get("tool_approvals").AsItems() {
			for _, name := range agent.Texts(approval.Get("commandIdentifiers")) {
				allowed = append(allowed, rule{argument: name}.commands())
			}
		}
	}
	return allowed
}
