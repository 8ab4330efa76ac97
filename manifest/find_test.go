package manifest_test

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/spf13/afero"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/manifest"
)

const native = `{"name": "s", "capabilities": ["mail:read"]}`

// layout maps paths to their content, or to "-> TARGET" for a link.
type layout map[string]string

func (l layout) inMemory() fstest.MapFS {
	fsys := fstest.MapFS{}
	for path, text := range l {
		fsys[path] = &fstest.MapFile{Data: []byte(text)}
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			fsys[path] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		}
	}
	return fsys
}

// onDisk writes the layout to a new folder, makes that the working one, and returns it.
func (l layout) onDisk(t *testing.T) string {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(root, l.inMemory()))
	t.Chdir(root)
	return root
}

// found lists what a search yields: each path, after a word on any error.
func found(search iter.Seq2[*manifest.Manifest, error]) []string {
	var list []string
	for m, err := range search {
		var text string
		if refusal, ok := errors.AsType[*manifest.InvalidError](err); ok {
			text = "invalid " + refusal.Path
		} else if unreadable, ok := errors.AsType[*fs.PathError](err); ok {
			text = "unreadable " + unreadable.Path
		} else if errors.Is(err, manifest.ErrNoSkill) {
			text = "none"
		} else {
			text = strings.Join(m.Files, "+")
		}
		list = append(list, filepath.ToSlash(text))
	}
	return list
}

func TestFind(t *testing.T) {
	md := skillMD("allowed-tools: Read")
	two := layout{"r/a/SKILL.md": md, "r/a/skill.json": native, "r/a/b/skill.yml": native, "r/x.json": native}
	for _, c := range []struct {
		name        string
		files       layout
		paths, want string
	}{
		{"every name, sorted by path",
			layout{"a/skill.md": md, "a/z/skill.jsonc": native, "a/b/manifest.yml": native, "a-b/Skill.MD": md, ".h/skill.yaml": native, "c/README.md": md},
			"", ".h/skill.yaml, a-b/Skill.MD, a/b/manifest.yml, a/skill.md, a/z/skill.jsonc"},
		{"skipped folders", layout{".git/a/SKILL.md": md, "b/node_modules/a/SKILL.md": md}, ".", "none"},
		{"a skipped folder that is named", layout{"node_modules/a/SKILL.md": md}, ". node_modules", "none, node_modules/a/SKILL.md"},
		{"a path without a skill", layout{"a/SKILL.md": md, "a/docs/x": "", "b/x": ""}, "b a a/docs", "none, a/SKILL.md, none"},
		{"a folder called like a manifest", layout{"skill.md/SKILL.md": md}, ".", "skill.md/SKILL.md"},
		{"other tools' manifests", layout{
			"a/manifest.json": `{"name": "app", "x": {"capabilities": []}}`, "b/manifest.json": "{", "c/manifest.yaml": "a: 1\n---\nb: 1",
			"d/manifest.json": `{"capabilities": `, "e/manifest.json": inUTF16(`{"entrypoint`), "f/manifest.json": `{"name": "s", "Capabilities": []}`,
			"g/manifest.json": "{}", "g/skill.json": native, "h/manifest.json": "[" + strings.Repeat(" ", 2<<20) + "]",
			"i/manifest.json": strings.Repeat(" ", 2<<20) + native,
		}, ".", "invalid d/manifest.json, invalid e/manifest.json, invalid f/manifest.json, g/skill.json, invalid i/manifest.json"},
		{"the SKILL.md comes first", layout{"a/manifest.json": native, "a/skill.md": md}, "a", "a/skill.md+a/manifest.json"},
		{"two native files", layout{"a/skill.json": native, "a/manifest.json": native, "b/SKILL.md": md}, ".", "invalid a/manifest.json, b/SKILL.md"},
		{"a missing path", two, "gone r/a/b", "unreadable gone, r/a/b/skill.yml"},
		{"a file stands for its folder alone", two, "r/a/skill.json r/a/SKILL.md", "r/a/SKILL.md+r/a/skill.json"},
		{"a file, then its tree", two, "r/a/skill.json r", "r/a/SKILL.md+r/a/skill.json, r/a/b/skill.yml"},
		{"a tree, then its parts", two, "r r/a/b r/a/SKILL.md r", "r/a/SKILL.md+r/a/skill.json, r/a/b/skill.yml"},
		{"a part, then its tree", two, "r/a/b .", "r/a/b/skill.yml, r/a/SKILL.md+r/a/skill.json"},
		{"a file of another name", two, "r/x.json r/a/b r/x.json", "r/x.json, r/a/b/skill.yml"},
		{"links out of the tree", layout{"store/x.md": md, "store/m/SKILL.md": md,
			"r/s/SKILL.md": "-> ../../store/x.md", "r/m": "-> ../store/m", "r/n": "-> ../store/m"}, "r", "r/m/SKILL.md, r/s/SKILL.md"},
		{"a link yields to the real path", layout{"a": "-> z", "z/SKILL.md": md}, ".", "z/SKILL.md"},
		{"a link into a skipped folder", layout{"a": "-> node_modules/p", "node_modules/p/SKILL.md": md}, ".", "a/SKILL.md"},
		{"links back up", layout{"t/r/a/SKILL.md": md, "t/r/a/up": "-> ../..", "t/r/self": "-> .", "t/s/SKILL.md": md},
			"t/r", "t/r/a/SKILL.md, t/r/a/up/s/SKILL.md"},
		{"links to nothing", layout{"a/SKILL.md": "-> gone", "b": "-> gone", "c/SKILL.md": md}, ".", "unreadable a/SKILL.md, c/SKILL.md"},
	} {
		t.Run(c.name, func(t *testing.T) {
			paths, root := strings.Fields(c.paths), c.files.onDisk(t)
			for name, search := range map[string]iter.Seq2[*manifest.Manifest, error]{
				"OsFs":       manifest.Find(afero.NewOsFs(), paths...),
				"BasePathFs": manifest.Find(afero.NewBasePathFs(afero.NewOsFs(), root), paths...),
				"DirFS":      manifest.FindFS(os.DirFS(root), paths...),
				"MapFS":      manifest.FindFS(c.files.inMemory(), paths...),
			} {
				assert.Equal(t, c.want, strings.Join(found(search), ", "), name)
				assert.Equal(t, c.want, strings.Join(found(search), ", "), name+", a second time")
			}
		})
	}
}

// countingFs counts the files that are opened.
type countingFs struct {
	afero.Fs
	opened atomic.Int64
}

func (c *countingFs) Open(name string) (afero.File, error) {
	if strings.HasSuffix(name, ".json") {
		c.opened.Add(1)
	}
	return c.Fs.Open(name)
}

func TestFindStreamsALargeTreeInOrder(t *testing.T) {
	fsys := &countingFs{Fs: afero.NewMemMapFs()}
	var want []string
	for i := range 3000 {
		path := fmt.Sprintf("r/flat/%d/skill.json", i)
		if i%3 == 0 {
			path = fmt.Sprintf("r/nested/%d/%d/skill.json", i%31, i)
		}
		want = append(want, path)
		require.NoError(t, afero.WriteFile(fsys, path, []byte(native), 0o600))
	}
	slices.Sort(want)
	assert.Equal(t, want, found(manifest.Find(fsys, "r")))

	fsys.opened.Store(0)
	for _, err := range manifest.Find(fsys, "r/flat") {
		require.NoError(t, err)
		break
	}
	assert.Less(t, fsys.opened.Load(), int64(1500))
}
