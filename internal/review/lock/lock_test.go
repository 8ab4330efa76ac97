package lock

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"github.com/spf13/afero"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/read/lockfile"
	"github.com/skillhold/skillhold/internal/review/survey"
	"github.com/skillhold/skillhold/manifest"
)

func newSkill(t testing.TB, capabilities string) *manifest.Manifest {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "skill.yaml"), []byte("name: s\ncapabilities: ["+capabilities+"]\n"), 0o600))
	m, err := manifest.Read(afero.NewOsFs(), dir)
	require.NoError(t, err)
	return m
}

func newHost(t testing.TB) *enforce.Host {
	host, err := enforce.NewHost(enforce.Config{Described: true, Shipped: true})
	require.NoError(t, err)
	return host
}

func prepare(t testing.TB, file string, m *manifest.Manifest, grants ...string) []*Approval {
	lock, err := Read(file)
	require.NoError(t, err)
	reviewer := Reviewer{Loader: &survey.Loader{Host: newHost(t), Grants: grants}, File: file, Lock: lock}
	approval, err := reviewer.Prepare(t.Context(), m, nil)
	require.NoError(t, err)
	return []*Approval{approval}
}

func refusalCode(t *testing.T, err error) string {
	var refused *enforce.ForbiddenError
	require.ErrorAs(t, err, &refused)
	return refused.Code
}

func TestApprovalsAtOnceLoseNothing(t *testing.T) {
	const writers = 8
	file, shared := filepath.Join(t.TempDir(), "lock"), newSkill(t, "")
	var approvals [][]*Approval
	for i := range writers {
		grant := fmt.Sprint("env:read:V", i)
		approvals = append(approvals, prepare(t, file, newSkill(t, grant)), prepare(t, file, shared, grant))
	}
	var writing sync.WaitGroup
	for _, approval := range approvals {
		writing.Go(func() { assert.NoError(t, Record(file, approval)) })
	}
	writing.Wait()

	lock, err := lockfile.Read(file)
	require.NoError(t, err)
	assert.Len(t, lock.Skills, writers+1)
	grant, err := newHost(t).Load(t.Context(), shared, enforce.WithLock(file))
	require.NoError(t, err)
	assert.Len(t, grant.Capabilities(), writers)
}

func TestWhatChangesWhileItIsShownIsNotApproved(t *testing.T) {
	file, m := filepath.Join(t.TempDir(), "lock"), newSkill(t, "")
	approval := prepare(t, file, m)
	require.NoError(t, os.WriteFile(filepath.Join(m.Dir, "late.py"), nil, 0o600))
	assert.ErrorContains(t, Record(file, approval), `"late.py" is new`)
	assert.NoFileExists(t, file)
}

func TestARunningHostFollowsTheLockAndTheFiles(t *testing.T) {
	file, m, host := filepath.Join(t.TempDir(), "lock"), newSkill(t, ""), newHost(t)
	require.NoError(t, Record(file, nil))
	_, err := host.Load(t.Context(), m, enforce.WithLock(file))
	assert.Equal(t, "not-approved", refusalCode(t, err))

	require.NoError(t, Record(file, prepare(t, file, m)))
	grant, err := host.Load(t.Context(), m, enforce.WithLock(file))
	require.NoError(t, err)
	require.NoError(t, grant.Unchanged())

	// A manifest that was read from other bytes, which were then put back.
	swapped := *m
	swapped.Capabilities = []manifest.Declaration{{Kind: "env:read", Selector: "TOKEN"}}
	_, err = host.Load(t.Context(), &swapped, enforce.WithLock(file))
	assert.Equal(t, "changed", refusalCode(t, err))

	require.NoError(t, os.WriteFile(filepath.Join(m.Dir, "late.py"), nil, 0o600))
	assert.Equal(t, "changed", refusalCode(t, grant.Unchanged()))
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
}

