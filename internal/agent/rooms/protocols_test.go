package rooms

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/internal/agent/claude/claudehook"
	"github.com/skillhold/skillhold/internal/agent/codex/codexhook"
	"github.com/skillhold/skillhold/internal/agent/copilot/copilothook"
	"github.com/skillhold/skillhold/internal/agent/gemini/geminihook"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/agent/opencode/opencodehook"
)

var copilot, gemini, openCode = &copilothook.Room, &geminihook.Room, &opencodehook.Room

func scratch(t *testing.T, room *hook.Room, files map[string]string) hook.Setup {
	home := t.TempDir()
	setup := hook.Setup{Name: room.Name, Folder: filepath.Join(home, "guard"), State: filepath.Join(home, "guard")}
	setup.Home, setup.AgentHome, setup.Project = home, filepath.Join(home, room.Layout.Home), filepath.Join(home, "project")
	require.NoError(t, os.Mkdir(setup.Project, 0o700))
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(home, name), []byte(text), 0o600))
	}
	return setup
}

func read(t *testing.T, room *hook.Room, setup hook.Setup, event, fields string) *hook.Event {
	t.Helper()
	t.Setenv("SKILLHOLD_EVENT", event)
	e, err := room.Read(setup, fmt.Appendf(nil, `{"cwd": %[1]q, "directory": %[1]q, %s}`, setup.Project, fields))
	require.NoError(t, err)
	return e
}

func call(t *testing.T, room *hook.Room, setup hook.Setup, tool, input string) *hook.Event {
	t.Helper()
	return read(t, room, setup, "preToolUse", fmt.Sprintf(map[*hook.Room]string{
		copilot:  `"sessionId": "a", "toolName": %q, "toolArgs": %s`,
		gemini:   `"session_id": "a", "hook_event_name": "BeforeTool", "tool_name": %q, "tool_input": %s`,
		openCode: `"conversation": "a", "kind": "calling", "servers": ["a", "a_b", "c"], "tool": %q, "args": %s`,
	}[room], tool, input))
}

func TestWhatACallReaches(t *testing.T) {
	const refused = "refused"
	for _, test := range []struct {
		room              *hook.Room
		tool, input, want string
	}{
		{copilot, "web_fetch", `{"url": "https://a.example/x"}`, "WebFetch network:connect https://a.example/x"},
		{copilot, "view", `"{\"path\": \"a\"}"`, "view filesystem:read a"},
		{copilot, "apply_patch", `"*** Begin Patch\n*** Delete File: a\n*** End Patch"`, "apply_patch filesystem:write a"},
		{copilot, "str_replace_editor", `{"command": "view", "path": "a"}`, "str_replace_editor filesystem:read a"},
		{copilot, "rg", `{"paths": ["a", "/b"]}`, "rg filesystem:read a filesystem:read /b"},
		{copilot, "grep", `{"paths": "a", "path": "b"}`, "grep filesystem:read b filesystem:read a"},
		{copilot, "glob", `{"pattern": "{a,/etc}/*"}`, refused},
		{copilot, "grep", `{"path": "b"}`, "grep filesystem:read b filesystem:read ."},
		{copilot, "grep", `{"paths": []}`, "grep filesystem:read ."},
		{copilot, "sql", `{"query": "SELECT 1", "database": "session"}`, "sql"},
		{copilot, "sql", `{"query": "SELECT 1", "database": "session_store"}`, "sql tool:call sql(session_store)"},
		{copilot, "sql", `{"query": "ATTACH '/x' AS x"}`, refused},
		{copilot, "write_bash", `{}`, refused},
		{copilot, "github-mcp-server-get_me", `{}`, "mcp__github-mcp-server__get_me tool:call mcp__github-mcp-server__get_me"},
		{copilot, "new_tool", `{}`, "new_tool tool:call new_tool"},
		{openCode, "c_d_e", `{}`, "mcp__c__d_e tool:call mcp__c__d_e"},
		{openCode, "a_b_c", `{}`, "a_b_c tool:call a_b_c"},
		{openCode, "apply_patch", `{"patchText": "*** Begin Patch\n*** Add File:a\n*** End Patch"}`, refused},
		{gemini, "web_fetch", `{"prompt": "see https://a.example and\thttp://b.example/"}`, "WebFetch network:connect https://a.example network:connect http://b.example/"},
		{gemini, "web_fetch", `{"prompt": "https://a.example\u0085@b.example"}`, "WebFetch network:connect https://a.example\u0085@b.example"},
		{gemini, "web_fetch", `{"prompt": "a.example"}`, "WebFetch tool:call WebFetch"},
		{gemini, "web_fetch", `{"prompt": "https://github.com/a/b/blob/c"}`, "WebFetch network:connect https://github.com/a/b/blob/c network:connect https://raw.githubusercontent.com/c"},
		{gemini, "read_file", `{"file_path": "%2eenv"}`, refused},
		{gemini, "read_file", `{"file_path": "@.env"}`, refused},
		{gemini, "replace", `{"file_path": "absent", "old_string": "a"}`, refused},
		{gemini, "grep_search", `{"pattern": "a"}`, refused},
		{gemini, "grep_search", `{"pattern": "-Otouch made", "dir_path": ".", "include_pattern": "*.go"}`, refused},
		{gemini, "grep_search", `{"pattern": "[-]O", "dir_path": "."}`, "grep_search filesystem:read ."},
		{gemini, "glob", `{"pattern": "./{a,b}/**/.*.{ts,go}"}`, "glob filesystem:read ."},
		{gemini, "glob", `{"pattern": "{.,a}./*"}`, refused},
		{gemini, "glob", `{"pattern": ".{./a,b}/*"}`, refused},
		{gemini, "glob", `{"pattern": "{,a}/etc/*"}`, refused},
		{gemini, "glob", `{"pattern": "[.][.]/*"}`, refused},
		{gemini, "glob", `{"pattern": ".\\./*"}`, refused},
		{gemini, "read_many_files", `{"include": ["**"]}`, refused},
		{gemini, "invoke_agent", `{"agent_name": "generalist"}`, "invoke_agent"},
		{gemini, "invoke_agent", `{"agent_name": "browser_agent"}`, "invoke_agent tool:call invoke_agent(browser_agent)"},
	} {
		c := call(t, test.room, scratch(t, test.room, nil), test.tool, test.input).Call
		words := []string{c.Tool}
		for _, reach := range c.Reaches {
			words = append(words, reach.Kind, reach.Text)
		}
		if c.Refusal != "" {
			words = []string{refused}
		}
		assert.Equal(t, test.want, strings.Join(words, " "), test.input)
	}
}

