//go:build unix

package cli

import (
	"os"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The stored manifests must go on giving every field of the stored report. That
// report is never regenerated: a later release may only add to it.
func TestStoredManifestsGiveTheStoredReport(t *testing.T) {
	t.Chdir("../../../testdata/compat")
	stored, err := os.ReadFile("report-v1.json")
	require.NoError(t, err)
	status, stdout, _ := runMain("check", "--format", "json", "--host", "skillhold", "--grant", "llm:invoke", "manifests")
	assert.Equal(t, exitRefused, status)
	assertKeeps(t, "report", stored, jsontext.Value(stdout))
}

func TestTheStoredLockStillApprovesItsSkill(t *testing.T) {
	t.Chdir("../../../testdata/compat/lock-v1")
	status, stdout, stderr := runMain("can", "--lock", "skillhold.lock", "skills/notes", "network:connect:api.test:443")
	assert.Equal(t, exitOK, status, stdout+stderr)
}

func assertKeeps(t *testing.T, where string, stored, current jsontext.Value) {
	require.Equal(t, stored.Kind(), current.Kind(), where)
	switch stored.Kind() {
	case '{':
		var before, now map[string]jsontext.Value
		require.NoError(t, json.Unmarshal(stored, &before))
		require.NoError(t, json.Unmarshal(current, &now))
		for name := range before {
			if name == "message" || name == "hint" { // wording may change
				assert.Equal(t, before[name].Kind(), now[name].Kind(), where+"."+name)
			} else {
				assertKeeps(t, where+"."+name, before[name], now[name])
			}
		}
	case '[':
		var before, now []jsontext.Value
		require.NoError(t, json.Unmarshal(stored, &before))
		require.NoError(t, json.Unmarshal(current, &now))
		require.Len(t, now, len(before), where)
		for i := range before {
			assertKeeps(t, where+"[]", before[i], now[i])
		}
	default:
		assert.JSONEq(t, string(stored), string(current), where)
	}
}
