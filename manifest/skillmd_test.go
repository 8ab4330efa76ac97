package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAllowedToolsEntries(t *testing.T) {
	for entry, want := range map[string]string{
		"Read":                             "tool:call:Read",
		"Azure MCP/docs":                   "tool:call:Azure MCP/docs",
		"mcp__notes__get":                  "tool:call:mcp__notes__get",
		"mcp__notes":                       "tool:call:mcp__notes__*",
		"mcp__notes__*":                    "tool:call:mcp__notes__*",
		"mcp__*":                           "tool:call:mcp__*",
		"Bash":                             "shell:run:*",
		"Bash(*)":                          "shell:run:*",
		"Bash(git:*)":                      "shell:run:git *",
		"Bash( git * )":                    "shell:run:git *",
		"Bash(npm run test:*)":             "shell:run:npm run test *",
		"Bash(echo x, $(date))":            "shell:run:echo x, $(date)",
		"Bash(${CLAUDE_SKILL_DIR}/a)":      "shell:run:${SKILL_DIR}/a",
		"Bash($CLAUDE_PROJECT_DIR/a)":      "shell:run:$PROJECT_DIR/a",
		"Bash($CLAUDE_SKILL_DIRS/a)":       "shell:run:$CLAUDE_SKILL_DIRS/a",
		"Read(//srv/**)":                   "filesystem:read:/srv/**",
		"Read(~/notes)":                    "filesystem:read:~/notes",
		"Read(docs)":                       "filesystem:read:${PROJECT_DIR}/docs",
		"Read(.env)":                       "filesystem:read:${PROJECT_DIR}/.env",
		"Read(.)":                          "filesystem:read:${PROJECT_DIR}",
		"Read(${CLAUDE_SKILL_DIR}/data)":   "filesystem:read:${SKILL_DIR}/data",
		"Edit(./out/**)":                   "filesystem:write:${PROJECT_DIR}/out/**",
		"Write(../up)":                     "filesystem:write:${PROJECT_DIR}/../up",
		"WebFetch(domain:*.example.com)":   "network:connect:*.example.com",
		"WebFetch(https://example.com)":    "tool:call:WebFetch(https://example.com)",
		"Agent(a, b)":                      "tool:call:Agent(a, b)",
		"bash(git *)":                      "tool:call:bash(git *)",
		"Agent(${CLAUDE_SKILL_DIR}/agent)": "tool:call:Agent(${CLAUDE_SKILL_DIR}/agent)",
	} {
		m := mustParse(t, "s/SKILL.md", skillMD("allowed-tools:\n  - "+entry))
		assert.Equal(t, []string{want}, declared(m), entry)
		assert.Empty(t, m.Warnings, entry)
	}
}

