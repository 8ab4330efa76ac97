package enforce_test

import (
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/manifest"
)

// hostWith returns a described host that extends skillhold with some YAML.
func hostWith(t require.TestingT, yaml string) *enforce.Host {
	host, err := tryHost("version: 1\nextends: skillhold\n" + yaml)
	require.NoError(t, err)
	return host
}

func tryHost(profile string) (*enforce.Host, error) {
	cfg, err := enforce.ParseProfile("host.yaml", []byte(profile))
	if err != nil {
		return nil, err
	}
	return enforce.NewHost(cfg)
}

// skill returns a manifest with no folder on disk. A leading ? makes a
// capability optional.
func skill(t require.TestingT, name string, capabilities ...string) *manifest.Manifest {
	m := &manifest.Manifest{Name: name, Folder: name, Declared: true}
	for _, text := range capabilities {
		text, optional := strings.CutPrefix(text, "?")
		declaration, err := manifest.ParseCapability(text)
		require.NoError(t, err)
		declaration.Optional = optional
		m.Capabilities = append(m.Capabilities, declaration)
	}
	return m
}

// outcomes gives each capability's status, or its error's code if it is rejected.
func outcomes(d enforce.Decision) map[string]string {
	got := map[string]string{}
	for _, c := range d.Capabilities {
		got[c.String()] = string(c.Status)
	}
	for _, f := range d.Findings {
		if f.Severity == manifest.SeverityError {
			got[f.Capability] = f.Code
		}
	}
	return got
}

func codes(findings []manifest.Finding) []string {
	var found []string
	for _, f := range findings {
		found = append(found, f.Code)
	}
	return found
}

func allows(g *enforce.Grant, capability string) bool {
	parts := append(strings.SplitN(capability, ":", 3), "")
	return g.Allows(parts[0]+":"+parts[1], parts[2])
}
