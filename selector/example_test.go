package selector_test

import (
	"fmt"
	"log"

	"github.com/skillhold/skillhold/selector"
)

func Example() {
	host := selector.Resolver{Variables: map[string]string{"HOME": "/home/agent"}}
	resolution, err := host.Resolve(selector.Path, "~/notes/**")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(resolution.Resources)

	granted := selector.NewSet(resolution.Resources...)
	for _, path := range []string{"/home/agent/notes/a.md", "/home/agent/notes-old"} {
		asked, err := host.Query(selector.Path, path)
		fmt.Println(path, err == nil && granted.Covers(asked))
	}

	_, err = host.Resolve(selector.Path, "$TMPDIR")
	fmt.Println(err)
	// Output:
	// [/home/agent/notes]
	// /home/agent/notes/a.md true
	// /home/agent/notes-old false
	// the host does not bind TMPDIR, so the skill's own process would decide what it means (hint: write the value out, or bind TMPDIR in the host's variables)
}
