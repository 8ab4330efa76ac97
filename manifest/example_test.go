package manifest_test

import (
	"errors"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/spf13/afero"

	"github.com/skillhold/skillhold/manifest"
)

func ExampleRead() {
	fsys := afero.NewMemMapFs() // afero.NewOsFs() for the disk
	err := afero.WriteFile(fsys, "skills/changelog/SKILL.md", []byte(`---
name: changelog
description: Writes a changelog from the git history.
allowed-tools: Bash(git log:*) Edit(/CHANGELOG.md)
metadata:
  capabilities: env:read:TZ
---
`), 0o644)
	if err != nil {
		log.Fatal(err)
	}

	m, err := manifest.Read(fsys, "skills/changelog")
	if err != nil {
		log.Fatal(err)
	}
	for _, capability := range m.Capabilities {
		fmt.Println("line", capability.Position.Line, capability)
	}
	// Output:
	// line 4 shell:run:git log *
	// line 4 filesystem:write:${PROJECT_DIR}/CHANGELOG.md
	// line 6 env:read:TZ
}

func ExampleParse() {
	_, err := manifest.Parse("skill.json", []byte(`{"name": "inbox", "capabilites": ["mail:read"]}`))
	fmt.Println(err)
	// Output:
	// skill.json:1:19: key "capabilites" is not read, but is close to "capabilities", so what it declares would be missed
	//   hint: rename it to "capabilities"
}

func ExampleFindFS() {
	fsys := fstest.MapFS{
		"skills/broken/skill.json": {Data: []byte(`{"name": "broken", "capabilities": ["mail"]}`)},
		"skills/inbox/skill.yaml":  {Data: []byte("name: inbox\ncapabilities: [mail:read, llm:invoke]")},
	}
	for m, err := range manifest.FindFS(fsys, "skills") {
		var invalid *manifest.InvalidError
		switch {
		case errors.As(err, &invalid):
			fmt.Println(invalid.Name, invalid.Findings[0].Code)
		case err != nil:
			log.Print(err) // unreadable, or no skill at all
		default:
			fmt.Println(m.Name, m.Capabilities)
		}
	}
	// Output:
	// broken malformed-capability
	// inbox [mail:read llm:invoke]
}

func ExampleParseCapability() {
	d, err := manifest.ParseCapability("Network:Connect: example.com:8443")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(d.Kind, d.Selector)
	// Output: network:connect example.com:8443
}
