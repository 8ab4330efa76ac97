package manifest

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/afero"

	"github.com/skillhold/skillhold/internal/base/code"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/read/dialect"
	"github.com/skillhold/skillhold/internal/read/document"
	"github.com/skillhold/skillhold/internal/read/tree"
)

// ComponentType says what a component is. A component is a file of a plugin or a
// project that is no skill, but grants or runs something. A skill's type is empty.
type ComponentType string

// The types of component.
const (
	CommandComponent     ComponentType = dialect.Commands    // commands/**/*.md
	AgentComponent       ComponentType = dialect.Agents      // agents/**/*.md
	HooksComponent       ComponentType = dialect.Hooks       // hooks/hooks.json
	MCPComponent         ComponentType = dialect.MCP         // .mcp.json
	LSPComponent         ComponentType = dialect.LSP         // .lsp.json
	MonitorsComponent    ComponentType = dialect.Monitors    // monitors/monitors.json
	BinComponent         ComponentType = dialect.Bin         // a program in a plugin's bin/
	PluginComponent      ComponentType = dialect.Plugin      // .claude-plugin/plugin.json
	MarketplaceComponent ComponentType = dialect.Marketplace // .claude-plugin/marketplace.json
	SettingsComponent    ComponentType = dialect.Settings    // .claude/settings.json
)

// Setting is something that a file has an agent do or allow, and that a capability
// cannot spell out: a hook with its command, a server, a rule that denies.
type Setting struct {
	// What describes it for a person, without the values of variables or headers.
	What string
	// Digest differs if its meaning does, whatever the layout of the file.
	Digest string
	// Restricts is set if the agent may do more without it.
	Restricts bool
	Position  Position
}

// FindComponents is like [Find], but yields components. A host decides on each as
// on a skill. One that cannot be read gives an [*InvalidError].
func FindComponents(fsys afero.Fs, paths ...string) iter.Seq2[*Manifest, error] {
	return Search{Components: true}.Find(fsys, paths...)
}

// ReadComponent reads one file as a component of a type, wherever it lies. The
// error is an [*InvalidError].
func ReadComponent(fsys afero.Fs, path string, t ComponentType) (*Manifest, error) {
	r := newReader(tree.Afero(fsys))
	defer r.release()
	mode, err := r.fsys.Type(path)
	dir, _ := r.fsys.Split(path)
	s := r.readComponent(r.fsys.OnDisk(dir), file{path, mode}, t, err)
	return s.finish()
}

// readComponent takes the file's folder as Manifest.Dir has it, and the error, if any, from finding the file.
func (r *reader) readComponent(onDisk string, f file, t ComponentType, err error) *skill {
	_, base := r.fsys.Split(f.path)
	s := newSkill([]string{f.path}, onDisk, "")
	s.Type, s.Name, s.file = t, base, f.path
	isText := t == CommandComponent || t == AgentComponent
	if isText {
		s.Name = strings.TrimSuffix(base, filepath.Ext(base))
	}
	var data []byte
	switch {
	case err != nil, t == BinComponent:
	case isText:
		data, err = r.read(f, document.MaxHead, document.SettlesFrontmatter)
	default:
		data, err = r.read(f, document.MaxBytes+1, nil)
	}

	switch {
	case err != nil:
		s.fail(Position{File: f.path}, &flaw{code.InvalidManifest, "cannot read the file: " + tree.Cause(err).Error(), "repair or remove it"})
	case t == CommandComponent:
		s.readMarkdown(f.path, data)
	case t == AgentComponent:
		s.readAgent(data)
	case t == BinComponent: // the agent puts it on the search path of every command
		s.declareText(kinds.Exec+":./"+base, Position{File: f.path}, false, "")
	default:
		s.readConfiguration(data)
	}
	return &s
}

// readConfiguration reads a component that is JSON, whatever its file is called.
func (s *skill) readConfiguration(data []byte) {
	doc, problem := manifestReader.Parse("component.json", data)
	defer doc.Release()
	if s.begin(s.file, &doc, problem) {
		s.Declared = true
		s.readValue(&doc, s.Type, doc.Root)
	}
}

