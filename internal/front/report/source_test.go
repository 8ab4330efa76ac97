package report

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A finding's cost is that of the text it is handed, so this keeps a report linear.
func TestAFindingSeesOnlyAWindowOfALongLine(t *testing.T) {
	file := filepath.Join(t.TempDir(), "skill.json")
	side := strings.Repeat("é", 100_000)
	require.NoError(t, os.WriteFile(file, []byte("first\n"+side+"X"+side), 0o600))
	var s source
	before, after, ok := s.around(file, 2, 100_001)
	require.True(t, ok)
	assert.Equal(t, strings.Repeat("é", window), before)
	assert.Equal(t, "X"+strings.Repeat("é", window-1), after)
}

// The expected values are those that GitHub's uploader computes.
func TestLineHashesAreGitHubs(t *testing.T) {
	assert.Equal(t, []string{"c129715d7a2bc9a3:1"}, hashLines(""))
	want := []string{"271789c17abda88f:1", "54703d4cd895b18:1", "180aee12dab6264:1", "a23a3dc5e078b07b:1"}
	assert.Equal(t, want, hashLines("a\nb\nc\nd"))
	assert.Equal(t, want, hashLines("a \r\n\tb\rc\nd"))
	repeated := hashLines(strings.Repeat("a\n", 100))
	assert.Equal(t, strings.TrimSuffix(repeated[0], "1")+"2", repeated[1])
}
