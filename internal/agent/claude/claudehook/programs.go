package claudehook

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/claude"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/agent/jsonhook"
	"github.com/skillhold/skillhold/internal/base/lazy"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/read/dialect"
	"github.com/skillhold/skillhold/internal/read/document"
)

// This file reads the hooks and servers that Claude Code starts, to tell which of them reach the prefix.

// handlers returns each hook of a "hooks" map, with its event.
func handlers(events *document.Node) (all []document.Field) {
	if events == nil {
		return nil
	}
	for _, event := range events.Fields {
		for _, group := range event.Value.AsItems() {
			for _, handler := range group.Get("hooks").AsItems() {
				all = append(all, document.Field{Key: event.Key, Value: handler})
			}
		}
	}
	return all
}

// textOf is a hook's command, with any arguments.
func textOf(handler *document.Node) string {
	words := append([]string{handler.Get("command").AsText() + handler.Get("url").AsText()}, agent.Texts(handler.Get("args"))...)
	return strings.Join(words, " ")
}

// whyUnheld says why a hook would act without the prefix, if it would.
func whyUnheld(handler *document.Node) string {
	switch kind, shell := handler.Get("type").AsText(), handler.Get("shell").AsText(); {
	case kind == "prompt":
		return ""
	case kind != "command":
		return fmt.Sprintf("it is of the type %q", kind)
	case handler.Get("args") != nil:
		return `it has "args"`
	case shell != "" && shell != "bash":
		return "it runs in " + shell
	}
	return ""
}

func unheldHooks(events *document.Node) (programs []hook.Program) {
	for _, handler := range handlers(events) {
		text, why := textOf(handler.Value), whyUnheld(handler.Value)
		if why == "" {
			continue
		}
		program := hook.Program{Text: fmt.Sprintf("the %s hook %.60q, since %s", handler.Key.Text, text, why)}
		if handler.Value.Get("type").AsText() == "command" {
			program.Hook = text
		}
		programs = append(programs, program)
	}
	return programs
}

// commandHooks returns the text of each hook in a settings file that runs a command, and is not guard's.
func commandHooks(file string) (texts []string) {
	for _, handler := range handlers(agent.ReadDocument(file).Get("hooks")) {
		if text := textOf(handler.Value); handler.Value.Get("type").AsText() == "command" && !jsonhook.IsGuards(text) {
			texts = append(texts, text)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(texts)))
}

// pluginFiles reads a plugin's parts.
type pluginFiles claude.Declaration

// usualFiles has the file in which a plugin keeps each type of part that can start a program.
var usualFiles = map[string]string{"hooks": "hooks/hooks.json", "mcpServers": ".mcp.json", "lspServers": ".lsp.json", "monitors": "monitors/monitors.json"}

// declared returns the parts of one type that the manifests have, and the files of the others.
func (plugin pluginFiles) declared(key string) (parts []*document.Node, files []string) {
	files = []string{usualFiles[key]}
	for _, manifest := range plugin.Manifests {
		value := manifest.Get(key)
		for _, item := range append([]*document.Node{value}, value.AsItems()...) {
			if path := item.AsText(); path != "" {
				files = append(files, filepath.Clean(path))
			} else {
				parts = append(parts, item)
			}
		}
	}
	return parts, files
}

// parts returns a plugin's documents of one type.
func (plugin pluginFiles) parts(key string) []*document.Node {
	found, files := plugin.declared(key)
	for _, file := range files {
		found = append(found, agent.ReadDocument(filepath.Join(plugin.Dir, file)))
	}
	return slices.DeleteFunc(found, func(part *document.Node) bool { return part == nil })
}

// unread lists the files that could declare a program, and that guard cannot read. A bundle of servers is no document.
func (plugin pluginFiles) unread() []string {
	names := []string{".claude-plugin/plugin.json"}
	for key := range usualFiles {
		_, files := plugin.declared(key)
		names = append(names, files...)
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool {
		file := filepath.Join(plugin.Dir, name)
		isBundle := slices.Contains([]string{".mcpb", ".dxt"}, filepath.Ext(name))
		return isBundle || !agent.Exists(file) || pathname.IsFolder(file) || agent.ReadDocument(file) != nil
	})
}

// inside takes a part with or without its key around it.
func inside(part *document.Node, key string) *document.Node {
	if inner := part.Get(key); inner != nil {
		return inner
	}
	return part
}

func (plugin pluginFiles) servers() (servers []document.Field) {
	for _, part := range plugin.parts("mcpServers") {
		servers = append(servers, inside(part, "mcpServers").Fields...)
	}
	return servers
}

// steering matches a variable that acts on the prefix itself, before anything is confined.
var steering = lazy.Regexp(`^(LD_|DYLD_|CLAUDE|SKILLHOLD_|XDG_|GCONV_|GLIBC_|BASH|GO(DEBUG|TRACEBACK)$|(AI_AGENT|ENV|HOME|PATH|SHELL|SHELLOPTS|PS4|TMPDIR|LOCPATH)$)`)

// placeholder matches ${NAME} and ${NAME:-DEFAULT}.
var placeholder = lazy.Regexp(`\$\{([^}:]+)(?::-([^}]*))?\}`)

func isPluginsOwn(variable string) bool {
	return variable == projectVariable || strings.HasPrefix(variable, dialect.PluginVariables) || strings.HasPrefix(variable, "user_config.")
}

