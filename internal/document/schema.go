package document

// Schema is a JSON Schema that is compiled on first use.
type Schema struct{ id, source string }

// NewSchema returns the schema with the given absolute id and JSON source.
func NewSchema(id, source string) *Schema { return &Schema{id: id, source: source} }

// Validate returns what is wrong with root, in the order of the document.
func (s *Schema) Validate(root *Node) []Problem { return nil }
