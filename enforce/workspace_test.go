package enforce_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/manifest"
)

func silentSkill() *manifest.Manifest { return &manifest.Manifest{Name: "s", Folder: "s"} }

func assertAllows(t *testing.T, grant *enforce.Grant, yes, no []string) {
	t.Helper()
	for _, capability := range yes {
		assert.True(t, allows(grant, capability), capability)
	}
	for _, capability := range no {
		assert.False(t, allows(grant, capability), capability)
	}
}

func TestWhoGetsUndeclared(t *testing.T) {
	for _, c := range []struct {
		name, profile string
		skill         *manifest.Manifest
		asks          []string
		gets          bool
	}{
		{name: "a silent skill", skill: silentSkill(), gets: true},
		{name: "one to which the caller adds", skill: silentSkill(), asks: []string{"llm:invoke"}, gets: true},
		{name: "an empty declaration", skill: skill(t, "s")},
		{name: "one that the operator declares for", profile: "skills: {s: {capabilities: [llm:invoke]}}", skill: silentSkill()},
		{name: "where declarations are required", profile: "require_declared: true", skill: silentSkill(), asks: []string{"llm:invoke"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			grant, err := hostWith(t, "undeclared: [mail:read]\n"+c.profile).Load(t.Context(), c.skill, enforce.WithCapabilities(c.asks...))
			require.NoError(t, err)
			assert.Equal(t, c.gets, allows(grant, "mail:read"))
		})
	}
	_, err := hostWith(t, "undeclared: [mail:read]\nforbid: [mail:read]").Load(t.Context(), silentSkill())
	assert.ErrorAs(t, err, new(*enforce.ForbiddenError), "policy still applies")
}

func TestWorkspace(t *testing.T) {
	const read, write = "filesystem:read:/project/", "filesystem:write:/project/"
	for _, c := range []struct {
		name, profile string
		skill         *manifest.Manifest
		yes, no       []string
	}{
		{name: "undeclared", skill: silentSkill(),
			yes: []string{"shell:run:make $(nproc)", "tool:call:Edit", write + "Makefile", write + ".git/index", write + ".gitignore",
				write + "a/.env.example", read + ".env.prod.sample", read + ".git/config", read + ".claude/settings.json"},
			no: []string{"network:connect:example.com", "env:read:HOME", "filesystem:read:/home/skill/a", "tool:call:WebFetch",
				read + ".env", read + "a/b/.env.local", write + ".env", write + ".git/config", write + "sub/.git/hooks/pre-commit",
				write + "sub/.git", write + ".git/commondir", write + ".git/modules/a/b/config", write + ".claude/settings.json",
				write + ".agents/skills/x/SKILL.md", write + ".codex/config.toml", write + ".mcp.json", write + "skillhold.yaml", write + "skillhold.lock"}},
		{name: "nothing", skill: skill(t, "s"), no: []string{read + "a", "shell:run:ls", "tool:call:Read"}},
		{name: "a tool that reads", skill: skill(t, "s", "tool:call:Grep"), yes: []string{read + "a"}, no: []string{write + "a", read + ".env", "shell:run:ls"}},
		{name: "a tool that writes", skill: skill(t, "s", "tool:call:Edit"), yes: []string{write + "a"}, no: []string{"filesystem:read:/etc"}},
		{name: "a command", skill: skill(t, "s", "shell:run:git *"), yes: []string{write + "a", "shell:run:git log"}, no: []string{"shell:run:ls"}},
		{name: "a program in a read-only folder", skill: skill(t, "s", "tool:call:Edit", "exec:run:/project/.claude/skills/s/run", "?exec:run:/project/run"),
			yes: []string{"exec:run:/project/.claude/skills/s/run"}, no: []string{"exec:run:/project/run"}},
		{name: "a hidden file by name", skill: skill(t, "s", read+".env"), no: []string{read + ".env"}},
		{name: "with a list of tools", profile: "tools: [Read]", skill: silentSkill(), yes: []string{"tool:call:Read"}, no: []string{"tool:call:Edit"}},
		{name: "with a forbidden path", profile: "forbid: [filesystem:read:~/.ssh]", skill: silentSkill(), yes: []string{write + "a"}},
		{name: "with more", profile: "undeclared: [mail:read]\nread_only: ['!${PROJECT_DIR}/.mcp.json']\nhide: ['${PROJECT_DIR}/.env.example']", skill: silentSkill(),
			yes: []string{"mail:read", write + ".mcp.json"}, no: []string{write + "a/.mcp.json", read + ".env.example"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			host, err := tryHost("version: 1\nextends: workspace\n" + c.profile)
			require.NoError(t, err)
			grant, err := host.Load(t.Context(), c.skill)
			require.NoError(t, err)
			assertAllows(t, grant, c.yes, c.no)
		})
	}
}

