package manifest

import (
	"iter"
	"strings"

	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/read/dialect"
	"github.com/skillhold/skillhold/internal/read/document"
)

// readOpenClaw reads the variables and programs that an OpenClaw block requires.
func (s *skill) readOpenClaw(doc *document.Document, name string, block *document.Node) {
	if !s.isMap(block, name) {
		return
	}
	for _, field := range block.Fields {
		switch value := field.Value; {
		case field.Key.Text == "primaryEnv" && value.Kind != document.Null:
			if value.Kind != document.Scalar {
				s.wrongType(value, document.Quote(name+".primaryEnv"), "text", "name one variable")
			} else if s.exact(value) {
				s.declareText("env:read:"+value.Text, s.at(value), false, "")
			}
		case field.Key.Text == "requires" && s.isMap(value, name+".requires"):
			s.readOpenClawRequires(doc, name, value)
		}
	}
}

func (s *skill) readOpenClawRequires(doc *document.Document, block string, requires *document.Node) {
	for _, field := range requires.Fields {
		key, kind := field.Key.Text, "exec:run:"
		if key == "env" {
			kind = "env:read:"
		} else if key != "bins" && key != "anyBins" {
			continue
		}
		for text, at := range s.texts(doc, field.Value, block, "requires."+key) {
			s.declareText(kind+text, at, key == "anyBins", "")
		}
	}
}

// readGAIA reads the permissions of a GAIA block.
func (s *skill) readGAIA(doc *document.Document, block *document.Node) {
	permissions := block.Get("permissions")
	if !s.isMap(block, "metadata.gaia") || permissions == nil {
		return
	}
	for text, at := range s.texts(doc, permissions, "metadata.gaia", "permissions") {
		d, flaw := parseCapability(text)
		switch {
		case flaw != nil:
			s.fail(at, flaw)
			continue
		case d.Kind == "network:read", d.Kind == "network:write":
			d.Kind = kinds.Connect
		case d.Kind == "shell:execute":
			d.Kind = kinds.Exec
		case d.Kind == "mcp:connect" && d.Selector != "":
			d.Kind, d.Selector = kinds.Tool, dialect.MCPPrefix+d.Selector+dialect.MCPSeparator+"*"
		case strings.HasSuffix(d.Kind, ":none") && d.Selector == "":
			continue
		}
		s.declareText(d.String(), at, false, "")
	}
}

// texts yields the entries of a vendor's list, which may also be written as one string.
func (s *skill) texts(doc *document.Document, list *document.Node, block, key string) iter.Seq2[string, Position] {
	return func(yield func(string, Position) bool) {
		switch {
		case isText(list):
			s.entries(doc, list, '(', ')')(yield)
		case list.Kind == document.Scalar, list.Kind == document.Map:
			s.wrongType(list, document.Quote(block+"."+key), "a list", "write it as [first, second]")
		}
		for _, item := range list.Items {
			if item.Kind != document.Scalar {
				s.wrongType(item, "an entry of "+document.Quote(block+"."+key), "text", "write each entry as one quoted string")
			} else if s.exact(item) && !yield(item.Text, s.at(item)) {
				return
			}
		}
	}
}
