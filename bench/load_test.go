package bench

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/manifest"
)

func describedHost(b *testing.B, change func(*enforce.Config)) *enforce.Host {
	cfg, err := enforce.Builtin("skillhold")
	require.NoError(b, err)
	if change != nil {
		change(&cfg)
	}
	host, err := enforce.NewHost(cfg)
	require.NoError(b, err)
	return host
}

func manifestJSON(b *testing.B, capabilities []string) []byte {
	list, err := json.Marshal(capabilities)
	require.NoError(b, err)
	return fmt.Appendf(nil, `{"name": "summarize-inbox", "entrypoint": "skill.py", "capabilities": %s}`, list)
}

func numbered(n int, formats ...string) []string {
	texts := make([]string, n)
	for i := range texts {
		texts[i] = fmt.Sprintf(formats[i%len(formats)], i)
	}
	return texts
}

func BenchmarkParseAndLoad(b *testing.B) {
	host := describedHost(b, nil)
	schema := jsonschema.MustCompileString("manifest.json", string(manifest.Schema()))
	inbox := []string{"mail:read", "llm:invoke", "filesystem:write:/tmp", "env:read:HOME"}
	mixed := numbered(46, "filesystem:read:/srv/data/%d", "filesystem:write:${TMPDIR}/out%d", "env:read:SETTING_%d",
		"network:connect:api%d.example.com", "tool:call:mcp__notes__get%d", "shell:run:make target%d *")

	for _, capabilities := range [][]string{inbox, append(mixed, inbox...)} {
		data := manifestJSON(b, capabilities)
		b.Run(fmt.Sprint(len(capabilities)), func(b *testing.B) {
			race(b, 500, time.Microsecond,
				entrant{"skillhold", func() {
					m, err := manifest.Parse("skill.json", data)
					if err == nil {
						_, err = host.Load(b.Context(), m)
					}
					if err != nil {
						b.Fatal(err)
					}
				}},
				entrant{"unmarshal+validate", func() {
					var value any // as jsonschema takes it
					if err := json.Unmarshal(data, &value); err != nil || schema.Validate(value) != nil {
						b.Fatal("the baseline refused the manifest")
					}
				}},
			)
		})
	}
}

// Each size has as many entries in allow, and again in forbid, as capabilities.
func BenchmarkLoadUnderPolicy(b *testing.B) {
	for _, n := range []int{100, 1000, 10_000} {
		capabilities := numbered(n, "filesystem:write:/srv/%d/a", "network:connect:*.h%d.example.com", "exec:run:/opt/p%d", "shell:run:make t%d *")
		host := describedHost(b, func(cfg *enforce.Config) {
			cfg.Allow = capabilities
			cfg.Forbid = numbered(n, "filesystem:read:/srv/%d/b", "network:connect:h%d.example.net", "exec:run:q%d", "shell:run:make u%d *")
		})
		data := manifestJSON(b, capabilities)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				m, err := manifest.Parse("skill.json", data)
				require.NoError(b, err)
				_, err = host.Load(b.Context(), m)
				require.NoError(b, err)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/capability")
		})
	}
}
