package diff

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDroppingADeclarationGainsWhatUndeclaredSkillsGet(t *testing.T) {
	const profile = "undeclared: ['filesystem:write:${PROJECT_DIR}']"
	narrow := files{"s/SKILL.md": "---\nname: s\ndescription: d\nallowed-tools: Read(/docs)\n---\n"}
	silent := files{"s/SKILL.md": "---\nname: s\ndescription: d\n---\n"}

	found := compare(t, profile, narrow, silent)
	require.Len(t, found.Skills, 1)
	assert.True(t, found.Skills[0].Widened)

	found = compare(t, profile, silent, narrow)
	require.Len(t, found.Skills, 1)
	assert.False(t, found.Skills[0].Widened)
}
