package manifest_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/manifest"
)

func BenchmarkParseJSON(b *testing.B) {
	schema := jsonschema.MustCompileString("urn:skillhold:manifest:1", string(manifest.Schema()))
	for _, count := range []int{4, 50} {
		capabilities := []string{"mail:read", "llm:invoke", "filesystem:write:/tmp", "env:read:HOME"}
		for i := len(capabilities); i < count; i++ {
			capabilities = append(capabilities, fmt.Sprintf("filesystem:read:/srv/data/%d", i))
		}
		data, err := json.Marshal(map[string]any{"name": "summarize-inbox", "entrypoint": "skill.py", "capabilities": capabilities})
		require.NoError(b, err)
		b.Run(fmt.Sprint(count, "/Parse"), func(b *testing.B) {
			for b.Loop() {
				if _, err := manifest.Parse("skill.json", data); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(fmt.Sprint(count, "/UnmarshalAndValidate"), func(b *testing.B) {
			for b.Loop() {
				var value any
				if json.Unmarshal(data, &value) != nil || schema.Validate(value) != nil {
					b.Fatal("the manifest is invalid")
				}
			}
		})
	}
}

func BenchmarkParseCorpus(b *testing.B) {
	files := corpus(b)
	paths := slices.Sorted(maps.Keys(files))
	for i := 0; b.Loop(); i++ {
		path := paths[i%len(paths)]
		if _, err := manifest.Parse(path, files[path].Data); err != nil {
			b.Fatal(err)
		}
	}
}
