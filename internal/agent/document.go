package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/read/document"
	"github.com/skillhold/skillhold/internal/read/tree"
)

// maxFile bounds what is read of a file while looking for skills.
const maxFile = 4 << 20

// readFile reads enough that no reader of documents takes a longer file.
func readFile(name string) ([]byte, error) { return tree.ReadStart(name, maxFile+1) }

// ReadDocument returns nil for a file that cannot be read, so that what it lists is not found.
func ReadDocument(name string) *document.Node {
	data, err := readFile(name)
	if err != nil {
		return nil
	}
	root, _ := parse(name, data)
	return root
}

// ReadOrDoubt is [ReadDocument], but fails if an agent may read the file all the same.
func ReadOrDoubt(name string) (*document.Node, error) {
	data, err := readFile(name)
	if pathname.IsMissing(err) || errors.Is(err, fs.ErrPermission) {
		return nil, nil // nor does it open for the agent, which runs as the same user
	} else if err != nil {
		return nil, err
	}
	root, problem := parse(name, data)
	if root == nil && (problem.Limit || hasObject(data)) {
		return nil, fmt.Errorf("%s:%d: %s", name, problem.Line, problem.Message)
	}
	return root, nil
}

// maxList bounds the file of [ReadList].
const maxList = 32 << 20

// List returns the first item that has a name, or nil. It fails as [ReadOrDoubt] does.
type List func(name string) (*document.Node, error)

// ReadList reads the list under one key. The limits hold only for an item that is asked for, since a catalog may have thousands.
func ReadList(file, key string) List {
	data, _ := tree.ReadStart(file, maxList) // ReadOrDoubt tells why, below
	data, _ = document.AsUTF8(data)          // likewise
	var fields map[string]json.RawMessage
	var items []map[string]json.RawMessage // a struct would take NAME for name
	if json.Unmarshal(data, &fields) != nil || json.Unmarshal(fields[key], &items) != nil {
		root, doubt := ReadOrDoubt(file)
		return func(name string) (*document.Node, error) {
			for _, item := range root.Get(key).AsItems() {
				if item.Get("name").AsText() == name {
					return item, nil
				}
			}
			return nil, doubt
		}
	}
	places := map[string]int{}
	for i, item := range slices.Backward(items) {
		var name string
		if json.Unmarshal(item["name"], &name) == nil {
			places[name] = i
		}
	}
	return func(name string) (*document.Node, error) {
		i, isListed := places[name]
		if !isListed {
			return nil, nil
		}
		text, _ := json.Marshal(items[i]) // it was JSON
		item, problem := parse("item.json", text)
		if item == nil {
			return nil, fmt.Errorf("%s: item %d of %q: %s", file, i+1, key, problem.Message)
		}
		return item, nil
	}
}

// parse returns the problem of the text as it was written, even if a root comes of it.
func parse(name string, data []byte) (*document.Node, *document.Problem) {
	root, _, problem := document.Parse(name, data)
	if problem == nil {
		return root, nil
	}
	if data = withLastKeys(data); data != nil {
		root, _, _ = document.Parse(name, data)
	}
	return root, problem
}

// withLastKeys reads JSON as an agent does, to which the last of two keys of one name counts. It is nil for anything else.
func withLastKeys(data []byte) []byte {
	var value any
	data, err := document.AsUTF8(data)
	if err != nil || json.Unmarshal(data, &value) != nil {
		return nil
	}
	data, _ = json.Marshal(value) // it was JSON
	return data
}

// hasObject reports whether a whole JSON object begins at the first brace. It goes by tokens, which have no limit of depth or range.
func hasObject(data []byte) bool {
	data, _ = document.AsUTF8(data) // what was decoded still counts
	tokens := json.NewDecoder(bytes.NewReader(data[max(bytes.IndexByte(data, '{'), 0):]))
	tokens.UseNumber()
	for depth := 0; ; {
		token, err := tokens.Token()
		switch {
		case err != nil:
			return false
		case token == json.Delim('{'):
			depth++
		case token == json.Delim('}') && depth == 1:
			return true
		case token == json.Delim('}'):
			depth--
		}
	}
}