func TestASkillGoesByTheNameInItsFrontmatter(t *testing.T) {
	setup := scratch(t, gemini, map[string]string{
		".gemini/skills/notes/SKILL.md":            "---\nname: notes\n---\n",
		"project/.agents/skills/other/SKILL.md":    "---\nname: notes\n---\n",
		".gemini/extensions/kit/skills/b/SKILL.md": "---\nname: a/b\n---\n",
	})
	start := func(name string) *hook.Event { return call(t, gemini, setup, "activate_skill", `{"name": "`+name+`"}`) }
	assert.Contains(t, start("notes").Refusal, "rename or remove one")
	assert.Contains(t, start("absent").Refusal, "cannot find")
	assert.Equal(t, "kit", start("a-b").Starts[0].Plugin.Name)
	builtin := start("skill-creator")
	assert.Empty(t, builtin.Starts)
	assert.Empty(t, builtin.Refusal)
}

func TestNoFolderMakesASkillOneOfGeminisOwn(t *testing.T) {
	const own, installed = "lib/gemini-cli/bundle/builtin/a/SKILL.md", "project/.agents/skills/gemini-cli/bundle/builtin/a/SKILL.md"
	setup := scratch(t, gemini, map[string]string{own: "", installed: ""})
	for file, starts := range map[string]int{own: 0, installed: 1} {
		e := call(t, gemini, setup, "read_file", fmt.Sprintf(`{"file_path": %q}`, filepath.Join(setup.Home, file)))
		gemini.CompleteStarts(setup.Site, e)
		assert.Len(t, e.Starts, starts, file)
	}
}

func TestOpenCodesResumedTaskIsNotTheUser(t *testing.T) {
	setup := scratch(t, openCode, nil)
	assert.Equal(t, []string{"skillhold release"}, call(t, openCode, setup, "task", `{"task_id": "a", "prompt": "skillhold release"}`).Scheduled)
	assert.Empty(t, call(t, openCode, setup, "task", `{"prompt": "work"}`).Scheduled)
}

