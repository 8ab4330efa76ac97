// Package modelcall reads a request to the Anthropic or OpenAI API, and says what
// it asks the service to use: models, addresses and tools of the service's own.
//
// One reading serves both APIs, since many services take both. It looks for its
// fields at any depth, so that batches, tool results and blocks that are yet to
// be invented are covered, and passes over only what is known to be the client's data.
package modelcall

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Kind is what a [Use] names.
type Kind uint8

// The kinds.
const (
	Model  Kind = iota + 1
	URL         // the service contacts it
	Domain      // the service may contact it, and every name below it
	Tool        // by its type: the service runs it, or it is of an unknown type
)

// A Use is one thing that a request asks of the service.
type Use struct {
	Kind  Kind
	Value string
	// Within, for a tool, lists the domains that the request confines it to, where that is all that it reaches.
	Within []string
}

// The limits of one body. Finding a repeated name takes memory for each name of each open object.
const (
	maxDepth     = 200
	maxOpenNames = 100_000
	maxDomains   = 1000
)

// Read calls check with each use in a JSON body, and stops at its first error. It
// refuses a body that a service could read differently. No error quotes the body.
func Read(body []byte, check func(Use) error) error {
	r := reader{in: jsontext.NewDecoder(bytes.NewBuffer(body)), check: check}
	if r.in.PeekKind() != '{' {
		return errNotJSON
	}
	err := r.value(request)
	if err == nil {
		_, err = r.in.ReadToken()
		if errors.Is(err, io.EOF) {
			return nil
		}
		return errNotJSON
	}
	_, malformed := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName):
		return &AmbiguousError{"an object has the same name twice"}
	case malformed:
		return errNotJSON
	}
	return err
}

// AmbiguousError is a body whose meaning cannot be told for certain.
type AmbiguousError struct{ why string }

func (e *AmbiguousError) Error() string { return "the request's body cannot be checked: " + e.why }

var (
	errNotJSON = &AmbiguousError{"it is not one JSON object in UTF-8"}
	errNotText = &AmbiguousError{"a type, a model, a domain or an address is not a string"}
)

type reader struct {
	in        *jsontext.Decoder
	check     func(Use) error
	openNames int
}

// object is what the members of one object have said so far. Its type may come last.
type object struct {
	role                role
	kind, url           string
	named, hasServerURL bool
	remote              bool // it runs at the service, or at a server that only the service knows
	domains             []string
}

// value reads the next value. An array's role is that of each of its items.
func (r *reader) value(as role) error {
	switch kind := r.in.PeekKind(); {
	case kind == '{':
		_, err := r.object(as)
		return err
	case kind == '[':
		return r.items(func() error { return r.value(as) })
	case kind == '"' && (as == address || as == server):
		return r.use(URL)
	case kind == '"' && as == models:
		return r.use(Model)
	case kind == '"' && as == tool:
		return r.use(Tool)
	}
	_, err := r.in.ReadValue()
	return err
}

// enter reads the start of an object or an array.
func (r *reader) enter() error {
	if r.in.StackDepth() > maxDepth {
		return &AmbiguousError{fmt.Sprintf("it nests over %d deep", maxDepth)}
	}
	_, err := r.in.ReadToken()
	return err
}

func (r *reader) items(each func() error) error {
	err := r.enter()
	for err == nil && r.in.PeekKind() != ']' {
		err = each()
	}
	if err == nil {
		_, err = r.in.ReadToken()
	}
	return err
}

func (r *reader) object(as role) (object, error) {
	o := object{role: as}
	before := r.openNames
	err := r.enter()
	for err == nil && r.in.PeekKind() != '}' {
		r.openNames++
		if r.openNames > maxOpenNames {
			return o, &AmbiguousError{fmt.Sprintf("an object has over %d names", maxOpenNames)}
		}
		var name []byte
		name, err = r.text()
		if err == nil {
			err = r.member(&o, name)
		}
	}
	r.openNames = before
	if err == nil {
		_, err = r.in.ReadToken()
	}
	if err == nil {
		err = r.finish(&o)
	}
	return o, err
}

// text reads a string, or nothing for null. The result is good until the next read.
func (r *reader) text() ([]byte, error) {
	kind := r.in.PeekKind()
	if kind == '{' || kind == '[' {
		return nil, errNotText
	}
	raw, err := r.in.ReadValue()
	switch {
	case err != nil || kind == 'n':
		return nil, err
	case kind != '"':
		return nil, errNotText
	case bytes.IndexByte(raw, '\\') < 0:
		return raw[1 : len(raw)-1], nil
	}
	return jsontext.AppendUnquote(nil, raw)
}

// use reads a string, and checks it as a use of that kind.
func (r *reader) use(kind Kind) error {
	text, err := r.text()
	if err != nil || len(text) == 0 || (kind == URL && isInline(text)) {
		return err
	}
	return r.emit(kind, string(text))
}

func (r *reader) emit(kind Kind, value string) error {
	err := r.check(Use{Kind: kind, Value: value})
	if err == nil && kind == Model && searches(value) {
		err = r.check(Use{Kind: Tool, Value: webSearch})
	}
	return err
}

func isInline(url []byte) bool { return bytes.HasPrefix(url, []byte("data:")) }

// searches reports whether a model goes to the web with no tool declared.
func searches(model string) bool {
	model = strings.ToLower(model) + "-"
	return strings.Contains(model, "-search-") || strings.Contains(model, "deep-research") || strings.Contains(model, ":online")
}
