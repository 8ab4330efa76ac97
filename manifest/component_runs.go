package manifest

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/lazy"
	"github.com/skillhold/skillhold/internal/read/dialect"
	"github.com/skillhold/skillhold/internal/read/document"
)

// This file reads what an agent starts by itself, outside any check of tools:
// hooks, servers and monitors. Each of those that runs here declares hook:run.

// readHooksFile takes the events with or without a "hooks" around them.
func (s *skill) readHooksFile(root *document.Node) {
	isWrapped := root.Get("hooks") != nil
	for _, field := range root.Fields {
		switch {
		case field.Key.Text == "hooks":
			s.readWrappedHooks(field.Value)
		case field.Key.Text == "modules": // code that the agent loads, and calls on its events
			if field.Value.Kind == document.Scalar || len(field.Value.Items)+len(field.Value.Fields) > 0 {
				s.runs(field.Key, "a module of hooks")
				s.noteEach("the module of hooks", field.Value, false)
			}
		case isWrapped || field.Value.Kind == document.Scalar:
			s.noteUnread(field, "hooks")
		default:
			s.readEvent(field)
		}
	}
}

func (s *skill) readWrappedHooks(events *document.Node) {
	if events.Kind != document.Null && s.isObject(events, `"hooks"`) {
		s.readHooks(events)
	}
}

// readHooks reads a map from events to their hooks.
func (s *skill) readHooks(events *document.Node) {
	for _, event := range events.Fields {
		s.readEvent(event)
	}
}

func (s *skill) readEvent(event document.Field) {
	what, name := "the hook on "+document.Quote(event.Key.Text), document.Digest(event.Key)
	for _, group := range s.itemsOf(event.Value, "the hooks of "+document.Quote(event.Key.Text)) {
		if !s.isObject(group, "a hook") {
			continue
		}
		hooks, when, what := []*document.Node{group}, "", what // other agents have no groups
		if inner := group.Get("hooks"); inner != nil {
			hooks, when = s.itemsOf(inner, `"hooks"`), document.Digest(group, append(proseKeys, "hooks")...)
		}
		if matcher := group.Get("matcher").AsText(); matcher != "" {
			what += " of " + document.Quote(matcher)
		}
		for _, hook := range hooks {
			if s.isObject(hook, "a hook") {
				s.runs(hook, what)
				s.readLaunch(hook, what, name, when)
			}
		}
	}
}

// readFrontmatterHooks is lenient about their shape, which differs between agents:
// whatever is there declares hook:run.
func (s *skill) readFrontmatterHooks(key, value *document.Node) {
	if value.Kind == document.Scalar {
		s.wrongType(value, `"hooks"`, "a map", "list the hooks under their events, or remove the key")
		return
	}
	if len(value.Fields)+len(value.Items) == 0 {
		return
	}
	s.declare(Declaration{Kind: kinds.Hook, Position: s.at(key)})
	trial := newSkill(s.Files, "", "")
	trial.file = s.file
	trial.readHooks(value)
	if len(trial.errors) > 0 || len(trial.Settings) == 0 {
		s.note(key, "the hooks", "hooks", document.Digest(value))
		return
	}
	s.Settings = append(s.Settings, trial.Settings...)
}

// readServers takes them by name, with or without one of the wrappers around them.
func (s *skill) readServers(noun string, root *document.Node, wrappers ...string) {
	for _, field := range root.Fields {
		switch name := field.Key.Text; {
		case field.Value.Kind == document.Null:
		case slices.Contains(wrappers, name) && field.Value.Get("command") == nil && field.Value.Get("url") == nil:
			if s.isObject(field.Value, document.Quote(name)) {
				s.readServers(noun, field.Value)
			}
		case len(wrappers) > 0 && field.Value.Kind != document.Map && (name == "$schema" || name == "inputs" || slices.Contains(proseKeys, name)):
		default:
			s.readServer("the "+noun+" "+document.Quote(name), field)
		}
	}
}

func (s *skill) readServer(what string, server document.Field) {
	if !s.isObject(server.Value, what) {
		return
	}
	n := server.Value
	isRemote := n.Get("url") != nil || n.Get("httpUrl") != nil
	if !isRemote || n.Get("command") != nil || n.Get("headersHelper") != nil {
		s.runs(server.Key, what)
	}
	s.readLaunch(n, what, server.Key.Text)
}

func (s *skill) readMonitors(root *document.Node) {
	for _, monitor := range s.itemsOf(cmp.Or(root.Get("monitors"), root), "the monitors") {
		if s.isObject(monitor, "a monitor") {
			what := "the monitor " + document.Quote(monitor.Get("name").AsText())
			s.runs(monitor, what)
			s.readLaunch(monitor, what)
		}
	}
}

func (s *skill) runs(n *document.Node, what string) {
	s.declare(Declaration{Kind: kinds.Hook, Reason: what, Position: s.at(n)})
}

// readLaunch reads how a hook or a server is started or reached. The context is
// whatever else its meaning depends on.
func (s *skill) readLaunch(n *document.Node, what string, context ...string) {
	var words []string
	for _, key := range []string{"command", "prompt", "headersHelper"} {
		if text := n.Get(key); text != nil && s.isScalar(text, key) {
			words = append(words, text.Text)
		}
	}
	for _, argument := range s.itemsOf(n.Get("args"), `"args"`) {
		words = append(words, argument.Text)
	}
	for _, key := range []string{"url", "httpUrl"} { // an agent may take either
		if address := n.Get(key); address != nil && s.isScalar(address, key) && s.exact(address) && address.Text != "" {
			host := hostOf(address.Text)
			words = append(words, host)
			s.declareText(kinds.Connect+":"+host, s.at(address), false, what)
		}
	}
	for _, key := range []string{"url", "httpUrl", "args", "env", "headers"} {
		s.declareVariablesIn(n.Get(key), what)
	}
	if len(words) > 0 {
		what += ": " + document.Quote(strings.Join(words, " "))
	}
	s.note(n, what, append(context, document.Digest(n, proseKeys...))...)
}

// hostOf returns the host and port of an address, or a star where a variable chooses them.
func hostOf(address string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	authority, _, _ := strings.Cut(rest, "/")
	parsed, err := url.Parse(scheme + "://" + authority)
	switch {
	case err != nil || parsed.Host == "" || strings.Contains(authority, "$"):
		return "*"
	case parsed.Port() == "" && (parsed.Scheme == "http" || parsed.Scheme == "ws"):
		return parsed.Host + ":80"
	}
	return parsed.Host
}

var variableUse = lazy.Regexp(`\$\{([A-Za-z_][A-Za-z0-9_]*)(?:\}|:-)`)

// declareVariablesIn declares the user's variables that the agent fills into a value.
func (s *skill) declareVariablesIn(n *document.Node, what string) {
	if n == nil {
		return
	}
	for _, match := range variableUse().FindAllStringSubmatch(n.Text, -1) {
		if name := match[1]; dialect.Variable(name) == name && !slices.Contains(dialect.Placeholders, name) {
			s.declareText(kinds.Env+":"+name, s.at(n), false, what)
		}
	}
	for _, item := range n.Items {
		s.declareVariablesIn(item, what)
	}
	for _, field := range n.Fields {
		s.declareVariablesIn(field.Value, what)
	}
}