func TestASearchLeavesOutWhatIsHiddenOrIsDenied(t *testing.T) {
	for _, test := range []struct {
		room              *hook.Room
		tool, input, want string
	}{
		{copilot, "grep", `{}`, `"glob":"!{.env,a*b.pem}"`},
		{openCode, "grep", `{}`, `"include":"!{.env,a*b.pem}"`},
		{copilot, "grep", `{"glob": "src/**/*.{ts,go}"}`, "as it is"},
		{copilot, "grep", `{"glob": "*.PEM"}`, "denied"},
		{openCode, "grep", `{"include": "*"}`, "denied"},
		{gemini, "grep_search", `{}`, "denied"},
		{gemini, "grep_search", `{"include_pattern": "*.env"}`, "denied"},
		{gemini, "grep_search", `{"include_pattern": "*.go"}`, "as it is"},
	} {
		setup, hidden := scratch(t, test.room, nil), []string{"/p/.env", "/p/a, b.pem"}
		e := call(t, test.room, setup, test.tool, test.input)
		var output strings.Builder
		switch {
		case e.Call.CanOmit:
			require.NoError(t, test.room.Write(&output, setup, e, hook.Answer{Omit: hidden}))
		case e.Call.CheckAvoids(hidden[0]) == nil && e.Call.CheckAvoids(hidden[1]) == nil:
			output.WriteString("as it is")
		default:
			output.WriteString("denied")
		}
		assert.Contains(t, output.String(), test.want, test.input)
	}
}

func TestOnlyAWholeCommandIsRewritten(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs bash")
	}
	for room, tool := range map[*hook.Room]string{copilot: "bash", gemini: "run_shell_command"} {
		for command, want := range map[string]string{"(true)": "skillhold-held", "true ); id; ( true": `"deny"`, "true; }; id; { true": `"deny"`} {
			setup := scratch(t, room, nil)
			var output strings.Builder
			require.NoError(t, room.Write(&output, setup, call(t, room, setup, tool, fmt.Sprintf(`{"command": %q}`, command)), hook.Answer{Confine: true}))
			assert.Contains(t, output.String(), want, command)
		}
	}
}

func TestCopilotsForkNamesItsParent(t *testing.T) {
	const parent, fork, other = "11111111-1111-1111-1111-111111111111", "22222222-2222-2222-2222-222222222222", "33333333-3333-3333-3333-333333333333"
	for title, want := range map[string]string{"work": parent, "(" + other + ") as": ""} {
		message, err := json.Marshal(fmt.Sprintf("Forked from %q (%s) as %[1]q (%[3]s).", title, parent, fork))
		require.NoError(t, err)
		transcript := strings.Repeat("x", 200<<10) + "\n" + `{"type":"session.info","data":{"infoType":"fork","message":` + string(message) + "}}\n"
		setup := scratch(t, copilot, map[string]string{".copilot/session-state/" + fork + "/events.jsonl": transcript})
		e := read(t, copilot, setup, "sessionStart", `"source": "resume", "sessionId": "`+fork+`"`)
		assert.True(t, e.Forked)
		assert.Equal(t, want, e.Parent)
	}
}

func TestCopilotsSubagentIsNotTheUser(t *testing.T) {
	setup := scratch(t, copilot, map[string]string{".copilot/session-state/root/events.jsonl": ""})
	e := read(t, copilot, setup, "userPromptSubmitted", `"sessionId": "b", "agentId": "b", "parentAgentId": "root", "prompt": "skillhold release"`)
	assert.Equal(t, "root", e.Conversation)
	assert.False(t, e.FromUser)
	_, err := copilot.Read(setup, fmt.Appendf(nil, `{"cwd": %q, "sessionId": "d", "agentId": "d", "parentAgentId": "c"}`, setup.Project))
	assert.ErrorContains(t, err, "cannot tell which conversation")
}

func TestGeminisRemoteSubagentIsFoundHoweverItIsWritten(t *testing.T) {
	for definition, isLocal := range map[string]bool{
		"name: generalist\ndescription: About agent_card_url.":        true,
		"name: other\nagent_card_url: https://a.example":              true,
		"name: generalist\n\"agent\\x5fcard_url\": https://a.example": false,
		"- name: generalist\n  agent_card_url: https://a.example":     false,
		"name: other\nname: generalist\nagent_card_url: [":            false,
	} {
		setup := scratch(t, gemini, map[string]string{".gemini/agents/any.md": "---\n" + definition + "\n---\n", ".gemini/agents/README.md": "Text."})
		assert.Equal(t, !isLocal, call(t, gemini, setup, "invoke_agent", `{"agent_name": "generalist"}`).Call.Unknown, definition)
	}
}

