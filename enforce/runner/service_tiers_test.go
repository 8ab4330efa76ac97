//go:build linux && (amd64 || arm64)

package runner

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
)

// TestServicesWithoutNamespaces runs the services' tests again in the landlock tier, which a rig accepts under this name.
func TestServicesWithoutNamespaces(t *testing.T) {
	sandboxtest.AsInDocker(t, func() {
		t.Run("the tier", func(t *testing.T) {
			require.Equal(t, "landlock", newServiceRig(t, enforce.Config{}, nil).Report().Tier)
		})
		t.Run("modes and times", func(t *testing.T) {
			const script = "cd; touch -d @1000 f; chmod 751 f; stat -c '%a %Y' f"
			require.Equal(t, "751 1000\n", newServiceRig(t, enforce.Config{}, nil).output(script, "exec:run:touch", "exec:run:chmod", "exec:run:stat"))
		})
		t.Run("clients", TestClientsWorkThroughTheProxy)
		t.Run("one way out", TestProxyIsTheOnlyWayOut)
		t.Run("secrets", TestUpstreamKeepsItsSecretFromTheSkill)
		t.Run("a model", TestAModelReachesOnlyGrantedHosts)
		t.Run("tools", TestEachToolIsReachedThroughItsOwnCapability)
		t.Run("servers", TestCommandOwnsItsServers)
		t.Run("a crash", TestCrashedServerIsAnErrorForTheSkill)
		t.Run("two skills", TestTwoSkillsAtOnceKeepTheirOwnAccess)
		t.Run("nothing left", TestCommandLeavesNothingBehind)
	})
}