func TestFrontmatterFields(t *testing.T) {
	for _, c := range []struct{ fields, want, warnings string }{
		{"allowed-tools: Read,Grep , Bash(a, b c)\tRead", "tool:call:Read|tool:call:Grep|shell:run:a, b c", "portability@4:1"},
		{"allowed-tools: >\n  Read\n  Grep", "tool:call:Read|tool:call:Grep", ""},
		{"allowed-tools: Read(/srv)", "filesystem:read:${PROJECT_DIR}/srv", "portability@4:16"},
		{"allowed-tools: read Raed Raed Bsh(x) Task", "tool:call:read|tool:call:Raed|tool:call:Bsh(x)|tool:call:Task", "unknown-tool@4:21 unknown-tool@4:31"},
		{"metadata:\n  capabilities: a:b, \"c:d:x y\" e:f:\"x, y\"", "a:b|c:d:x y|e:f:x, y", ""},
		{"metadata:\n  capabilities: [a:b, {capability: c:d, optional: true}]", "a:b|c:d?", ""},
		{"capabilities: a:b\nmetadata: {capabilities: c:d}\nallowed-tools: Read\nhooks: {Stop: [x]}", "a:b|c:d|tool:call:Read|hook:run", "portability@4:1"},
		{"base: &b {allowed-tools: Read}\n<<: *b", "tool:call:Read", ""},
		{"metadata: {moltbot: {primaryEnv: K, requires: {env: [K, NO], bins: [jq, true], anyBins: [jq, yq], config: [x]}}}",
			"env:read:K|env:read:NO|exec:run:jq|exec:run:true|exec:run:yq?", ""},
		{"metadata: {openclaw: {requires: {bins: 'jq, yq'}}, nanobot: {requires: {bins: [gh]}}}", "exec:run:jq|exec:run:yq|exec:run:gh", ""},
		{"metadata: {gaia: {permissions: [network:read, network:write:h, shell:execute, mcp:connect:s, desktop:none, database:read:x]}}",
			"network:connect|network:connect:h|exec:run|tool:call:mcp__s__*|database:read:x", ""},

		{"allowed-tools: []\nhooks: {}\nmetadata: {gaia: {permissions: [network:none]}}", "", ""},
		{"allowed-tools:\nhooks:\ntools:\ncapabilities:\nmetadata:", "", ""},
		{"x-metadata: 1\nhook: x\nbooks: y\nmetadata: {author: z, openclaw: {emoji: x}}", "", ""},
		{"tools: a\ndisallowed-tools: a\npermissions: a\nrequires: a", "", "unread-declaration@4:1 unread-declaration@5:1 unread-declaration@6:1 unread-declaration@7:1"},
		{"metadata:\n  allowed-tools: a\n  requires: {bins: [a]}", "", "unread-declaration@5:3 unread-declaration@6:3"},
		{`metadata: '{"capabilities": "a:b"}'`, "", "unread-declaration@4:1"},
	} {
		t.Run(c.fields, func(t *testing.T) {
			m := mustParse(t, "s/SKILL.md", skillMD(c.fields))
			assert.Equal(t, c.want, strings.Join(declared(m), "|"))
			assert.Equal(t, c.want != "", m.Declared)
			assert.Equal(t, c.warnings, codes(m.Warnings))
		})
	}
	for _, nothing := range []string{"[]", `""`} {
		m := mustParse(t, "s/SKILL.md", skillMD("metadata:\n  version: 2.10\n  entrypoint: a.py\n  capabilities: "+nothing))
		assert.True(t, m.Declared)
		assert.Empty(t, m.Capabilities)
		assert.Equal(t, "2.10 a.py", m.Version+" "+m.Entrypoint)
	}
}

func TestDeclarationPositions(t *testing.T) {
	for fields, want := range map[string]string{
		"allowed-tools: É, Bash(a b) X":                 "4:16 4:19 4:29",
		`allowed-tools: "Bash(\"a\") X"`:                "4:17 4:29",
		`allowed-tools: [A, "B"]`:                       "4:17 4:20",
		"allowed-tools: A\n  B":                         "4:16 4:16",
		"metadata:\n  capabilities: 'a:b \"c:d:x y\"'":  "5:18 5:22",
		"metadata: {openclaw: {requires: {bins: [a]}}}": "4:41",
	} {
		var got []string
		for _, d := range mustParse(t, "s/SKILL.md", skillMD(fields)).Capabilities {
			got = append(got, fmt.Sprintf("%d:%d", d.Position.Line, d.Position.Column))
		}
		assert.Equal(t, want, strings.Join(got, " "), fields)
	}
}