// readValue reads what a component's file holds, or a plugin's manifest in its place.
func (s *skill) readValue(doc *document.Document, t ComponentType, n *document.Node) {
	if t != MonitorsComponent && !s.isObject(n, "a component of the type "+string(t)) {
		return
	}
	switch t {
	case HooksComponent:
		s.readHooksFile(n)
	case MCPComponent:
		s.readServers("MCP server", n, "mcpServers", "mcp_servers", "servers")
	case LSPComponent:
		s.readServers("language server", n, "lspServers")
	case MonitorsComponent:
		s.readMonitors(n)
	case SettingsComponent:
		s.readSettings(n)
	case PluginComponent:
		s.readOwnName(n)
		s.readPlugin(doc, n, ".")
	case MarketplaceComponent:
		s.readOwnName(n)
		s.readMarketplace(doc, n)
	default:
		s.invalid(n, document.Quote(string(t))+" is no type of component that is written in JSON", "name the file that holds it")
	}
}

func (s *skill) readOwnName(root *document.Node) {
	if n := root.Get("name"); n != nil {
		s.Name = cmp.Or(s.checkedName(n), s.Name)
	}
}

func (s *skill) isObject(n *document.Node, what string) bool {
	if n.Kind != document.Map {
		s.wrongType(n, what, "a map", `write it as {"key": value}`)
	}
	return n.Kind == document.Map
}

// itemsOf returns the items of a list that may be absent, and refuses anything else.
func (s *skill) itemsOf(n *document.Node, what string) []*document.Node {
	if n == nil {
		return nil
	}
	if n.Kind != document.List && n.Kind != document.Null {
		s.wrongType(n, what, "a list", "write it as [first, second]")
	}
	return n.Items
}

const maxSettings = 10_000

// note records a setting, which the texts in meaning tell from every other.
func (s *skill) note(n *document.Node, what string, meaning ...string) *Setting {
	if len(s.Settings) == maxSettings {
		if !s.full {
			s.fail(s.at(n), &flaw{code.LimitExceeded, "the file is over the limit of 10,000 hooks, servers and settings", "split it"})
		}
		s.full = true
		return new(Setting)
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", meaning))
	s.Settings = append(s.Settings, Setting{What: what, Digest: hex.EncodeToString(digest[:]), Position: s.at(n)})
	return &s.Settings[len(s.Settings)-1]
}

// noteEach records each item of a list or entry of a map, or else the value, that is not false.
func (s *skill) noteEach(key string, n *document.Node, restricts bool) {
	isOn := func(n *document.Node) bool { return n.Kind != document.Null && (!n.IsBool() || n.True()) }
	if n == nil || !isOn(n) {
		return
	}
	if n.Kind == document.Scalar {
		s.note(n, key+" "+document.Quote(n.Text), key, document.Digest(n), strconv.FormatBool(n.IsBool())).Restricts = restricts
	}
	for _, item := range n.Items {
		s.note(item, key+" "+document.Quote(item.Text), key, document.Digest(item)).Restricts = restricts
	}
	for _, field := range n.Fields {
		if isOn(field.Value) {
			s.note(field.Key, key+" "+document.Quote(field.Key.Text), key, field.Key.Text, document.Digest(field.Value)).Restricts = restricts
		}
	}
}

// noteUnread records a key that nothing else reads, since it may grant or run something.
func (s *skill) noteUnread(field document.Field, context string) {
	key := field.Key.Text
	if field.Value.Kind != document.Null && key != "$schema" && key != "version" && !slices.Contains(proseKeys, key) {
		s.note(field.Key, "the key "+document.Quote(key)+", which may grant or run something", context, key, digestWithoutProse(field.Value))
	}
}

// digestWithoutProse also leaves out the descriptions of a map's entries, such as a plugin's options.
func digestWithoutProse(n *document.Node) string {
	if n.Kind != document.Map {
		return document.Digest(n)
	}
	var entries []string
	for _, field := range n.Fields {
		entries = append(entries, document.Digest(field.Key)+document.Digest(field.Value, proseKeys...))
	}
	slices.Sort(entries)
	return strings.Join(entries, "")
}
