package document

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// Schema is a draft-07 JSON Schema that is compiled on first use.
type Schema struct {
	id, source string

	once     sync.Once
	compiled *jsonschema.Schema
	shape    *shape
	err      error
}

// NewSchema returns the schema with the given absolute id and JSON source. It
// can refer to no file and no address.
func NewSchema(id, source string) *Schema { return &Schema{id: id, source: source} }

func (s *Schema) compile() {
	compiler := jsonschema.NewCompiler()
	compiler.Draft = jsonschema.Draft7 // later drafts take longer to compile, at each start
	compiler.LoadURL = func(url string) (io.ReadCloser, error) {
		return nil, fmt.Errorf("%s is not embedded", url)
	}
	if s.err = compiler.AddResource(s.id, strings.NewReader(s.source)); s.err != nil {
		return
	}
	if s.compiled, s.err = compiler.Compile(s.id); s.err == nil {
		s.shape = shapes{}.of(s.compiled)
	}
}

// Validate returns what is wrong with root, in the order of the document.
//
// An unquoted scalar such as 1, NO or 2.10 is text where the schema takes text
// and not its own type. A null is passed on as it is, so the schema says where
// an empty field is as good as none.
func (s *Schema) Validate(root *Node) []Problem {
	s.once.Do(s.compile)
	err := s.err
	if err == nil {
		if err = s.compiled.Validate(s.shape.instance(root)); err == nil {
			return nil
		}
	}
	var invalid *jsonschema.ValidationError
	if s.err != nil || !errors.As(err, &invalid) {
		return []Problem{*problemAt(root, "the schema cannot be applied: "+err.Error(), "report this as a bug")}
	}
	e := explainer{root: root, shape: s.shape, indexes: map[*Node]map[string]Field{}}
	problems := e.explain(invalid)
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(a.Line-b.Line, a.Column-b.Column, strings.Compare(a.Message, b.Message))
	})
	return slices.Compact(problems)
}
