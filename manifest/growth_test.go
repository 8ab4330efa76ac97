package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/manifest"
)

// BenchmarkGrowth shows by its two sizes that the cost of each reader is linear.
func BenchmarkGrowth(b *testing.B) {
	for _, c := range []struct {
		name string
		typ  manifest.ComponentType
		// The file is start, then piece with each number in place of its N, and then end.
		start, piece, end string
	}{
		{"hooks", manifest.HooksComponent, `{"Stop": [`, `{"hooks": [{"command": "./N.sh"}]},`, `{}]}`},
		{"servers", manifest.MCPComponent, `{`, `"sN": {"url": "https://hN.test/mcp"},`, `"z": null}`},
		{"plugin", manifest.PluginComponent, `{"commands": {`, `"cN": {"content": "---\nallowed-tools: tN\n---\n"},`, `"z": {}}}`},
		{"marketplace", manifest.MarketplaceComponent, `{"plugins": [`, `{"name": "pN", "source": "./pN"},`, `{}]}`},
		{"settings", manifest.SettingsComponent, `{"permissions": {"allow": [`, `"Bash(make tN:*)",`, `"Read"]}}`},
		{"agent", manifest.AgentComponent, "---\ntools:\n", "  - Read(docs/N)\n", "---\n"},
		{"command", manifest.CommandComponent, "---\nallowed-tools:", " Bash(make tN)", "\n---\n"},
		{"read again whole", manifest.AgentComponent, "---\ntools: Read\na: &x 1\n", "kN: v\n", "---\n"},
		{"read again by field", manifest.AgentComponent, "---\ntools: Read\na: &x 1\nb:\n  - *x\n", "kN: v\n", "---\n"},
		{"numbers and a hash", "", `{"name": "#", "metadata": {"a": [`, `N,`, `0]}}`},
	} {
		for _, count := range []int{900, 9000} {
			var text strings.Builder
			for i := range count {
				text.WriteString(strings.ReplaceAll(c.piece, "N", fmt.Sprint(i)))
			}
			fsys := inMemory(b, map[string]string{"c": c.start + text.String() + c.end})
			b.Run(fmt.Sprint(c.name, "/", count), func(b *testing.B) {
				for b.Loop() {
					var err error
					if c.typ == "" {
						_, err = manifest.Read(fsys, "c")
					} else {
						_, err = manifest.ReadComponent(fsys, "c", c.typ)
					}
					require.NoError(b, err)
				}
			})
		}
	}
}
