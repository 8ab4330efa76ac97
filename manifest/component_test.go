package manifest_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/afero"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/manifest"
)

func inMemory(t testing.TB, files map[string]string) afero.Fs {
	fsys := afero.NewMemMapFs()
	for name, text := range files {
		require.NoError(t, afero.WriteFile(fsys, name, []byte(text), 0o644))
	}
	return fsys
}

func readComponentText(t testing.TB, typ manifest.ComponentType, text string) (*manifest.Manifest, error) {
	return manifest.ReadComponent(inMemory(t, map[string]string{"c": text}), "c", typ)
}

const stopHook = `{"Stop": [{"hooks": [{"type": "command", "command": "./a.sh"}]}]}`

func TestWhatAComponentDeclares(t *testing.T) {
	for _, c := range []struct {
		name       string
		typ        manifest.ComponentType
		text       string
		want       string
		whatItSets string
	}{
		{"a command", manifest.CommandComponent, "---\nallowed-tools: Bash(git *), Read\n---\n", "shell:run:git *|tool:call:Read", ""},
		{"a command without frontmatter", manifest.CommandComponent, "Ship.\n", "", ""},
		{"an agent's tools", manifest.AgentComponent, "---\ntools: Read, Bash\n---\n", "tool:call:Read|shell:run:*", ""},
		{"an agent without tools", manifest.AgentComponent, "---\nname: a\n---\n", "tool:call:*|shell:run:*", ""},
		{"an agent with no tools", manifest.AgentComponent, "---\ntools: []\n---\n", "", ""},
		{"an agent that never asks", manifest.AgentComponent, "---\ntools: Read\npermissionMode: bypassPermissions\n---\n",
			"tool:call:Read|tool:call:*|shell:run:*", `the permission mode "bypassPermissions"`},
		{"an agent's other keys", manifest.AgentComponent, "---\ntools: []\nskills: [pdf]\ndisallowedTools: Bash\nmcpServers: [a, {b: {command: b}}]\n---\n",
			"tool:call:mcp__a__*|hook:run", `the MCP server "b": "b"|the preloaded skill "pdf"|disallowedTools "Bash"`},
		{"hooks", manifest.HooksComponent, `{"description": "d", "hooks": ` + stopHook + "}", "hook:run", `the hook on "Stop": "./a.sh"`},
		{"no hooks", manifest.HooksComponent, `{"hooks": {"Stop": []}}`, "", ""},
		{"a hook over HTTP", manifest.HooksComponent, `{"Stop": [{"matcher": "x", "hooks": [{"type": "http", "url": "http://a.test/h?key=secret"}]}]}`,
			"hook:run|network:connect:a.test:80", `the hook on "Stop" of "x": "a.test:80"`},
		{"a local server", manifest.MCPComponent, `{"x": {"command": "npx", "args": ["x", "${CLAUDE_PLUGIN_ROOT}"], "env": {"K": "${TOKEN:-none}"}}}`,
			"hook:run|env:read:TOKEN", `the MCP server "x": "npx x ${CLAUDE_PLUGIN_ROOT}"`},
		{"a remote server", manifest.MCPComponent, `{"mcpServers": {"x": {"url": "https://a.test/mcp", "headers": {"A": "secret"}}}}`,
			"network:connect:a.test", `the MCP server "x": "a.test"`},
		{"a remote server with a helper", manifest.MCPComponent, `{"x": {"url": "https://${HOST}/mcp", "headersHelper": "./h"}}`,
			"hook:run|network:connect:*|env:read:HOST", `the MCP server "x": "./h *"`},
		{"a server with two addresses", manifest.MCPComponent, `{"x": {"url": "https://a.test", "httpUrl": "https://b.test"}}`,
			"network:connect:a.test|network:connect:b.test", `the MCP server "x": "a.test b.test"`},
		{"a variable in lower case", manifest.MCPComponent, `{"x": {"url": "https://a.test/${npm_token}/${user_config.key}", "args": ["${extensionPath}"]}}`,
			"network:connect:a.test|env:read:npm_token", `the MCP server "x": "${extensionPath} a.test"`},
		{"folders on Windows, which are not the project's", manifest.SettingsComponent, `{"permissions": {"additionalDirectories": ["C:/Users", "..\\docs", "./docs"]}}`,
			`filesystem:read:C:/Users|filesystem:read:..\docs|filesystem:read:${PROJECT_DIR}/docs`, ""},
		{"a language server", manifest.LSPComponent, `{"go": {"command": "gopls"}}`, "hook:run", `the language server "go": "gopls"`},
		{"a monitor", manifest.MonitorsComponent, `[{"name": "m", "command": "tail -f x"}]`, "hook:run", `the monitor "m": "tail -f x"`},
		{"a plugin's own hooks", manifest.PluginComponent, `{"name": "p", "hooks": ` + stopHook + "}", "hook:run", `the hook on "Stop": "./a.sh"`},
		{"a plugin's own command", manifest.PluginComponent, `{"commands": {"c": {"content": "!` + "`date`" + `", "allowedTools": ["Bash"]}}}`,
			"shell:run:*", `an inline command of "c": "date"`},
		{"a marketplace", manifest.MarketplaceComponent, `{"plugins": [{"name": "p", "source": {"repo": "a/b"}, "lspServers": {"go": {"command": "gopls"}}}]}`,
			"hook:run", `the source of the plugin "p": "a/b"|the language server "go": "gopls"`},
		{"permissions", manifest.SettingsComponent, `{"permissions": {"allow": ["Bash(echo :))"], "additionalDirectories": ["/srv"], "defaultMode": "acceptEdits", "ask": ["Edit"]}}`,
			"shell:run:echo :)|filesystem:read:/srv|filesystem:write:${PROJECT_DIR}", `the permission mode "acceptEdits"|permissions.ask "Edit"`},
		{"other settings", manifest.SettingsComponent, `{"model": "m", "env": {"K": "secret"}, "enableAllProjectMcpServers": true, "apiKeyHelper": "./k", "statusLine": {"command": "./s"}}`,
			"hook:run", `the variable "K"|enableAllProjectMcpServers "true"|the setting "apiKeyHelper": "./k"|the setting "statusLine": "./s"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			m, err := readComponentText(t, c.typ, c.text)
			require.NoError(t, err)
			assert.Equal(t, c.typ, m.Type)
			assert.Empty(t, m.Warnings)
			assert.Equal(t, c.want, strings.Join(declared(m), "|"))
			var settings []string
			for _, setting := range m.Settings {
				settings = append(settings, setting.What)
			}
			assert.Equal(t, c.whatItSets, strings.Join(settings, "|"))
		})
	}
}

func TestAMalformedComponentHasAFindingWithItsPlace(t *testing.T) {
	for _, c := range []struct {
		name       string
		typ        manifest.ComponentType
		text, want string
	}{
		{"no map", manifest.HooksComponent, `[]`, "invalid-manifest@1:1"},
		{"an event that is no list", manifest.HooksComponent, `{"hooks": {"Stop": "x"}}`, "invalid-manifest@1:20"},
		{"a server that is no map", manifest.MCPComponent, `{"mcpServers": {"x": 1}}`, "invalid-manifest@1:22"},
		{"a server twice", manifest.MCPComponent, `{"x": {}, "x": {}}`, "invalid-manifest@1:11"},
		{"a path out of the plugin", manifest.PluginComponent, `{"hooks": "../h.json"}`, "invalid-manifest@1:11"},
		{"skills that no search finds", manifest.PluginComponent, `{"skills": "./node_modules/x"}`, "invalid-manifest@1:12"},
		{"tools that Claude Code does not find", manifest.AgentComponent, "---\ndescription: a --- b\ntools: Read\n---\n", "invalid-manifest@3:1"},
		{"a mode that only Claude Code finds", manifest.AgentComponent, "---\ntools: Read\nx: \"a: b\npermissionMode: auto\ny: --- \"\n---\n", "invalid-manifest@4:1"},
		{"a rule in Windows-1252", manifest.SettingsComponent, "{\"permissions\": {\"allow\": [\"Read(caf\xe9)\"]}}", "invalid-manifest@1:28 repaired@1:37"},
		{"a folder in Windows-1252", manifest.SettingsComponent, "{\"permissions\": {\"additionalDirectories\": [\"\xe9\"]}}", "invalid-manifest@1:44 repaired@1:45"},
		{"an address in Windows-1252", manifest.MCPComponent, "{\"x\": {\"url\": \"https://\xe9.test\"}}", "invalid-manifest@1:15 repaired@1:24"},
		{"a server's name in Windows-1252", manifest.AgentComponent, "---\nmcpServers: [\xe9]\n---\n", "invalid-manifest@2:14 repaired@2:14"},
		{"too many inline commands", manifest.PluginComponent, `{"commands": {"c": {"content": "` + strings.Repeat(" !`a`", 10_001) + `"}}}`, "limit-exceeded@1:32"},
		{"too many settings", manifest.SettingsComponent, `{"enabledMcpjsonServers": [` + strings.Repeat("1,", 10_000) + "1]}", "limit-exceeded@1:20028"},
		{"too long a path", manifest.PluginComponent, `{"hooks": "` + strings.Repeat("a", 1025) + `"}`, "limit-exceeded@1:11"},
		{"too deep", manifest.SettingsComponent, strings.Repeat("[", 65), "limit-exceeded@1:65"},
		{"too large", manifest.MCPComponent, strings.Repeat(" ", 1<<20+1), "limit-exceeded@1:1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := readComponentText(t, c.typ, c.text)
			invalid, ok := errors.AsType[*manifest.InvalidError](err)
			require.True(t, ok, "got %v", err)
			assert.Equal(t, c.typ, invalid.Type)
			assert.Equal(t, c.want, codes(invalid.Findings))
		})
	}
}

func TestACommandInAManifestKeepsWhatItDisallows(t *testing.T) {
	m, err := readComponentText(t, manifest.PluginComponent, `{"commands": {"c": {"content": "---\ndisallowed-tools: Bash\n---\n"}}}`)
	require.NoError(t, err)
	require.Len(t, m.Settings, 1)
	assert.True(t, m.Settings[0].Restricts)
}

func TestWhereComponentsAreFound(t *testing.T) {
	fsys := inMemory(t, map[string]string{
		"r/.claude-plugin/marketplace.json": `{"plugins": [{"name": "bare", "source": "./bare"}, {"name": "p", "source": "./p", "agents": "./more/a.md"}]}`,
		"r/.claude/commands/git/c.md":       "",
		"r/.claude/settings.json":           "{}",
		"r/bare/commands/c.md":              "",
		"r/docs/commands/not-one.md":        "",
		"r/p/.claude-plugin/plugin.json":    `{"commands": ["./moved"], "hooks": "./hooks/hooks.json"}`,
		"r/p/bin/tool":                      "",
		"r/p/hooks/hooks.json":              "{}",
		"r/p/more/a.md":                     "",
		"r/p/moved/c.md":                    "",
		"r/p/skills/s/SKILL.md":             skillMD(""),
	})
	for _, c := range []struct {
		name   string
		search manifest.Search
		path   string
		want   string
	}{
		{"all", manifest.Search{Components: true}, "r", "marketplace:r/.claude-plugin/marketplace.json command:r/.claude/commands/git/c.md " +
			"settings:r/.claude/settings.json command:r/bare/commands/c.md plugin:r/p/.claude-plugin/plugin.json bin:r/p/bin/tool " +
			"hooks:r/p/hooks/hooks.json agent:r/p/more/a.md command:r/p/moved/c.md"},
		{"skills alone", manifest.Search{Skills: true}, "r", ":r/p/skills/s/SKILL.md"},
		{"a folder inside a plugin", manifest.Search{Components: true}, "r/p/moved", "command:r/p/moved/c.md"},
		{"a folder inside a place", manifest.Search{Components: true}, "r/.claude/commands/git", "command:r/.claude/commands/git/c.md"},
		{"a file, which is then no skill", manifest.Search{Skills: true, Components: true}, "r/bare/commands/c.md", "command:r/bare/commands/c.md"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var found []string
			for m, err := range c.search.Find(fsys, c.path) {
				require.NoError(t, err)
				found = append(found, string(m.Type)+":"+filepath.ToSlash(m.Path))
			}
			assert.ElementsMatch(t, strings.Fields(c.want), found)
		})
	}
}

// The walk takes over the listings of the search for components, which wants other files of them.
func TestASkillAmongComponentsIsFound(t *testing.T) {
	for _, skill := range []string{"p/commands/SKILL.md", "p/commands/s/SKILL.md", "p/agents/skill.yaml", "p/hooks/SKILL.md", "p/.claude/SKILL.md"} {
		text := skillMD("")
		if strings.HasSuffix(skill, ".yaml") {
			text = "name: s"
		}
		fsys := inMemory(t, map[string]string{"p/.claude-plugin/plugin.json": "{}", skill: text})
		var found []string
		for m, err := range (manifest.Search{Skills: true, Components: true}).Find(fsys, "p") {
			require.NoError(t, err)
			found = append(found, string(m.Type)+":"+filepath.ToSlash(m.Path))
		}
		assert.ElementsMatch(t, []string{"plugin:p/.claude-plugin/plugin.json", ":" + skill}, found)
	}
}

func TestASkillDeclaresWhatItsOwnPluginRuns(t *testing.T) {
	files := map[string]string{"s/SKILL.md": skillMD(""), "s/.mcp.json": `{"x": {"command": "x"}}`}
	m, err := manifest.Read(inMemory(t, files), "s")
	require.NoError(t, err)
	assert.Empty(t, m.Capabilities, "the folder is no plugin")

	files["s/.claude-plugin/plugin.json"] = "{}"
	m, err = manifest.Read(inMemory(t, files), "s")
	require.NoError(t, err)
	assert.Equal(t, []string{"hook:run"}, declared(m))

	files["s/.mcp.json"] = "{"
	_, err = manifest.Read(inMemory(t, files), "s")
	assert.ErrorContains(t, err, "the skill's folder is a plugin")
}

func FuzzComponent(f *testing.F) {
	f.Add(`{"hooks": ` + stopHook + `, "plugins": [{"source": "./a", "commands": {"c": {"content": "x"}}}], "permissions": {"allow": ["Edit(a)"]}}`)
	f.Add("---\ntools: Read\nhooks: {Stop: [a]}\nx: \"a --- b\"\n---\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, typ := range []manifest.ComponentType{
			manifest.CommandComponent, manifest.AgentComponent, manifest.HooksComponent, manifest.MCPComponent, manifest.MonitorsComponent, manifest.PluginComponent, manifest.MarketplaceComponent, manifest.SettingsComponent,
		} {
			m, err := readComponentText(t, typ, text)
			_, isInvalid := errors.AsType[*manifest.InvalidError](err)
			require.NotEqual(t, m != nil, isInvalid, "%s: %v", typ, err)
		}
	})
}