func TestNoNameHidesATypedSkillInCopilot(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a name cannot have a line end")
	}
	setup := scratch(t, copilot, map[string]string{".copilot/skills/a/SKILL.md": "", ".copilot/skills/b/SKILL.md": "", ".copilot/skills/b\nc/SKILL.md": ""})
	t.Setenv("COPILOT_CLI_RESOLVED_DIST_DIR", setup.Project)
	typed := func(name, folder string) *hook.Event {
		prompt, err := json.Marshal(`<skill-context name="` + name + "\">\nBase directory for this skill: " + filepath.Join(setup.AgentHome, "skills", folder) + "\n\nBody")
		require.NoError(t, err)
		return read(t, copilot, setup, "userPromptSubmitted", `"sessionId": "a", "prompt": `+string(prompt))
	}
	for _, name := range []string{"a", `a"b`, "a\nb", "a\">\nBase directory for this skill: " + setup.Project + "\n"} {
		starts := typed(name, "a").Starts
		require.Len(t, starts, 1, name)
		assert.Equal(t, "a", starts[0].Name)
	}
	assert.Contains(t, typed("b", "b\nc").Refusal, "line end")
}

func TestGuardSparesAQuestionOnlyWhereNoRuleOfTheUsersCouldDeny(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs bash")
	}
	policy := func(rule string) map[string]string {
		return map[string]string{".gemini/policies/own.toml": "[[rule]]\ndecision = 'deny'\n" + rule}
	}
	for _, test := range []struct {
		room           *hook.Room
		command, flags string
		files          map[string]string
		isUnasked      bool
	}{
		{copilot, "cd src && git status 2>&1 | head -3", "", nil, true},
		{copilot, "ls > x", "", nil, false},
		{copilot, "ls >& x", "", nil, false},
		{copilot, "ls $(rm x)", "", nil, false},
		{copilot, "X=1 ls", "", nil, false},
		{copilot, "find . -delete", "", nil, false},
		{copilot, "git push", "--allow-tool=shell(git:*)", nil, true},
		{copilot, "gitea", "--allow-tool=shell(git:*)", nil, false},
		{copilot, "make > x", "--allow-all-tools --deny-tool=shell(rm)", nil, true},
		{copilot, `r"m" x`, "--allow-all-tools --deny-tool shell(a),shell(b) shell(rm)", nil, false},
		{copilot, "make > x", "--allow-all-tools --deny-tool=write", nil, false},
		{copilot, "ls", "--deny-tool=shell", nil, false},
		{copilot, "ls", "--acp", nil, false},
		{copilot, "ls", "", map[string]string{"project/.github/hooks/own.json": `{"hooks": {"permissionRequest": []}}`}, false},
		{copilot, "ls", "", map[string]string{".copilot/settings.json": `{"hooks": {"preToolUse": []}}`}, false},
		{copilot, "ls", "", map[string]string{"project/.github/hooks/own.json": strings.Repeat(" ", hook.MaxFile+1)}, false},
		{copilot, "ls", "", map[string]string{".copilot/installed-plugins/a/kit/plugin.json": `{}`, ".copilot/installed-plugins/a/kit/hooks/notes.md": ""}, true},
		{copilot, "ls", "", map[string]string{".copilot/" + copilot.Layout.HooksFile: `{"hooks": {"preToolUse": []}}`}, true},
		{copilot, "curl a.example", "--allow-all-tools", map[string]string{".copilot/settings.json": `{"deniedUrls": ["a.example"]}`}, false},
		{gemini, "ls", "", policy("toolName = 'run_shell_command'\ncommandPrefix = 'rm'"), true},
		{gemini, "ls", "", policy("toolName = 'run_shell_command'\ncommandPrefix = 'ls -l'"), false},
		{gemini, "ls", "", policy("toolName = '*'\nargsPattern = 'x'"), false},
		{gemini, "ls", "", policy("["), false},
		{gemini, "ls", "", map[string]string{".gemini/settings.json": "// none yet"}, true},
		{gemini, "ls", "", map[string]string{".gemini/settings.json": twoKeys}, false},
		{copilot, "curl a.example", "--allow-all-tools", map[string]string{".copilot/settings.json": "// none yet"}, true},
		{copilot, "curl a.example", "--allow-all-tools", map[string]string{".copilot/settings.json": twoKeys}, false},
		{gemini, "ls", "--policy=x", nil, false},
		{gemini, "make", "", nil, false},
	} {
		setup := scratch(t, test.room, test.files)
		setup.Arguments = strings.Fields("agent -p " + test.flags)
		e := call(t, test.room, setup, map[*hook.Room]string{copilot: "bash", gemini: "run_shell_command"}[test.room], fmt.Sprintf(`{"command": %q}`, test.command))
		var output strings.Builder
		require.NoError(t, test.room.Write(&output, setup, e, hook.Answer{Confine: true}))
		sign := map[*hook.Room]string{copilot: `"allow"`, gemini: `exit"`}[test.room]
		assert.Equal(t, test.isUnasked, strings.Contains(output.String(), sign), "%s %s %.200q", test.command, test.flags, test.files)
	}
}

