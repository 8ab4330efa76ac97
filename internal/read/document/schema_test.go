package document

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const testSchema = `{
  "type": "object", "required": ["version"], "additionalProperties": false,
  "$defs": {"texts": {"type": "array", "items": {"type": "string", "minLength": 1}}},
  "properties": {
    "version": {"type": "integer", "const": 1},
    "rule": {"enum": ["strict", "conjunction"]},
    "live": {"type": "boolean"},
    "env": {"$ref": "#/$defs/texts"},
    "either": {"oneOf": [{"type": "string"}, {"type": "object", "required": ["url"]}]},
    "variables": {"type": "object", "propertyNames": {"pattern": "^[A-Z/ ]+$"}, "additionalProperties": {"type": "string"}},
    "points": {"type": "array", "items": {"type": "object", "additionalProperties": false, "properties": {"name": {"type": "string"}}}}
  }
}`

func TestValidate(t *testing.T) {
	schema := NewSchema("urn:skillhold:test", testSchema)
	const version = "version: 1\n"
	for text, want := range map[string][]string{
		version + "live: true\nenv: [1, NO, 2.10, true]\nvariables: {A: 1}\neither: 2": nil,

		"":                                {"1:1 the document must be a map, not empty; write a map"},
		"rule: strict":                    {`1:1 the document lacks the required "version"; add "version"`},
		"version: 2":                      {`1:10 "version" must be 1, not the number 2; write 1`},
		"version: '1'":                    {`1:10 "version" must be 1, not the text "1"; remove the quotes`},
		version + "rule: strcit":          {`2:7 "rule" must be strict or conjunction, not the text "strcit"; did you mean "strict"?`},
		version + "live: yes":             {`2:7 "live" must be true or false, not the text "yes"; write true or false`},
		version + "env: HOME":             {`2:6 "env" must be a list, not the text "HOME"; write ["HOME"]`},
		version + "env:":                  {`2:1 "env" must be a list, not empty; write [] for an empty list, or remove the key`},
		version + "env: [a, '']":          {`2:10 "env[1]" must not be empty; give it a value`},
		version + "either: []":            {`2:9 "either" must be text or a map, not a list; write text or a map`},
		version + "either: {}":            {`2:9 "either" lacks the required "url"; add "url"`},
		version + "variables: {A/ B: []}": {`2:19 "variables.A/ B" must be text, not a list; write text`},
		version + "variables: {a: b}":     {`2:13 the key "variables.a" cannot be "a"; it must match pattern '^[A-Z/ ]+$'`},
		version + "rul: x\npoints: [{name: a}, {colour: b}]": {
			`2:1 unknown key "rul"; did you mean "rule"?`,
			`3:22 unknown key "colour" in "points[1]"; remove it; the keys here are name`,
		},
	} {
		root, _, err := Parse("a.yaml", []byte(text))
		require.Nil(t, err, text)
		var got []string
		for _, p := range schema.Validate(root) {
			got = append(got, where(p)+" "+p.Message+"; "+p.Hint)
		}
		assert.Equal(t, want, got, text)
	}
}

func TestASchemaReadsNoFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "any.json")
	require.NoError(t, os.WriteFile(file, []byte("{}"), 0o600))
	schema := NewSchema("https://example.com/a.json", `{"$ref": `+strconv.Quote("file://"+filepath.ToSlash(file))+`}`)
	problems := schema.Validate(&Node{Kind: Map})
	require.Len(t, problems, 1)
	assert.Contains(t, problems[0].Message, "is not embedded")
}