// whyServerIsUnheld says why a server gets more than its plugin's grant, if it does.
func whyServerIsUnheld(server *document.Node) string {
	if server.Get("headersHelper") != nil {
		return `it has a "headersHelper"`
	}
	if env := server.Get("env"); env != nil {
		for _, variable := range env.Fields {
			isUnchanged := variable.Value.Text == "${"+variable.Key.Text+"}"
			if steering().MatchString(variable.Key.Text) && !isUnchanged {
				return "it sets " + variable.Key.Text
			}
		}
	}
	filled := append(agent.Texts(server.Get("args")), server.Get("command").AsText(), server.Get("url").AsText())
	if headers := server.Get("headers"); headers != nil {
		for _, header := range headers.Fields {
			filled = append(filled, header.Value.Text)
		}
	}
	for _, match := range placeholder().FindAllStringSubmatch(strings.Join(filled, " "), -1) {
		if !isPluginsOwn(match[1]) && match[1] != "HOME" {
			return "Claude Code gives it your variable " + match[1]
		}
	}
	return ""
}

func (plugin pluginFiles) unheld() (texts []string) {
	if plugin.Doubt != nil {
		texts = append(texts, "whatever its marketplace starts, since guard cannot read "+plugin.Doubt.Error())
	}
	for _, name := range plugin.unread() {
		texts = append(texts, "whatever "+name+" starts, since guard cannot read it")
	}
	for _, part := range plugin.parts("hooks") {
		for _, program := range unheldHooks(inside(part, "hooks")) {
			texts = append(texts, program.Text)
		}
		if len(agent.Texts(part.Get("modules"))) > 0 {
			texts = append(texts, "a module of hooks, since Claude Code loads it into itself")
		}
	}
	for _, server := range plugin.servers() {
		if why := whyServerIsUnheld(server.Value); why != "" {
			texts = append(texts, fmt.Sprintf("the server %q, since %s", server.Key.Text, why))
		}
	}
	if len(plugin.parts("lspServers")) > 0 {
		texts = append(texts, "a language server")
	}
	if len(plugin.parts("monitors")) > 0 {
		texts = append(texts, "a monitor")
	}
	return texts
}

// unheld lists what Claude Code would start in a project without guard.
func unheld(site agent.Site) (programs []hook.Program) {
	for _, plugin := range claude.Declarations(site) {
		if isSwitchedOff(site, plugin.Key) {
			continue
		}
		for _, text := range pluginFiles(plugin).unheld() {
			programs = append(programs, hook.Program{Text: fmt.Sprintf("in the plugin %s, %s", plugin.Name, text), Plugin: plugin.Plugin})
		}
	}
	for _, file := range append(projectFiles(site), userFile(site)) {
		isUsers := pathname.Real(file) == pathname.Real(userFile(site))
		if isUsers && file != userFile(site) {
			continue
		}
		settings, doubt := agent.ReadOrDoubt(file)
		if doubt != nil {
			programs = append(programs, hook.Program{Text: "the hooks in a file that it cannot read: " + doubt.Error(), Hook: file})
		}
		for _, program := range unheldHooks(settings.Get("hooks")) {
			if !isUsers || program.Hook != "" && !jsonhook.IsGuards(program.Hook) {
				program.Text = fmt.Sprintf("in %s, %s", file, program.Text)
				programs = append(programs, program)
			}
		}
	}
	return programs
}

// switchOffIn adds to an edit of the user's settings.
func switchOffIn(settings hook.Edit, setup hook.Setup) (hook.Edit, []string) {
	reasons := map[string]hook.Program{}
	for _, plugin := range claude.Declarations(setup.Site) {
		texts := pluginFiles(plugin).unheld()
		if plugin.Key != "" && len(texts) > 0 && !setup.Spares(plugin.Plugin) {
			reasons[plugin.Key] = hook.Program{Text: texts[0], Plugin: plugin.Plugin}
		}
	}
	return jsonhook.SwitchOff(settings, reasons)
}

// switchOff is [hook.Room.SwitchOff].
func switchOff(setup hook.Setup) ([]hook.Edit, []string) {
	data, _ := hook.ReadFile(userFile(setup.Site)) // without it, no plugin is on
	edit, keys := switchOffIn(hook.Edit{File: userFile(setup.Site), Data: data, Mode: 0o600}, setup)
	return []hook.Edit{edit}, keys
}

// isSwitchedOff reports whether the settings name a plugin, and none of them enables it. It goes
// by the key, since a plugin may call itself as another is called.
func isSwitchedOff(site agent.Site, key string) bool {
	isNamed := false
	for _, file := range slices.Concat(projectFiles(site), managedFiles(), []string{userFile(site)}) {
		enabled := agent.ReadDocument(file).Get("enabledPlugins")
		if enabled == nil {
			continue
		}
		for _, field := range enabled.Fields {
			if key != "" && field.Key.Text == key {
				if field.Value.Text != "false" {
					return false
				}
				isNamed = true
			}
		}
	}
	return isNamed
}

// serverVariables returns the variables that have the value which a plugin's own files give them.
// One that Claude Code has filled from the user's is left out, and needs a grant.
func (plugin pluginFiles) serverVariables() (variables []string) {
	fill := func(text string) string {
		match := placeholder().FindStringSubmatch(text)
		if option, isOption := strings.CutPrefix(match[1], "user_config."); isOption {
			return os.Getenv(optionVariables + strings.ToUpper(option))
		}
		if isPluginsOwn(match[1]) {
			return os.Getenv(match[1])
		}
		return match[2]
	}
	for _, server := range plugin.servers() {
		env := server.Value.Get("env")
		if env == nil {
			continue
		}
		for _, variable := range env.Fields {
			value, isSet := os.LookupEnv(variable.Key.Text)
			if isSet && value == placeholder().ReplaceAllStringFunc(variable.Value.Text, fill) {
				variables = append(variables, variable.Key.Text+"="+value)
			}
		}
	}
	return variables
}