func TestACopyLoadsByTheApprovalOfItsOwnBytes(t *testing.T) {
	file := filepath.Join(t.TempDir(), "lock")
	withScript := func(script string) *manifest.Manifest {
		m := newSkill(t, "")
		writeFiles(t, m.Dir, map[string]string{"job.sh": script})
		return m
	}
	for _, name := range []string{"A", "B"} {
		require.NoError(t, Record(file, prepare(t, file, withScript(name), "env:read:"+name)))
	}
	for _, name := range []string{"A", "B"} {
		grant, err := newHost(t).Load(t.Context(), withScript(name), enforce.WithLock(file))
		require.NoError(t, err)
		assert.Len(t, grant.Capabilities(), 1)
		assert.NoError(t, grant.Check("env:read", name))
	}
	_, err := newHost(t).Load(t.Context(), withScript("C"), enforce.WithLock(file))
	assert.Equal(t, "changed", refusalCode(t, err))
}

func TestAGrantOnThePluginFollowsThePluginsBytes(t *testing.T) {
	const marker = ".claude-plugin/plugin.json"
	for _, c := range []struct {
		name, skill   string
		becomesPlugin bool
	}{
		{name: "spelt with an escape", skill: `capabilities: ["filesystem:read:${CLAUDE_PLUGIN\x5fROOT}/lib"]` + "\n---\n"},
		{name: "drafted from a relative path", skill: "capabilities: []\n---\n```sh\npython3 ../../lib/tool.py\n```\n"},
		{name: "approved outside a plugin", skill: `capabilities: ["filesystem:read:${CLAUDE_PLUGIN_ROOT}/lib"]` + "\n---\n", becomesPlugin: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			file, plugin := filepath.Join(t.TempDir(), "lock"), t.TempDir()
			writeFiles(t, plugin, map[string]string{"lib/tool.py": "", "skills/s/SKILL.md": "---\nname: s\ndescription: d\n" + c.skill})
			if !c.becomesPlugin {
				writeFiles(t, plugin, map[string]string{marker: "{}"})
			}
			m, err := manifest.Read(afero.NewOsFs(), filepath.Join(plugin, "skills", "s"))
			require.NoError(t, err)
			reviewer := Reviewer{Loader: &survey.Loader{Host: newHost(t)}, File: file, Lock: new(lockfile.Lock), Drafted: true}
			approval, err := reviewer.Prepare(t.Context(), m, nil)
			require.NoError(t, err)
			require.NoError(t, Record(file, []*Approval{approval}))
			if !c.becomesPlugin {
				assert.Equal(t, approval.Entry, prepare(t, file, m)[0].Entry, "to approve again loses nothing")
				_, err = newHost(t).Load(t.Context(), m, enforce.WithLock(file))
				require.NoError(t, err)
			}

			writeFiles(t, plugin, map[string]string{marker: "{}", "lib/tool.py": "other"})
			_, err = newHost(t).Load(t.Context(), m, enforce.WithLock(file))
			assert.Equal(t, "changed", refusalCode(t, err), approval.Entry.Grants)
		})
	}
}

func TestThePluginIsRecordedWhereverAFileNamesIt(t *testing.T) {
	const word = "CLAUDE_PLUGIN_ROOT"
	for _, c := range []struct {
		name, script, plugin string
	}{
		{"nowhere", strings.Repeat("#", searchedAtOnce) + word[1:], ""},
		{"across two reads", strings.Repeat("#", searchedAtOnce-1) + word, "../.."},
		{"far into a file", strings.Repeat("#", 17<<20) + word, "../.."},
	} {
		t.Run(c.name, func(t *testing.T) {
			plugin := t.TempDir()
			writeFiles(t, plugin, map[string]string{".claude-plugin/plugin.json": "{}", "skills/s/skill.yaml": "name: s", "skills/s/job.txt": c.script})
			m, err := manifest.Read(afero.NewOsFs(), filepath.Join(plugin, "skills", "s"))
			require.NoError(t, err)
			assert.Equal(t, c.plugin, prepare(t, filepath.Join(t.TempDir(), "lock"), m)[0].Entry.Plugin)
		})
	}
}

func TestTheSchemaAcceptsWhatIsWritten(t *testing.T) {
	file := filepath.Join(t.TempDir(), "lock")
	require.NoError(t, Record(file, prepare(t, file, newSkill(t, "env:read:TZ"), "env:read:LANG")))
	data, err := os.ReadFile(file)
	require.NoError(t, err)
	var written map[string]any
	require.NoError(t, json.Unmarshal(data, &written))
	schema := jsonschema.MustCompileString("urn:skillhold:lock:1", lockfile.Schema)
	assert.NoError(t, schema.Validate(written))
	delete(written, "skills")
	assert.Error(t, schema.Validate(written))
}
