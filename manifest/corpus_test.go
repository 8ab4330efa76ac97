package manifest_test

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/manifest"
)

const corpusDir = "../../shared/corpus/"

// corpus returns the frontmatter of public skills, which is not ours to commit.
func corpus(t testing.TB) fstest.MapFS {
	t.Helper()
	packed, err := os.Open(corpusDir + "skills.tar.gz")
	if errors.Is(err, os.ErrNotExist) {
		t.Skip("no corpus in ../shared beside the checkout")
	}
	require.NoError(t, err)
	defer packed.Close()
	unzipped, err := gzip.NewReader(packed)
	require.NoError(t, err)
	files := fstest.MapFS{}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		require.NoError(t, err)
		if header.Typeflag == tar.TypeReg {
			data, err := io.ReadAll(archive)
			require.NoError(t, err)
			files[strings.TrimPrefix(header.Name, "./")] = &fstest.MapFile{Data: data}
		}
	}
}

func TestCorpusAgreesWithLibyaml(t *testing.T) {
	files := corpus(t)
	table, err := os.ReadFile(corpusDir + "expected.tsv")
	require.NoError(t, err)
	rows := strings.Split(strings.TrimSuffix(string(table), "\n"), "\n")[1:]
	require.Len(t, files, len(rows))
	for _, row := range rows {
		cells := strings.Split(row, "\t")
		path, name, tools := cells[0], cells[1], cells[2]
		require.Contains(t, files, path)
		m := mustParse(t, path, string(files[path].Data))
		assert.Equal(t, name, m.Name, path)

		// The entries are translated one by one, and the translation has its own test.
		var list strings.Builder
		for tool := range strings.FieldsFuncSeq(tools, func(r rune) bool { return r == '|' }) {
			list.WriteString("\n- '" + strings.ReplaceAll(tool, "'", "''") + "'")
		}
		want := declared(mustParse(t, "SKILL.md", skillMD("allowed-tools:"+list.String())))
		m.Capabilities = slices.DeleteFunc(m.Capabilities, isFromAnotherField)
		assert.Equal(t, want, declared(m), path)
	}
}

func isFromAnotherField(d manifest.Declaration) bool {
	return d.Kind == "env:read" || d.Kind == "exec:run" || d.Kind == "hook:run" || d.String() == "network:connect"
}
