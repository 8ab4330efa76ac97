package manifest

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/skillhold/skillhold/internal/base/code"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/read/dialect"
	"github.com/skillhold/skillhold/internal/read/document"
)

// declareText declares a capability in its native spelling.
func (s *skill) declareText(text string, at Position, optional bool, reason string) {
	d, flaw := parseMarked(text)
	if flaw != nil {
		s.fail(at, flaw)
		return
	}
	d.Position, d.Optional, d.Reason = at, optional || d.Optional, reason
	s.declare(d)
}

// declare adds a capability, or folds it into an equal one.
func (s *skill) declare(d Declaration) {
	if d.Kind != kinds.Tool {
		d.Selector = withOwnVariables(d.Selector)
	}
	if earlier := s.declared(d); earlier != nil {
		if len(d.Pattern) > len(earlier.Pattern) { // the longer one matches at any depth
			earlier.Pattern = d.Pattern
		}
		earlier.Optional = earlier.Optional && d.Optional
		earlier.Reason = cmp.Or(earlier.Reason, d.Reason)
		return
	}
	if len(s.Capabilities) == maxCapabilities {
		if !s.full {
			s.fail(d.Position, &flaw{code.LimitExceeded, "the skill is over the limit of 10,000 capabilities",
				"declare a folder, a subdomain or a prefix in place of its members"})
		}
		s.full = true
		return
	}
	if s.index != nil {
		s.index[capabilityKey{d.Kind, d.Selector}] = len(s.Capabilities)
	}
	s.Capabilities = append(s.Capabilities, d)
	if d.Kind == kinds.Tool {
		s.checkToolName(d)
	}
}

// declared returns the capability that equals like, or nil.
func (s *skill) declared(like Declaration) *Declaration {
	key := capabilityKey{like.Kind, like.Selector}
	const fasterWithoutMap = 64
	if len(s.Capabilities) < fasterWithoutMap {
		for i := range s.Capabilities {
			if d := &s.Capabilities[i]; d.Selector == key.selector && d.Kind == key.kind {
				return d
			}
		}
		return nil
	}
	if s.index == nil {
		s.index = make(map[capabilityKey]int, cap(s.Capabilities))
		for i, d := range s.Capabilities {
			s.index[capabilityKey{d.Kind, d.Selector}] = i
		}
	}
	if i, ok := s.index[key]; ok {
		return &s.Capabilities[i]
	}
	return nil
}

// expect makes room for about n more capabilities.
func (s *skill) expect(n int) {
	s.Capabilities = slices.Grow(s.Capabilities, min(n, maxCapabilities))
}

// withOwnVariables renames an agent's variables to the ones that hosts bind.
func withOwnVariables(selector string) string {
	if !strings.Contains(selector, "$") {
		return selector
	}
	parts := strings.Split(selector, "$")
	for i, part := range parts[1:] {
		unbraced := strings.TrimPrefix(part, "{")
		name := unbraced[:len(unbraced)-len(strings.TrimLeftFunc(unbraced, isNameRune))]
		parts[i+1] = strings.Replace(part, name, dialect.Variable(name), 1)
	}
	return strings.Join(parts, "$")
}

func isNameRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// readCapabilityList reads native capabilities, each a string or an object.
func (s *skill) readCapabilityList(items []*document.Node) {
	s.Declared = true
	s.expect(len(items))
	for _, item := range items {
		if item.Kind == document.Map {
			s.readCapabilityObject(item)
		} else if s.isCapabilityText(item) {
			s.declareText(item.Text, s.at(item), false, "")
		}
	}
}

func (s *skill) isCapabilityText(n *document.Node) bool {
	if !isText(n) {
		s.wrongType(n, "a capability", "text", capabilityExample)
		return false
	}
	return s.exact(n)
}

func (s *skill) readCapabilityObject(object *document.Node) {
	if s.refuseEntryNearMiss(object) {
		return
	}
	for _, field := range object.Fields {
		if field.Value.Kind != document.Null {
			s.warnIfUnknown(field.Key, []string{"capability", "optional", "reason"})
		}
	}
	capability, optional, reason := object.Get("capability"), object.Get("optional"), object.Get("reason")
	switch {
	case capability == nil:
		s.invalid(object, `this entry is a map without the key "capability"`,
			"add it; or, if this is a capability, quote it and put no space after a colon")
	case optional != nil && !optional.IsBool():
		s.wrongType(optional, `"optional"`, "true or false", "write true or false, without quotes")
	case reason != nil && reason.Kind != document.Scalar:
		s.wrongType(reason, `"reason"`, "text", "quote it")
	case s.isCapabilityText(capability):
		var why string
		setOnce(&why, reason)
		s.declareText(capability.Text, s.at(capability), optional.True(), why)
	}
}

// readCapabilities reads a SKILL.md's native capabilities: a list, or one string.
func (s *skill) readCapabilities(doc *document.Document, name string, n *document.Node) {
	if n.Kind == document.List {
		s.readCapabilityList(n.Items)
		return
	}
	if !isText(n) {
		s.wrongType(n, document.Quote(name), "a string or a list", `write them in one string, as in "mail:read env:read:TZ"`)
		return
	}
	s.Declared = true
	for entry, at := range s.entries(doc, n, '"', '"') {
		if strings.Count(entry, `"`)%2 != 0 {
			s.fail(at, malformed(entry, "has a quote that is never closed", "add the closing quote"))
			continue
		}
		s.declareText(strings.ReplaceAll(entry, `"`, ""), at, false, "")
	}
}
