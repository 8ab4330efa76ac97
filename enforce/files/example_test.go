package files_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/afero"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/enforce/files"
	"github.com/skillhold/skillhold/manifest"
	"github.com/skillhold/skillhold/registry"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// load grants a skill the folder "out" of a project.
func load(project string) *enforce.Grant {
	host := must(enforce.NewHost(enforce.Config{Registry: must(registry.New(files.Point()))}))
	m := must(manifest.Parse("skill.yaml", []byte(`{name: notes, capabilities: ["filesystem:write:${PROJECT_DIR}/out"]}`)))
	return must(host.Load(context.Background(), m, enforce.WithVariable("PROJECT_DIR", project)))
}

func Example() {
	project := must(os.MkdirTemp("", "project"))
	defer os.RemoveAll(project)

	fsys := must(files.New(load(project)))
	defer fsys.Close()

	err := afero.WriteFile(fsys, filepath.Join(project, "out", "notes.md"), []byte("# Notes\n"), 0o644)
	fmt.Println("write out/notes.md:", err)

	_, err = afero.ReadFile(fsys, filepath.Join(project, ".env"))
	fmt.Println("read .env denied:", errors.Is(err, fs.ErrPermission))
	// Output:
	// write out/notes.md: <nil>
	// read .env denied: true
}

func ExampleFS_DirFS() {
	project := must(os.MkdirTemp("", "project"))
	defer os.RemoveAll(project)

	fsys := must(files.New(load(project)))
	defer fsys.Close()
	for _, name := range []string{"a.md", "b.txt", "c.md"} {
		must(fsys.Create(filepath.Join(project, "out", name))).Close()
	}

	fmt.Println(fs.Glob(fsys.DirFS(project), "out/*.md"))
	// Output: [out/a.md out/c.md] <nil>
}