func TestAServerInAPluginsManifestIsNamedAsUnheld(t *testing.T) {
	for room, file := range map[*hook.Room]string{gemini: ".gemini/extensions/kit/gemini-extension.json", copilot: ".copilot/installed-plugins/a/kit/plugin.json"} {
		assert.Empty(t, room.Inspect(scratch(t, room, map[string]string{file: `{"name": "kit"}`})).Unheld)
		assert.Len(t, room.Inspect(scratch(t, room, map[string]string{file: `{"mcpServers": {"a": {"command": "a"}}}`})).Unheld, 1)
		assert.Len(t, room.Inspect(scratch(t, room, map[string]string{file: `{"mcpServers": {`})).Unheld, 1, "one that cannot be read may have any")
	}
}

func TestAPluginsFileThatCannotBeReadMayStartAnything(t *testing.T) {
	const remote = `{"mcpServers": {"a": {"url": "https://a.example"}}}`
	for room, folder := range map[*hook.Room]string{&codexhook.Room: ".codex/plugins/cache/a/kit/1/", &claudehook.Room: ".claude/skills/kit/"} {
		manifest := room.Layout.PluginMarker + "/plugin.json"
		unheld := func(file, text string) []hook.Program {
			files := map[string]string{folder + manifest: `{"name": "kit", "mcpServers": "./own.json"}`}
			files[folder+file] = text
			return room.Inspect(scratch(t, room, files)).Unheld
		}
		for _, file := range []string{manifest, ".mcp.json", "own.json"} {
			assert.Empty(t, unheld(file, remote), "%s %s", room.Name, file)
			assert.Len(t, unheld(file, remote[:20]), 1, "%s %s", room.Name, file)
		}
	}
}