func TestFrontmatterRefusals(t *testing.T) {
	for _, c := range []struct{ fields, want, says string }{
		{"allowed-tools: Read Bash(a", "malformed-capability@4:21", "never closed"},
		{"allowed-tools: Read) Grep", "malformed-capability@4:16", "never opened"},
		{"allowed-tools: [Agent(a, b)]", "malformed-capability@4:17", "quote an entry"},
		{"allowed-tools: Bash (git *)", "malformed-capability@4:21", "remove the space"},
		{"allowed-tools: Bash()", "malformed-capability@4:16", "empty argument"},
		{"allowed-tools: WebFetch(domain:)", "malformed-capability@4:16", "empty argument"},
		{"allowed-tools:\n- Bash(a)Bash(b)", "malformed-capability@5:3", "entry of its own"},
		{"allowed-tools: ['']", "malformed-capability@4:17", "no name"},
		{"allowed-tools: true", "invalid-manifest@4:16", "a string or a list"},
		{"allowed-tools: [[Read]]", "invalid-manifest@4:17", "not a list"},
		{"allowed-tools: Bash(a: b)", "invalid-manifest@4:22", "quote the value"},
		{"allowed-tools: Re\u202ead", "invalid-manifest@4:16", "U+202E"},
		{"allowed-tools: Read(caf\xe9)", "invalid-manifest@4:16", "never guessed"},
		{"allowed-tools: Read\r---\nallowed-tools: Bash", "invalid-manifest@5:1", "second YAML document"},
		{"hooks: ./run.sh", "invalid-manifest@4:8", "must be a map"},
		{"metadata: [{capabilities: a:b}]", "invalid-manifest@4:11", "must be a map"},
		{"metadata: {capabilities: {a: b}}", "invalid-manifest@4:26", "a string or a list"},
		{`metadata: {capabilities: 'a:b "c:d'}`, "malformed-capability@4:31", "quote"},
		{"metadata: {capabilities: [mail: read]}", "invalid-manifest@4:27", "no space after a colon"},
		{"metadata: {capabilities: [{capability: a:b, optional: yes}]}", "invalid-manifest@4:55", "true or false"},
		{"metadata: {Capabilities: a:b}", "invalid-manifest@4:12", `rename it to "capabilities"`},
		{"metadata: {entrypoint: ../a}", "invalid-manifest@4:24", "outside"},
		{"metadata: {entrypoint: [a]}", "invalid-manifest@4:24", "must be text"},
		{"metadata: {openclaw: x}", "invalid-manifest@4:22", "must be a map"},
		{"metadata: {openclaw: {requires: [a]}}", "invalid-manifest@4:33", "must be a map"},
		{"metadata: {openclaw: {requires: {env: {A: b}}}}", "invalid-manifest@4:39", "must be a list"},
		{"metadata: {openclaw: {primaryEnv: [A]}}", "invalid-manifest@4:35", "must be text"},
		{"metadata: {gaia: {permissions: [network]}}", "malformed-capability@4:33", "no action"},
		{"allowed-tools: a: b", "invalid-manifest@4:17", "quote the value"},
	} {
		t.Run(c.fields, func(t *testing.T) { refused(t, "s/SKILL.md", skillMD(c.fields), c.want, c.says) })
	}
}

func TestNearMissesAreRefused(t *testing.T) {
	for want, keys := range map[string][]string{
		"allowed-tools": {"allowed_tools", "allowedTools", "Allowed Tools", "allowed–tools", "allowed-tool", "alowed_tools", "ALLOWED.TOOLS"},
		"capabilities":  {"Capabilities", "capabilites", "capabilitise", "acpabilities", "capability", "capabilty"},
		"metadata":      {"Metadata", "meta-data", "meta_data", "metdata", "etadata"},
		"hooks":         {"Hooks", "HOOKS"},
	} {
		for _, key := range keys {
			t.Run(key, func(t *testing.T) { refused(t, "s/SKILL.md", skillMD(key+": x"), "invalid-manifest@4:1", `"`+want+`"`) })
		}
	}
}

func TestPortabilityWarnings(t *testing.T) {
	long := strings.Repeat("a", 65)
	for _, c := range []struct{ folder, fields, name, warnings string }{
		{"s", "name: s\ndescription: " + strings.Repeat("語", 1024), "s", ""},
		{"s", "name: s\ndescription: " + strings.Repeat("語", 1025), "s", "portability@3:14"},
		{"2048", "name: 2048\ndescription: d", "2048", ""},
		{"cafe\u0301-語", "name: café-語\ndescription: d", "café-語", ""},
		{"s", "", "s", "portability@1:1 portability@1:1"},
		{"s", "name: [a]\ndescription: [b]", "s", "portability@2:7 portability@3:14"},
		{"s", "name: t\ndescription: d", "t", "portability@2:7"},
		{"s", "name: -Other_\ndescription: d", "-Other_", "portability@2:7"},
		{"a--b", "name: a--b\ndescription: d", "a--b", "portability@2:7"},
		{long, "name: " + long + "\ndescription: d", long, "portability@2:7"},
	} {
		m := mustParse(t, c.folder+"/SKILL.md", "---\n"+c.fields+"\n---\n")
		assert.Equal(t, c.name, m.Name)
		assert.Equal(t, c.warnings, codes(m.Warnings), c.fields)
	}
	assert.Empty(t, mustParse(t, "store/other.md", skillMD("")).Warnings)
	refused(t, "a\x1bb/SKILL.md", "# Use", "invalid-manifest@1:1", "folder's name")
}
