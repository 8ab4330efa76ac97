package manifest_test

import (
	"encoding/json"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/manifest"
)

const inbox = `{"name": "summarize-inbox", "entrypoint": "./skill.py", "version": "2.10", "description": "Sorts mail.",
 "capabilities": ["mail:read", {"capability": "env:read:TZ", "optional": true, "reason": "local dates"}]}`

func TestNativeManifest(t *testing.T) {
	const file = "skills/inbox/skill.json"
	assert.Equal(t, &manifest.Manifest{
		Name: "summarize-inbox", Description: "Sorts mail.", Version: "2.10", Entrypoint: "skill.py",
		Path: file, Files: []string{file}, Folder: "inbox", Declared: true,
		Capabilities: []manifest.Declaration{
			{Kind: "mail:read", Position: manifest.Position{File: file, Line: 2, Column: 19}},
			{Kind: "env:read", Selector: "TZ", Optional: true, Reason: "local dates", Position: manifest.Position{File: file, Line: 2, Column: 47}},
		},
	}, mustParse(t, file, inbox))
}

func TestNativeFields(t *testing.T) {
	for _, c := range []struct {
		fields   string
		declared bool
		want     []string
		warnings string
	}{
		{"", false, nil, ""},
		{"capabilities:\nentrypoint:\nhomepage:", false, nil, ""},
		{"capabilities: []", true, nil, ""},
		{`capabilities: ""`, true, nil, ""},
		{"version: 2.10\ncapabilities: [env:read:NO, 'ENV:READ: NO', env:read:no]", true, []string{"env:read:NO", "env:read:no"}, ""},
		{"capabilities: [{capability: a:b, optional: true}, a:b]", true, []string{"a:b"}, ""},
		{"capabilities: [a:b, {capability: a:b, optional: true}]", true, []string{"a:b"}, ""},
		{"capabilities: [&x {capability: a:b, optional: true}, *x]", true, []string{"a:b?"}, ""},
		{"capabilities: [tool:call:Bash, 'shell:run:*']", true, []string{"shell:run:*"}, ""},
		{"capabilities: [{capability: a:b, optinal: true}]", true, []string{"a:b"}, "unknown-key@2:34"},
		{"homepage: x\nallowed-tools: Read\nx-metadata: 1", false, nil, "unknown-key@2:1 unknown-key@3:1 unknown-key@4:1"},
		{"permissions: [a:b]\nmetadata: {capabilities: [a:b]}", false, nil, "unread-declaration@2:1 unread-declaration@3:12"},
	} {
		t.Run(c.fields, func(t *testing.T) {
			m := mustParse(t, "skill.yaml", "name: s\n"+c.fields)
			assert.Equal(t, c.declared, m.Declared)
			assert.Equal(t, c.want, declared(m))
			assert.Equal(t, c.warnings, codes(m.Warnings))
		})
	}
}

func TestNativeRefusals(t *testing.T) {
	for _, c := range []struct{ text, want, says string }{
		{``, "invalid-manifest@1:1", "empty"},
		{`null`, "invalid-manifest@1:1", "must be a map"},
		{`{"capabilities": []}`, "invalid-manifest@1:1", `"name"`},
		{`{"name": ""}`, "invalid-manifest@1:10", "empty"},
		{`{"name": " "}`, "invalid-manifest@1:10", "white space"},
		{`{"name": "a\u001bb"}`, "invalid-manifest@1:10", "U+001B"},
		{`{"name": "s", "capabilities": "a:b"}`, "invalid-manifest@1:31", "must be a list"},
		{`{"name": "s", "capabilities": [7]}`, "invalid-manifest@1:32", "the number 7"},
		{`{"name": "s", "capabilities": [null]}`, "invalid-manifest@1:32", "not empty"},
		{`{"name": "s", "capabilities": [{"reason": "x"}]}`, "invalid-manifest@1:32", `"capability"`},
		{`{"name": "s", "capabilities": [{"capability": "a:b", "Capability": "c:d"}]}`, "invalid-manifest@1:54", `rename it to "capability"`},
		{`{"name": "s", "capabilities": [{"capability": "a:b", "optional": "true"}]}`, "invalid-manifest@1:66", "without quotes"},
		{`{"name": "s", "capabilities": ["mail"]}`, "malformed-capability@1:32", "no action"},
		{`{"name": "s", "capabilities": ["a:b:\ud800"]}`, "invalid-manifest@1:32", "U+FFFD"},
		{"{\"name\": \"s\", \"capabilities\": [\"a:b:caf\xe9\"]}", "invalid-manifest@1:32", "never guessed"},
		{`{"name": "s", "capability": "a:b"}`, "invalid-manifest@1:15", `rename it to "capabilities"`},
	} {
		t.Run(c.text, func(t *testing.T) { refused(t, "skill.json", c.text, c.want, c.says) })
	}
}

func TestEntrypoint(t *testing.T) {
	with := func(path string) string { return "name: s\nentrypoint: '" + path + "'" }
	for path, want := range map[string]string{"a.py": "a.py", "./b//a.py": "b/a.py", `b\a.py`: "b/a.py", "b/../a.py": "a.py", "..a": "..a"} {
		assert.Equal(t, want, mustParse(t, "skill.yaml", with(path)).Entrypoint)
	}
	for _, path := range []string{"../a.py", "b/../../a.py", "/bin/sh", `..\a.py`, `C:\a.exe`, `\\host\a`, "~/a.py"} {
		refused(t, "skill.yaml", with(path), "invalid-manifest@2:13", "outside the skill's folder")
	}
	for _, path := range []string{"", ".", "b/.."} {
		refused(t, "skill.yaml", with(path), "invalid-manifest@2:13", "names no file")
	}
}

func TestSchemaStandsAlone(t *testing.T) {
	schema, err := jsonschema.CompileString("urn:skillhold:manifest:1", string(manifest.Schema()))
	require.NoError(t, err)
	for text, valid := range map[string]bool{inbox: true, `{"name": "s", "capabilities": [7]}`: false, `{}`: false} {
		var value any
		require.NoError(t, json.Unmarshal([]byte(text), &value))
		assert.Equal(t, valid, schema.Validate(value) == nil, text)
	}
}

func TestSchemaSeesEveryCapability(t *testing.T) {
	refused(t, "skill.json", `{"name": "s", "capabilities": ["a:b", "c:d", []]}`, "invalid-manifest@1:46", `"capabilities[2]"`)
}