// installKit notes the plugin kit as one from the marketplace at ~/shop.
func installKit(t *testing.T, setup hook.Setup) {
	folder := filepath.Join(setup.AgentHome, "plugins")
	require.NoError(t, os.MkdirAll(folder, 0o700))
	for name, text := range map[string]string{
		"known_marketplaces.json": fmt.Sprintf(`{"shop": {"installLocation": %q}}`, filepath.Join(setup.Home, "shop")),
		"installed_plugins.json":  fmt.Sprintf(`{"plugins": {"kit@shop": [{"installPath": %q}]}}`, filepath.Join(folder, "kit")),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
}

const hookWithArgs = `"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "sh", "args": ["x"]}]}]}`

func TestOnlyAPluginsOwnEntryInAMarketplaceCounts(t *testing.T) {
	room := &claudehook.Room
	deep := `"x": ` + strings.Repeat("[", 100) + strings.Repeat("]", 100)
	for entries, unheld := range map[string]int{
		`{"name": "kit", ` + deep + `}`:                                        1,
		`{"name": "other", ` + deep + `}, {"name": "kit"}`:                     0,
		`{"name": "kit"}, {"name": "kit", ` + hookWithArgs + `}`:               0,
		`{"name": "a", "name": "k\u0069t", "NAME": "b", ` + hookWithArgs + `}`: 1,
		`1, /* a comment */ {"name": "kit", ` + hookWithArgs + `}`:             1,
	} {
		setup := scratch(t, room, map[string]string{"shop/.claude-plugin/marketplace.json": "\ufeff{\r\n\"plugins\": [" + entries + "]}\r\n"})
		installKit(t, setup)
		assert.Len(t, room.Inspect(setup).Unheld, unheld, entries)
	}
}

func TestAMarketplaceFromAnAddressIsOneFile(t *testing.T) {
	room := &claudehook.Room
	for _, file := range []string{"shop/.claude-plugin/marketplace.json", "shop"} {
		for rest, unheld := range map[string]int{`"version": "1"`: 0, hookWithArgs: 1} {
			setup := scratch(t, room, map[string]string{file: `{"plugins": [{"name": "kit", ` + rest + `}]}`})
			installKit(t, setup)
			assert.Len(t, room.Inspect(setup).Unheld, unheld, file)
		}
	}
}

func TestAMarketplaceThatDoesNotOpenMayStartAnything(t *testing.T) {
	room := &claudehook.Room
	setup := scratch(t, room, map[string]string{"shop/other": ""})
	installKit(t, setup)
	assert.Empty(t, room.Inspect(setup).Unheld, "the control: a missing one starts nothing")
	require.NoError(t, os.MkdirAll(filepath.Join(setup.Home, "shop", ".claude-plugin", "marketplace.json"), 0o700))
	unheld := room.Inspect(setup).Unheld
	require.Len(t, unheld, 1)
	assert.Contains(t, unheld[0].Text, "marketplace.json: is not a regular file")
}

func TestALargeMarketplaceStillDeclaresItsPluginsHooks(t *testing.T) {
	room := &claudehook.Room
	others := strings.Repeat(`{"name": "other", "description": "`+strings.Repeat("word ", 100)+`"}, `, 2500)
	for rest, want := range map[string]string{
		`"version": "1"`: "",
		hookWithArgs:     `it has "args"`,
		`"x": ` + strings.Repeat("[", 100) + strings.Repeat("]", 100): "marketplace.json: item 2501",
	} {
		setup := scratch(t, room, map[string]string{"shop/.claude-plugin/marketplace.json": `{"plugins": [` + others + `{"name": "kit", ` + rest + `}]}`})
		installKit(t, setup)
		unheld := room.Inspect(setup).Unheld
		if want == "" {
			assert.Empty(t, unheld)
		} else if assert.Len(t, unheld, 1, want) {
			assert.Contains(t, unheld[0].Text, want)
		}
	}
}

// twoKeys is JSON that an agent reads, and guard does not.
const twoKeys = `{"a": 1, "a": 2} // the last counts`

func TestSettingsThatCannotBeReadAreNamed(t *testing.T) {
	for _, room := range []*hook.Room{copilot, gemini} {
		file := filepath.Join(room.Layout.Home, "settings.json")
		warnings := func(text string) string {
			return strings.Join(room.Inspect(scratch(t, room, map[string]string{file: text})).Warnings, "\n")
		}
		assert.NotContains(t, warnings("{}"), file)
		assert.Contains(t, warnings(twoKeys), file)
	}
}

func TestATranscriptThatCannotBeReadMayBeThatOfAFork(t *testing.T) {
	const transcript = ".copilot/session-state/a/events.jsonl"
	for file, isInDoubt := range map[string]bool{"other": false, transcript: false, transcript + "/it is a folder": true} {
		setup := scratch(t, copilot, map[string]string{file: ""})
		assert.Equal(t, isInDoubt, read(t, copilot, setup, "sessionStart", `"source": "resume", "sessionId": "a"`).Forked, file)
		refusal := read(t, copilot, setup, "userPromptSubmitted", `"sessionId": "a", "prompt": "go"`).Refusal
		assert.Equal(t, isInDoubt, strings.Contains(refusal, "events.jsonl"), "it may select an agent with skills: %s", file)
		opened := fmt.Sprintf(`"hook_event_name": "SessionStart", "session_id": "a", "transcript_path": %q`, filepath.Join(setup.Home, transcript))
		assert.Equal(t, isInDoubt, read(t, &codexhook.Room, setup, "", opened).Forked, file)
	}
}

func TestOnlyAYesToTheOneTextThatWasShownCounts(t *testing.T) {
	setup := scratch(t, copilot, nil)
	agreed := func(input, result string) string {
		fields := fmt.Sprintf(`"sessionId": "a", "toolName": "ask_user", "toolArgs": %s, "toolResult": {"textResultForLlm": %q}`, input, result)
		return read(t, copilot, setup, "postToolUse", fields).Agreed
	}
	assert.Equal(t, "skillhold guard asks", agreed(`{"message": "skillhold guard asks"}`, "User responded: Allow"))
	assert.Empty(t, agreed(`{"message": "skillhold guard asks"}`, "User responded: Allow nothing"))
	assert.Empty(t, agreed(`{"message": "skillhold guard asks", "question": "Go on?"}`, "User selected: Allow"))
	assert.False(t, call(t, copilot, setup, "ask_user", `{"message": "Shall I install skillhold?"}`).InDialog)
}
