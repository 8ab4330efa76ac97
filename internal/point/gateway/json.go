package gateway

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// Arguments and results stay as the bytes that they came in. Decoded, they would
// take many times their size in memory, and a 64-bit number would be rounded.

// A value is the text of a JSON value, or empty for one that is absent.
type value = jsontext.Value

var errNotJSON = errors.New("not the JSON that was expected")

// newDecoder reads v in place. It takes a string that was cut inside a character, as
// servers send them, and a repeated name, of which only the last is ever passed on.
func newDecoder(v value) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(v), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// next reads a value, and returns it as a part of v.
func next(in *jsontext.Decoder, v value) (value, error) {
	raw, err := in.ReadValue()
	end := int(in.InputOffset())
	if err != nil {
		return nil, errNotJSON
	}
	return v[end-len(raw) : end : end], nil
}

// each visits the members of an object, or with no names the items of an array.
// A member that is malformed is visited with no value, and is the last.
func each(v value, kind jsontext.Kind, visit func(name, item value)) error {
	in := newDecoder(v)
	if start, err := in.ReadToken(); err != nil || start.Kind() != kind {
		return errNotJSON
	}
	for in.PeekKind() != '}' && in.PeekKind() != ']' {
		var name, item value
		var err error
		if kind == '{' {
			name, err = next(in, v)
		}
		if err == nil {
			item, err = next(in, v)
			visit(name, item)
		}
		if err != nil {
			return err
		}
	}
	_, closeErr := in.ReadToken()
	_, err := in.ReadToken()
	if closeErr != nil || !errors.Is(err, io.EOF) {
		return errNotJSON
	}
	return nil
}

// fields says where each wanted member of an object goes.
type fields map[string]*value

// from fills in the fields that the object v has. Null counts as absent.
func (f fields) from(v value) error {
	return each(v, '{', func(name, item value) {
		if field := f[stringOf(name)]; field != nil && item.Kind() != 'n' {
			*field = item
		}
	})
}

// stringOf returns the text of a string, and nothing for any other value.
func stringOf(v value) string {
	if v.Kind() != '"' {
		return ""
	}
	text, _ := jsontext.AppendUnquote(nil, v) // it mends bad UTF-8, and says so
	return string(text)
}

func quote(text string) value {
	quoted, _ := jsontext.AppendQuote(nil, text) // likewise
	return quoted
}

// maxIDBytes bounds what is echoed to a peer: an id, or a progress token.
const maxIDBytes = 1024

func isID(v value) bool { return (v.Kind() == '"' || v.Kind() == '0') && len(v) <= maxIDBytes }

// oneLine changes v in place. In JSON a line break can only be space between tokens.
func oneLine(v value) {
	for i, c := range v {
		if c == '\n' || c == '\r' {
			v[i] = ' '
		}
	}
}
