package uses_test

import (
	"fmt"
	"log"
	"path/filepath"

	"github.com/spf13/afero"

	"github.com/skillhold/skillhold/manifest"
	"github.com/skillhold/skillhold/uses"
)

func ExampleOf() {
	m, err := manifest.Read(afero.NewOsFs(), "../examples/draft/open-issues")
	if err != nil {
		log.Fatal(err)
	}
	found, unknown := uses.Of(m)
	for _, use := range found {
		if first := use.Evidence[0]; use.Missing {
			fmt.Println(use.Capability, filepath.Base(first.File), first.Line)
		}
	}
	fmt.Println(len(unknown), "not followed")
	// Output:
	// env:read:GITHUB_TOKEN count.py 8
	// exec:run:git count.py 6
	// exec:run:python3 SKILL.md 9
	// network:connect:api.github.com count.py 9
	// 0 not followed
}
