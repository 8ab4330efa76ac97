package manifest_test

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"github.com/spf13/afero"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/manifest"
)

func TestTwoFilesAddUp(t *testing.T) {
	fsys := layout{
		"s/SKILL.md":   skillMD("metadata: {capabilities: [{capability: mail:read, optional: true}]}\nallowed-tools: Read"),
		"s/skill.yaml": "name: other\nentrypoint: a.py\ncapabilities: [llm:invoke, mail:read]",
	}.inMemory()
	for _, path := range []string{"s", "s/SKILL.md", "s/skill.yaml"} {
		m, err := manifest.ReadFS(fsys, path)
		require.NoError(t, err)
		assert.Equal(t, []string{"s", "s/SKILL.md", "a.py", ""}, []string{m.Name, m.Path, m.Entrypoint, m.Dir})
		assert.Equal(t, []string{"mail:read", "tool:call:Read", "llm:invoke"}, declared(m))
		assert.Equal(t, "s/skill.yaml:3:16", m.Capabilities[2].Position.String())
	}
}

func TestReadErrors(t *testing.T) {
	fsys := layout{
		"bad/SKILL.md": skillMD("tools: x"), "bad/skill.json": "{",
		"split/SKILL.md": skillMD("metadata: {entrypoint: a.py}"), "split/skill.yaml": "name: s\nentrypoint: b.py",
		"above/s/skill.json": native,
	}.inMemory()

	_, err := manifest.ReadFS(fsys, "bad")
	refusal := invalid(t, err)
	assert.Equal(t, "bad/SKILL.md s", refusal.Path+" "+refusal.Name)
	assert.Equal(t, "portability@2:7 unread-declaration@4:1 invalid-manifest@1:2", codes(refusal.Findings))

	_, err = manifest.ReadFS(fsys, "split")
	assert.ErrorContains(t, err, `split/skill.yaml:2:13: entrypoint "b.py" differs`)

	_, err = manifest.ReadFS(fsys, "above")
	assert.ErrorIs(t, err, manifest.ErrNoSkill)

	_, err = manifest.ReadFS(fsys, "gone")
	assert.ErrorAs(t, err, new(*fs.PathError))
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestDirAndFolder(t *testing.T) {
	root := layout{"r/s/SKILL.md": skillMD("")}.onDisk(t)
	dir, disk := filepath.Join(root, "r", "s"), afero.NewOsFs()
	check := func(wantDir, wantPath string) func(*manifest.Manifest, error) {
		return func(m *manifest.Manifest, err error) {
			t.Helper()
			require.NoError(t, err)
			assert.Equal(t, []string{wantDir, "s", wantPath}, []string{m.Dir, m.Folder, filepath.ToSlash(m.Path)})
		}
	}
	check(dir, "./r/s/SKILL.md")(manifest.Read(disk, "./r/s/"))
	check(dir, "r/s/SKILL.md")(manifest.Read(afero.NewReadOnlyFs(disk), "r/s"))
	check(dir, "/s/SKILL.md")(manifest.Read(afero.NewBasePathFs(disk, filepath.Dir(dir)), "/s"))
	check(dir, "SKILL.md")(manifest.ReadFS(os.DirFS(dir), "."))

	// The same path in memory is not the folder on disk.
	memory := afero.NewMemMapFs()
	require.NoError(t, afero.WriteFile(memory, "r/s/SKILL.md", []byte(skillMD("")), 0o600))
	check("", "r/s/SKILL.md")(manifest.Read(memory, "r/s"))
	check("", "s/SKILL.md")(manifest.Read(afero.NewBasePathFs(memory, "r"), "s"))

	for _, start := range []string{".", root} {
		for m, err := range manifest.Find(disk, start) {
			check(dir, filepath.ToSlash(filepath.Join(start, "r/s/SKILL.md")))(m, err)
		}
	}
	t.Chdir(dir)
	check(dir, "SKILL.md")(manifest.Read(disk, "SKILL.md"))
}

// streamFS serves the content of its one file from a reader.
type streamFS struct {
	fstest.MapFS
	content io.Reader
}

type stream struct {
	fs.File
	content io.Reader
}

func (s stream) Read(p []byte) (int, error) { return s.content.Read(p) }

func (s streamFS) Open(name string) (fs.File, error) {
	file, err := s.MapFS.Open(name)
	if s.MapFS[name] != nil {
		file = stream{file, s.content}
	}
	return file, err
}

func readStream(name string, content io.Reader) (*manifest.Manifest, error) {
	return manifest.ReadFS(streamFS{fstest.MapFS{name: {}}, content}, name)
}

// endless repeats a byte, and counts how many were read.
type endless struct {
	filler byte
	read   int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.filler
	}
	e.read += len(p)
	return len(p), nil
}

func TestOnlyTheStartOfAFileIsRead(t *testing.T) {
	for _, c := range []struct {
		name, start string
		filler      byte
		most        int
		overLimit   bool
	}{
		{"s/SKILL.md", skillMD("allowed-tools: Read"), 'x', 8 << 10, false},
		{"s/SKILL.md", "# No frontmatter", 'x', 8 << 10, false},
		{"s/SKILL.md", "---\na: ", 'x', 2 << 20, true},
		{"s/SKILL.md", "", '\n', 2 << 20, true},
		{"s/skill.json", native, ' ', 2 << 20, true},
	} {
		rest := &endless{filler: c.filler}
		_, err := readStream(c.name, io.MultiReader(strings.NewReader(c.start), rest))
		assert.Less(t, rest.read, c.most, c.start)
		if c.overLimit {
			assert.Equal(t, "limit-exceeded@1:1", codes(invalid(t, err).Findings), c.start)
		} else {
			assert.NoError(t, err, c.start)
		}
	}
}

func TestAFenceIsNotJudgedByItsFirstBytes(t *testing.T) {
	for padding := 2020; padding < 2050; padding++ {
		text := "---\na: " + strings.Repeat("x", padding) + "\n---x: 1\nallowed-tools: Read\n---\n"
		m, err := readStream("s/SKILL.md", strings.NewReader(text))
		require.NoError(t, err)
		assert.Equal(t, []string{"tool:call:Read"}, declared(m), padding)
	}
}

func TestAFailedReadIsNotAShortFile(t *testing.T) {
	_, err := readStream("s/skill.yaml", io.MultiReader(strings.NewReader("name: s\n"), iotest.ErrReader(io.ErrClosedPipe)))
	assert.ErrorAs(t, err, new(*fs.PathError))
	assert.ErrorIs(t, err, io.ErrClosedPipe)
}
