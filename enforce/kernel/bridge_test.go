package kernel_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/enforce/kernel"
	"github.com/skillhold/skillhold/internal/point/shipped"
	"github.com/skillhold/skillhold/manifest"
	"github.com/skillhold/skillhold/registry"
)

func newHost(t *testing.T, points ...registry.Point) *enforce.Host {
	t.Helper()
	reg, err := registry.New(points...)
	require.NoError(t, err)
	host, err := enforce.NewHost(enforce.Config{Registry: reg})
	require.NoError(t, err)
	return host
}

func skill(t *testing.T, name, capabilities string) *manifest.Manifest {
	t.Helper()
	m, err := manifest.Parse("skill.json", fmt.Appendf(nil, `{"name": %q, "capabilities": [%s]}`, name, capabilities))
	require.NoError(t, err)
	return m
}

func load(t *testing.T, host *enforce.Host, name, capabilities string) *enforce.Grant {
	t.Helper()
	grant, err := host.Load(t.Context(), skill(t, name, capabilities))
	require.NoError(t, err)
	return grant
}

func TestManifestLoadsOnlyWithThePoint(t *testing.T) {
	m := skill(t, "observe", `"kernel:introspect"`)
	grant, err := newHost(t, kernel.Point()).Load(t.Context(), m)
	require.NoError(t, err)
	assert.Equal(t, "kernel", grant.Capabilities()[0].Point)

	grant, err = newHost(t).Load(t.Context(), m)
	var refused *enforce.UnverifiableCapabilityError
	require.ErrorAs(t, err, &refused)
	assert.Equal(t, "kernel:introspect", refused.Capability)
	assert.ErrorIs(t, errOf(boot(t, kernel.Config{}).StartSkill(grant)), kernel.ErrInvalid)
}

func TestPointIsTheOneThatChecksAssume(t *testing.T) {
	points := shipped.Points(shipped.Options{})
	i := slices.IndexFunc(points, func(p registry.Point) bool { return p.Name == shipped.Kernel })
	require.GreaterOrEqual(t, i, 0)
	assert.Equal(t, points[i], kernel.Point())
}

func TestOnlyTheGrantGivesIntrospection(t *testing.T) {
	const optional = `{"capability": "kernel:introspect", "optional": true}`
	host := newHost(t, kernel.Point(), registry.Point{Name: "mail", Boundary: registry.RPC, Holds: []string{"mail:read"}})
	supervisor := boot(t, kernel.Config{Services: map[string]kernel.Privilege{"*": kernel.PrivilegeIntrospect | kernel.PrivilegeSpawn}})
	for name, test := range map[string]struct {
		grant *enforce.Grant
		want  bool
	}{
		"declared":             {load(t, host, "plain", `"kernel:introspect"`), true},
		"optional and granted": {load(t, host, "plain", optional), true},
		"optional and denied":  {load(t, newHost(t), "plain", optional), false},
		"a service's name":     {load(t, host, "observe", ""), false},
		"another capability":   {load(t, host, "supervisor", `"mail:read"`), false},
		"a zero grant":         {&enforce.Grant{}, false},
	} {
		task, err := supervisor.StartSkill(test.grant)
		require.NoError(t, err, name)
		assert.Equal(t, test.want, mayIntrospect(task), name)
		assert.ErrorIs(t, errOf(task.Find(kernel.ResourceSpawn, 0)), kernel.ErrCapNotHeld, name)
		assert.ErrorIs(t, errOf(task.Find(kernel.ResourceIntrospect, kernel.RightGrant)), kernel.ErrCapNotHeld, name)
	}
}

func TestTaskIsNamedAfterItsSkills(t *testing.T) {
	host := newHost(t)
	both, err := host.Combine(load(t, host, "a", ""), load(t, host, "b", ""))
	require.NoError(t, err)
	none, err := host.Combine()
	require.NoError(t, err)
	for want, grant := range map[string]*enforce.Grant{
		"a+b":                    both,
		"(no skill)":             none,
		strings.Repeat("é", 127): load(t, host, strings.Repeat("é", 200), ""),
	} {
		supervisor := boot(t, kernel.Config{})
		require.NoError(t, errOf(supervisor.StartSkill(grant)))
		assert.Equal(t, want, table(t, supervisor)[1].Name)
	}
}
