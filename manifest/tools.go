package manifest

import (
	"strings"

	"github.com/skillhold/skillhold/internal/base/code"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/spell"
	"github.com/skillhold/skillhold/internal/read/document"
)

const toolsExample = "list the tools, as in: allowed-tools: Read Bash(git status *)"

// readAllowedTools reads a list of whole entries, or one string of them.
func (s *skill) readAllowedTools(doc *document.Document, n *document.Node) {
	switch {
	case n.Kind == document.List:
		s.expect(len(n.Items))
		for _, item := range n.Items {
			if !isText(item) {
				s.wrongType(item, `an entry of "allowed-tools"`, "text", "write one tool for each entry, in quotes if it has a colon or brackets")
			} else if s.exact(item) {
				s.declareTool(strings.TrimSpace(item.Text), s.at(item))
			}
		}
	case isText(n):
		for entry, at := range s.entries(doc, n, '(', ')') {
			s.declareTool(entry, at)
		}
	default:
		s.wrongType(n, `"allowed-tools"`, "a string or a list", toolsExample)
	}
}

func (s *skill) declareTool(entry string, at Position) {
	name, argument, flaw := splitTool(entry)
	var d Declaration
	if flaw == nil {
		kind, selector := toolCapability(entry, name, argument)
		d, flaw = newDeclaration(entry, kind, selector)
	}
	if flaw != nil {
		s.fail(at, flaw)
		return
	}
	d.Position = at
	if strings.HasPrefix(d.Kind, "filesystem:") && argument[0] == '/' && !strings.HasPrefix(argument, "//") {
		d.Selector = withOwnVariables(d.Selector)
		s.warnAbout(code.Portability, d,
			"one leading slash in "+document.Quote(entry)+" means the project's folder, not the root of the file system",
			"write "+document.Quote(name+"(/"+argument+")")+" for an absolute path, or "+document.Quote(name+"(."+argument+")")+" for the project's")
	}
	s.declare(d)
}

// splitTool splits "Name(argument)". The argument of a bare name is empty.
func splitTool(entry string) (name, argument string, _ *flaw) {
	bad := func(cause, hint string) (string, string, *flaw) {
		return "", "", &flaw{code.MalformedCapability, "tool " + document.Quote(entry) + " " + cause, hint}
	}
	depth, end := 0, -1
	for i := 0; i < len(entry) && depth >= 0; i++ {
		switch entry[i] {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 && end < 0 {
				end = i
			}
		}
	}
	switch {
	case depth > 0:
		return bad("has a parenthesis that is never closed", "close it; inside a [...] list, quote an entry that has a comma")
	case depth < 0:
		return bad("closes a parenthesis that was never opened", "remove it; inside a [...] list, quote an entry that has a comma")
	case entry == "":
		return bad("has no name", toolsExample)
	case end < 0:
		return entry, "", nil
	case end < len(entry)-1:
		return bad("goes on after its closing parenthesis", "give each tool an entry of its own")
	}
	name, argument, _ = strings.Cut(entry[:end], "(")
	name, argument = strings.TrimSpace(name), strings.TrimSpace(argument)
	switch {
	case name == "":
		return bad("has no name", "remove the space between the tool's name and the parenthesis")
	case argument == "", name == "WebFetch" && argument == "domain:":
		return bad("has an empty argument", "fill it in, or remove the parentheses")
	}
	return name, argument, nil
}

// toolCapability translates an entry of allowed-tools.
func toolCapability(entry, name, argument string) (kind, selector string) {
	if argument == "" {
		if server, ok := strings.CutPrefix(name, "mcp__"); ok && server != "" &&
			!strings.Contains(server, "__") && !strings.ContainsAny(server, "*?") {
			return kinds.Tool, name + "__*"
		}
		return kinds.Tool, name
	}
	switch name {
	case "Bash":
		if words, ok := strings.CutSuffix(argument, ":*"); ok && words != "" {
			return kinds.Shell, strings.TrimSpace(words) + " *"
		}
		return kinds.Shell, argument
	case "Read":
		return kinds.Read, toolPath(argument)
	case "Edit", "Write":
		return kinds.Write, toolPath(argument)
	case "WebFetch":
		if host, ok := strings.CutPrefix(argument, "domain:"); ok {
			return kinds.Connect, strings.TrimSpace(host)
		}
	}
	return kinds.Tool, entry
}

// toolPath translates a path of a tool rule, where the project is the root.
func toolPath(path string) string {
	const project = "${PROJECT_DIR}"
	switch {
	case strings.HasPrefix(path, "//"):
		return path[1:]
	case path[0] == '~', path[0] == '$':
		return path
	case path[0] == '/':
		return project + path
	case path == ".", strings.HasPrefix(path, "./"):
		return project + path[1:]
	}
	return project + "/" + path
}

// checkToolName warns of a name that is one typo from a common tool's.
func (s *skill) checkToolName(d Declaration) {
	name, _, _ := strings.Cut(d.Selector, "(")
	common := [...]string{"Read", "Write", "Edit", "Glob", "Grep", "Bash", "WebFetch", "WebSearch"}
	if len(name) > 2*len("WebSearch") || strings.ContainsAny(name, "*?") {
		return
	}
	for _, tool := range common {
		if len(name) == len(tool) && strings.EqualFold(name, tool) {
			return
		}
	}
	lower := strings.ToLower(name)
	for i, tool := range [len(common)]string{"read", "write", "edit", "glob", "grep", "bash", "webfetch", "websearch"} {
		if spell.Near(lower, tool) {
			s.warnAbout(code.UnknownTool, d, "tool "+document.Quote(name)+" may be a misspelling",
				"did you mean "+document.Quote(common[i])+"?")
			return
		}
	}
}
