package bench

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	corpusArchive = "../../shared/corpus/skills.tar.gz"
	bodySize      = 6000
)

var body = "\n" + strings.Repeat("Do the next step, and say what came of it.\n", bodySize/43)

type corpusSkill struct{ folder, frontmatter string }

func readCorpus(b *testing.B) []corpusSkill {
	file, err := os.Open(corpusArchive)
	if err != nil {
		b.Skipf("the corpus of public skills is not here: %v", err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	require.NoError(b, err)

	var skills []corpusSkill
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return skills
		}
		require.NoError(b, err)
		if header.Typeflag == tar.TypeReg {
			text, err := io.ReadAll(archive)
			require.NoError(b, err)
			skills = append(skills, corpusSkill{path.Base(path.Dir(header.Name)), string(text)})
		}
	}
}

// layOutCorpus writes copies of the corpus as skills/NAME/SKILL.md, each with a
// body. A copy is renamed along with its folder, so that it has the original's
// findings and no more.
func layOutCorpus(b *testing.B, copies int) (root string, skills int) {
	corpus := readCorpus(b)
	root = b.TempDir()
	for range copies {
		for _, skill := range corpus {
			skills++
			name := fmt.Sprintf("%s-%d", skill.folder, skills)
			text := strings.NewReplacer(
				"name: "+skill.folder+"\n", "name: "+name+"\n",
				`name: "`+skill.folder+`"`, `name: "`+name+`"`,
				"name: '"+skill.folder+"'", "name: '"+name+"'",
			).Replace(skill.frontmatter)
			dir := filepath.Join(root, "skills", name)
			require.NoError(b, os.MkdirAll(dir, 0o755))
			require.NoError(b, os.WriteFile(filepath.Join(dir, "SKILL.md"), []byte(text+body), 0o644))
		}
	}
	return root, skills
}
