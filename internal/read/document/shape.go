package document

import (
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// shape sums up what a schema takes at one place, over all its alternatives. It
// decides how an unquoted scalar is typed, and supplies the words for errors.
// The nil shape takes anything.
type shape struct {
	types      []string
	choices    []any // of enum and const
	properties map[string]*shape
	others     *shape // of the keys that are not in properties
	items      *shape
	// onlyEmptyText is set where "" is allowed, but no other text.
	onlyEmptyText bool
}

// shapes remembers the shapes made so far, since a schema may refer to itself.
type shapes map[*jsonschema.Schema]*shape

func (made shapes) of(schema *jsonschema.Schema) *shape {
	if made[schema] == nil {
		made[schema] = &shape{properties: map[string]*shape{}}
		made.include(made[schema], schema)
	}
	return made[schema]
}

func (made shapes) include(s *shape, schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	s.types = append(s.types, schema.Types...)
	s.choices = slices.Concat(s.choices, schema.Enum, schema.Constant)
	s.onlyEmptyText = s.onlyEmptyText || schema.MaxLength == 0
	for key, property := range schema.Properties {
		if s.properties[key] == nil {
			s.properties[key] = made.of(property)
		}
	}
	if others, ok := schema.AdditionalProperties.(*jsonschema.Schema); ok {
		s.others = made.of(others)
	}
	if items, ok := schema.Items.(*jsonschema.Schema); ok {
		s.items = made.of(items)
	}
	made.include(s, schema.Ref)
	for _, part := range slices.Concat(schema.AllOf, schema.AnyOf, schema.OneOf) {
		made.include(s, part)
	}
}

func (s *shape) field(key string) *shape {
	if s == nil {
		return nil
	}
	if property := s.properties[key]; property != nil {
		return property
	}
	return s.others
}

func (s *shape) item() *shape {
	if s == nil {
		return nil
	}
	return s.items
}

func (s *shape) takes(name string) bool { return s != nil && slices.Contains(s.types, name) }

// instance returns n as the validator wants it: as encoding/json would decode it.
func (s *shape) instance(n *Node) any {
	switch n.Kind {
	case Null:
		return nil
	case List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = s.item().instance(item)
		}
		return items
	case Map:
		fields := make(map[string]any, len(n.Fields))
		for _, field := range n.Fields {
			fields[field.Key.Text] = s.field(field.Key.Text).instance(field.Value)
		}
		return fields
	}
	if n.IsBool() && (s.takes("boolean") || !s.takes("string")) {
		return n.True()
	}
	if number, ok := n.Number(); ok && (s.takes("number") || s.takes("integer") || !s.takes("string")) {
		return number
	}
	return n.Text
}
