package document

import (
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/skillhold/skillhold/internal/base/spell"
)

// explainer turns a validator's errors into problems that an author can act on.
type explainer struct {
	root    *Node
	shape   *shape
	indexes map[*Node]map[string]Field // keeps many errors in one large map linear
}

// place is the value that an error is about.
type place struct {
	key, value *Node // key is nil for the root and for an item of a list
	shape      *shape
	name       string // such as "points[0].name", in quotes
}

func (e *explainer) explain(err *jsonschema.ValidationError) []Problem {
	keyword := path.Base(err.KeywordLocation)
	if len(err.Causes) == 0 {
		at := e.find(err.InstanceLocation)
		if strings.Contains(err.KeywordLocation, "/propertyNames/") && at.key != nil {
			at.value, at.shape, at.name = at.key, nil, "the key "+at.name
		}
		return at.problems(keyword, err.Message)
	}
	causes := err.Causes
	if keyword == "anyOf" || keyword == "oneOf" {
		// The alternative of the value's own type is the one that was meant.
		if i := slices.IndexFunc(causes, func(cause *jsonschema.ValidationError) bool {
			return !isWrongType(cause, err.InstanceLocation)
		}); i >= 0 {
			causes = causes[i : i+1]
		}
	}
	var problems []Problem
	for _, cause := range causes {
		problems = append(problems, e.explain(cause)...)
	}
	return problems
}

func isWrongType(err *jsonschema.ValidationError, location string) bool {
	for len(err.Causes) == 1 {
		err = err.Causes[0]
	}
	return err.InstanceLocation == location && strings.HasSuffix(err.KeywordLocation, "/type")
}

// find follows a JSON Pointer, in the validator's URL-escaped spelling.
func (e *explainer) find(pointer string) place {
	at, name := place{value: e.root, shape: e.shape}, ""
	for _, token := range strings.Split(pointer, "/")[1:] {
		if unescaped, err := url.PathUnescape(token); err == nil {
			token = strings.ReplaceAll(strings.ReplaceAll(unescaped, "~1", "/"), "~0", "~")
		}
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(at.value.Items) {
			at, name = place{value: at.value.Items[i], shape: at.shape.item()}, name+"["+token+"]"
		} else if field, ok := e.index(at.value)[token]; ok {
			at, name = place{key: field.Key, value: field.Value, shape: at.shape.field(token)}, name+"."+token
		}
	}
	if at.name = Quote(strings.TrimPrefix(name, ".")); name == "" {
		at.name = "the document"
	}
	return at
}

func (e *explainer) index(n *Node) map[string]Field {
	if e.indexes[n] == nil {
		e.indexes[n] = make(map[string]Field, len(n.Fields))
		for _, field := range n.Fields {
			e.indexes[n][field.Key.Text] = field
		}
	}
	return e.indexes[n]
}

func (at place) problems(keyword, detail string) []Problem {
	var message, hint string
	switch {
	case keyword == "additionalProperties" && at.shape != nil:
		if problems := at.unknownKeys(); problems != nil {
			return problems
		}
		message = "has a key that does not go with the others: " + detail
	case keyword == "required":
		missing := strings.ReplaceAll(strings.TrimPrefix(detail, "missing properties: "), "'", `"`)
		message, hint = "lacks the required "+missing, "add "+missing
	case at.shape != nil && at.shape.choices != nil && (keyword == "enum" || keyword == "const" || keyword == "type"):
		message, hint = at.wrongChoice()
	case at.shape != nil && (keyword == "type" || keyword == "maxLength" && at.shape.onlyEmptyText):
		message, hint = at.wrongType()
	case keyword == "minLength" && at.value.Text == "",
		(keyword == "minItems" || keyword == "minProperties") && len(at.value.Items)+len(at.value.Fields) == 0:
		message, hint = "must not be empty", "give it a value"
	case keyword == "minItems":
		message, hint = "has too few items: "+detail, "add the rest"
	case keyword == "maxProperties":
		message, hint = "has too many entries: "+detail, "remove those that are not used"
	case keyword == "pattern":
		message, hint = "cannot be "+Quote(at.value.Text), "it must "+strings.TrimPrefix(detail, "does not ")
	default:
		message = "is not valid: " + detail
	}
	if at.value.Kind == Null && at.key != nil {
		at.value = at.key // an empty value has no character to point at
	}
	return []Problem{*problemAt(at.value, at.name+" "+message, hint)}
}

func (at place) unknownKeys() []Problem {
	known := slices.Sorted(maps.Keys(at.shape.properties))
	var problems []Problem
	for _, field := range at.value.Fields {
		if at.shape.properties[field.Key.Text] != nil {
			continue
		}
		message := "unknown key " + Quote(field.Key.Text)
		if at.name[0] == '"' {
			message += " in " + at.name
		}
		hint := didYouMean(field.Key.Text, known, "remove it; the keys here are "+strings.Join(known, ", "))
		problems = append(problems, *problemAt(field.Key, message, hint))
	}
	return problems
}

func (at place) wrongChoice() (message, hint string) {
	var choices []string
	for _, choice := range at.shape.choices {
		if choice != nil {
			choices = append(choices, fmt.Sprint(choice))
		}
	}
	hint = didYouMean(at.value.Text, choices, "write "+either(choices))
	if _, isNumber := at.value.Number(); isNumber {
		hint = "write " + either(choices)
	} else if slices.Contains(choices, at.value.Text) {
		hint = "remove the quotes"
	}
	return "must be " + either(choices) + ", not " + at.value.Describe(), hint
}

func (at place) wrongType() (message, hint string) {
	var wanted []string
	for _, kind := range [...]struct{ name, words string }{
		{"string", "text"}, {"integer", "a whole number"}, {"number", "a number"},
		{"boolean", "true or false"}, {"array", "a list"}, {"object", "a map"},
	} {
		if at.shape.takes(kind.name) && (kind.name != "string" || !at.shape.onlyEmptyText) {
			wanted = append(wanted, kind.words)
		}
	}
	switch scalar := at.value.Kind == Scalar; {
	case at.value.Kind == Null && at.shape.takes("array"):
		hint = "write [] for an empty list, or remove the key"
	case scalar && at.shape.takes("array"):
		hint = "write [" + Quote(at.value.Text) + "]"
	case scalar && !at.value.Bare && !at.shape.takes("object"):
		hint = "write " + either(wanted) + ", without quotes"
	default:
		hint = "write " + either(wanted)
	}
	return "must be " + either(wanted) + ", not " + at.value.Describe(), hint
}

func didYouMean(word string, candidates []string, otherwise string) string {
	if nearest, likely := spell.Nearest(word, candidates); likely {
		return "did you mean " + Quote(nearest) + "?"
	}
	return otherwise
}

func either(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " or " + words[last]
	}
	return strings.Join(words, "")
}
