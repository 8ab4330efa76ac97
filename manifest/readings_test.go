package manifest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFileThatClaudeCodeReadsAsMoreIsInvalid(t *testing.T) {
	for _, c := range []struct{ name, fields, want, says string }{
		{"a fence after a name", "allowed-tools: Bash---x", "invalid-manifest@4:1", `as ["Bash"], and skillhold as ["Bash---x"]`},
		{"an inner parenthesis", `allowed-tools: Bash(echo "()" Write "()")`, "invalid-manifest@4:1", `grant "Write"`},
		{"a space before the argument", `allowed-tools: ["Bash (git *)"]`, "invalid-manifest@4:1", `grant "Bash"`},
		{"a byte-order mark", `allowed-tools: "Read \ufeffBash"`, "invalid-manifest@4:1", `grant "Bash"`},
		{"a comment that a repair quotes", "allowed-tools: Read # Bash\nlicense: a: b", "invalid-manifest@4:1", `grant "Bash"`},
		{"a key in braces", "x: {\nallowed-tools: Bash\n }", "invalid-manifest@5:1", `grant "Bash"`},
		{"hooks in a quoted value", "x: \"a: b\nhooks:\n  Stop: []\ny: --- \"", "invalid-manifest@5:1", "no such key"},
		{"a hidden key that we cannot parse", "x: \"a: b\nallowed-tools:\n- !x Bash\ny: --- \"", "invalid-manifest@5:1", "part of a value"},
	} {
		t.Run(c.name, func(t *testing.T) { refused(t, "s/SKILL.md", skillMD(c.fields), c.want, c.says) })
	}
}

func TestARuleKeepsThePatternThatTheAgentMatches(t *testing.T) {
	for _, c := range []struct{ rule, want, pattern, warnings string }{
		{"Edit(/Makefile)", "filesystem:write:${PROJECT_DIR}/Makefile", "${PROJECT_DIR}/Makefile", ""},
		{"Edit(./Makefile)", "filesystem:write:${PROJECT_DIR}/Makefile", "${PROJECT_DIR}/**/Makefile", "portability@4:16"},
		{"Edit(Makefile)", "filesystem:write:${PROJECT_DIR}/**/Makefile", "${PROJECT_DIR}/**/Makefile", "portability@4:16"},
		{"Edit(out/**)", "filesystem:write:${PROJECT_DIR}/out/**", "${PROJECT_DIR}/out/**", ""},
		{"Read(/docs) Read(docs)", "filesystem:read:${PROJECT_DIR}/docs", "${PROJECT_DIR}/**/docs", ""},
		{"Read(*.md)", "filesystem:read:${PROJECT_DIR}/**/*.md", "${PROJECT_DIR}/**/*.md", ""},
		{"Read(/${CLAUDE_SKILL_DIR}/a)", "filesystem:read:${SKILL_DIR}/a", "${SKILL_DIR}/a", ""},
		{"Write(*)", "tool:call:Write", "", ""},
		{"Bash(sh -c '*')", "shell:run:sh -c '*'", "sh -c '*'", ""},
		{"Read # not Bash", "tool:call:Read", "", ""},
	} {
		t.Run(c.rule, func(t *testing.T) {
			m := mustParse(t, "s/SKILL.md", skillMD("allowed-tools: "+c.rule))
			assert.Equal(t, []string{c.want}, declared(m))
			assert.Equal(t, c.pattern, m.Capabilities[0].Pattern)
			assert.Equal(t, c.warnings, codes(m.Warnings))
		})
	}
}
