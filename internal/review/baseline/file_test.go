package baseline

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/review/survey"
)

// The stored baseline is never regenerated: every release must read it, and find
// the same keys and digests in the stored skills.
func TestTheStoredBaselineStillHolds(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("../../../testdata/compat/baseline-v1")))
	require.NoError(t, os.Mkdir(filepath.Join(dir, ".git"), 0o755))
	cfg, err := enforce.Builtin("skillhold")
	require.NoError(t, err)
	host, err := enforce.NewHost(cfg)
	require.NoError(t, err)

	known, err := Read(filepath.Join(dir, "baseline.json"), []string{dir})
	require.NoError(t, err)
	r, err := (&survey.Loader{Host: host}).Check(t.Context(), survey.Search{Paths: []string{dir}, FindingsOnly: true, Sift: known.Sift})
	require.NoError(t, err)
	assert.Empty(t, r.Skills)
	assert.Empty(t, r.Problems)
	assert.Empty(t, known.Outcome().Stale)
	assert.Equal(t, 4, known.Outcome().Hidden)
}

func TestDamageIsAnError(t *testing.T) {
	const finding = `{"skill": "a", "code": "c"}`
	for data, want := range map[string]string{
		``:                                       "is damaged",
		`null`:                                   "is damaged",
		`[]`:                                     "is damaged",
		`{"version": 1}`:                         "is damaged",
		`{"findings": []}`:                       "is damaged",
		`{"version": 1, "findings": []} {}`:      "is damaged",
		`{"version": 1, "findings": [], "x": 1}`: "is damaged",
		`{"version": 1, "findings": [null]}`:     "finding 1 needs",
		`{"version": 2, "findings": {"x": 1}}`:   "has version 2",
		`{"version": 1, "findings": [{"skill": "a", "code": "c", "count": -1}]}`: "finding 1 needs",
		`{"version": 1, "findings": [` + finding + `,` + finding + `]}`:          "finding 2 repeats",
	} {
		_, err := parse([]byte(data))
		assert.ErrorContains(t, err, want, data)
	}
	_, err := parse([]byte("\ufeff" + `{"version": 1, "findings": [` + finding + "]}\r\n"))
	assert.NoError(t, err)
}

func TestABaselineOverTheLimitIsRefused(t *testing.T) {
	name := filepath.Join(t.TempDir(), "baseline.json")
	require.NoError(t, writeFile(name, nil))
	require.NoError(t, os.Truncate(name, maxBytes+1))
	_, err := Read(name, nil)
	assert.ErrorContains(t, err, "over 64 MiB")
}

func TestWritingReplacesTheFileWhole(t *testing.T) {
	dir := t.TempDir()
	name, before := filepath.Join(dir, "baseline.json"), filepath.Join(dir, "before")
	require.NoError(t, os.WriteFile(name, []byte("old"), 0o600))
	require.NoError(t, os.Link(name, before))
	require.NoError(t, writeFile(name, nil))

	old, err := os.ReadFile(before)
	require.NoError(t, err)
	assert.Equal(t, "old", string(old), "a reader of the old file never sees a part of the new")
	_, err = readFile(name)
	assert.NoError(t, err)
	assert.ErrorContains(t, writeFile(dir, nil), "not a regular file")
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, left, 2)
}

// What is read is written so that it reads the same.
func FuzzParse(f *testing.F) {
	stored, err := os.ReadFile("../../../testdata/compat/baseline-v1/baseline.json")
	require.NoError(f, err)
	f.Add(stored)
	f.Add([]byte(`{"version":1,"findings":[{"skill":"##[\u202e","code":"c","count":0}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, err := parse(data)
		if err != nil {
			return
		}
		var written bytes.Buffer
		require.NoError(t, encode(&written, entries))
		again, err := parse(written.Bytes())
		require.NoError(t, err)
		require.Equal(t, entries, again)
	})
}
