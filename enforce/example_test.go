package enforce_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/manifest"
	"github.com/skillhold/skillhold/registry"
)

func must[T comparable](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// A host with no point for variables refuses a skill that reads one.
func Example() {
	m := must(manifest.Parse("skill.json", []byte(`{
		"name": "summarize-inbox",
		"capabilities": ["mail:read", "filesystem:write:/tmp", "env:read:HOME"]
	}`)))
	reg := must(registry.New(
		registry.Point{Name: "mount-namespace", Boundary: registry.Syscall, Holds: []string{"filesystem:write"}},
		registry.Point{Name: "rpc-authorizer", Boundary: registry.RPC, Holds: []string{"mail:read"}},
	))
	host := must(enforce.NewHost(enforce.Config{Registry: reg}))

	_, err := host.Load(context.Background(), m)
	var refused *enforce.UnverifiableCapabilityError
	if errors.As(err, &refused) {
		fmt.Println(refused.Capability, "-", refused.Reason)
	}
	// Output: env:read:HOME - no point of this host holds env:read
}

func ExampleGrant_Check() {
	cfg, err := enforce.ParseProfile("host.yaml", []byte("version: 1\nextends: skillhold"))
	if err != nil {
		log.Fatal(err)
	}
	host := must(enforce.NewHost(cfg))
	m := must(manifest.Parse("skill.yaml", []byte("name: report\ncapabilities:\n- filesystem:write:${PROJECT_DIR}/out")))
	grant := must(host.Load(context.Background(), m, enforce.WithVariable("PROJECT_DIR", "/srv/app")))

	fmt.Println(grant.Allows("filesystem:write", "/srv/app/out/a.txt"))
	fmt.Println(grant.Check("filesystem:write", "/srv/app/main.go"))
	// Output:
	// true
	// "filesystem:write:/srv/app/main.go" is not granted: filesystem:write is granted only for "/srv/app/out"
}

func ExampleHost_Combine() {
	cfg, err := enforce.Builtin("skillhold")
	if err != nil {
		log.Fatal(err)
	}
	host := must(enforce.NewHost(cfg))
	load := func(text string) *enforce.Grant {
		return must(host.Load(context.Background(), must(manifest.Parse("skill.yaml", []byte(text)))))
	}
	git := load("name: git\ncapabilities: ['shell:run:git diff *']")
	jq := load("name: jq\ncapabilities: ['shell:run:jq *']")
	conversation := must(host.Combine(git, jq))

	fmt.Println(git.Allows("shell:run", "git diff | jq ."), conversation.Allows("shell:run", "git diff | jq ."))
	// Output: false true
}