func TestWorkspaceSparesTheHomeFolder(t *testing.T) {
	host, err := tryHost("version: 1\nextends: workspace")
	require.NoError(t, err)
	for _, project := range []string{"/home/skill", "/home/skill/", "/home", "/"} {
		_, err := host.Load(t.Context(), silentSkill(), enforce.WithVariable("PROJECT_DIR", project))
		assert.ErrorContains(t, err, "is the home folder or lies above it", project)
	}
	_, err = host.Load(t.Context(), silentSkill(), enforce.WithVariable("PROJECT_DIR", "/home/skill/project"))
	assert.NoError(t, err)
}

func TestVariablesThatEachLoadBinds(t *testing.T) {
	host := hostWith(t, `
base: [tool:call:load_skill, "filesystem:read:${WORK}/docs", filesystem:read:./notes]
undeclared: ["filesystem:write:${WORK}/out"]
forbid: ["filesystem:read:${WORK}/keys", "exec:run:${WORK}/bin/deploy"]
hide: ["${WORK}/**/.env"]
read_only: ["${WORK}/out/${KEPT}"]`)
	load := func(work string, m *manifest.Manifest) (*enforce.Grant, error) {
		return host.Load(t.Context(), m, enforce.WithVariable("WORK", work), enforce.WithVariable("KEPT", "k*"), enforce.WithVariable("SKILL_DIR", t.TempDir()))
	}
	a, err := load("/a*", silentSkill())
	require.NoError(t, err)
	b, err := load("/ab", silentSkill())
	require.NoError(t, err)
	both, err := host.Combine(a, b)
	require.NoError(t, err)
	assertAllows(t, both,
		[]string{"filesystem:read:/a*/docs/x", "filesystem:write:/ab/out/kept"},
		[]string{"filesystem:read:/a*/docs/.env", "filesystem:read:/ab/out/.env", "filesystem:write:/ab/out/k*"})

	_, err = load("/a", skill(t, "s", "filesystem:read:/a"))
	assert.ErrorContains(t, err, "forbid entry filesystem:read:/a/keys")
	_, err = host.Load(t.Context(), skill(t, "s"))
	assert.ErrorContains(t, err, "does not bind WORK", "no entry is skipped for a skill")

	assert.True(t, host.Forbids("exec:run", "/a/bin/deploy"), "what a point gives unasked is held to it too")

	none, err := host.Combine()
	require.NoError(t, err)
	assert.Len(t, none.Capabilities(), 1)
	assert.True(t, allows(none, "tool:call:load_skill"))
}

func TestLimitsAreRead(t *testing.T) {
	grant, err := hostWith(t, "limits: {memory: 1.5GiB, processes: 64, cpu: 2m, file_size: 10 MB, tmp: 4096}").Combine()
	require.NoError(t, err)
	assert.Equal(t, enforce.Limits{Memory: 3 << 29, Processes: 64, CPU: 2 * time.Minute, FileSize: 10e6, Tmp: 4096}, grant.Skills()[0].Limits)
}

func TestEntriesThatCanMatchNothingAreErrors(t *testing.T) {
	for _, c := range []struct{ entry, want string }{
		{`skills: {"*": {capabilities: [mail:read]}}`, "host.yaml:3:10: skills entry \"*\": it is not one exact name"},
		{"env: [AWS_*]", "list each variable"},
		{"tools: [mcp__notes__*]", "list each tool"},
		{"hide: [.env]", "host.yaml:3:8: hide entry \".env\": it is relative, so it can match nothing: write ${PROJECT_DIR}/**/.env"},
		{"hide: ['**/*.pem']", "write ${PROJECT_DIR}/**/*.pem"},
		{"hide: ['filesystem:read:/a']", "relative"},
		{"hide: ['/a/*.{pem,key}']", "an entry for each choice"},
		{"hide: ['/a/[ab]']", "an entry for each choice"},
		{"hide: ['/a/x${HOME}']", "not the whole path component"},
		{"hide: ['~root/a']", "own home"},
		{"read_only: [/a/../b]", "with .. in it"},
		{"read_only: ['/a/**', '!/a/b']", "covers whole"},
		{"tool_map: {'shell:run': {as: [sh]}}", "give it only needs"},
		{"forbid: ['exec:run:${TOOL}']", "bind TOOL"},
		{"undeclared: []", "lists add up"},
		{"limits: {memory: 256M}", "host.yaml:3:18: limits.memory"},
		{"limits: {tmp: 0}", "above zero"},
		{"limits: {processes: -1}", "above zero"},
		{"limits: {cpu: 50%}", "whole seconds"},
		{"limits: {file_size: 9999999999TiB}", "not a size"},
		{"limits: {memory: }", "memory"},
		{"limits: {disk: 1GB}", "disk"},
	} {
		t.Run(c.entry, func(t *testing.T) {
			_, err := tryHost("version: 1\nextends: workspace\n" + c.entry)
			assert.ErrorContains(t, err, c.want)
		})
	}
	_, err := tryHost("version: 1\nhide: ['!/a']")
	assert.ErrorContains(t, err, "there is none")
}
