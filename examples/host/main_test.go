package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
)

// transcript plays the script, and checks what needs no sandbox.
func transcript(t *testing.T) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, run(t.Context(), nil, &out))
	for _, pattern := range []string{
		`(?s)do not load.*auto-format.*capability "hook:run" has no enforcement point`,
		`> read_file .*errors.log.*\n.*\n  error: .* is not granted`,
		`> grep .*\n  errors.log:\d:refused`,
		`> write_file .*\n  Wrote 25 bytes`,
		`> read_file .*private.txt.*\n.*\n  error: .* is not granted`,
	} {
		assert.Regexp(t, pattern, out.String())
	}
	assert.NotContains(t, out.String(), "door code")
	return out.String()
}

func TestTheScript(t *testing.T) {
	got := transcript(t)
	sandboxtest.Require(t, sandbox.Namespaces)
	assert.Regexp(t, `asked for \["shell:run:uniq -c /tmp/sorted"\].*\n +1 refused\n +2 timeout\n`, got)
	assert.Regexp(t, `- .*private.txt: missing filesystem:read:`, got)
}

func TestABadScriptIsNamedByItsLine(t *testing.T) {
	script := filepath.Join(t.TempDir(), "script")
	require.NoError(t, os.WriteFile(script, []byte("\n{\"tol\": \"bash\"}\n"), 0o644))
	assert.ErrorContains(t, run(t.Context(), []string{script}, io.Discard), "script:2:")
}
