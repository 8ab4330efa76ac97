package plan

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/mask"
	"github.com/skillhold/skillhold/internal/point/sandbox"
)

func TestATrialSetsNothingOfTheUsersAside(t *testing.T) {
	for _, test := range []struct {
		name    string
		isTrial bool
	}{{"a trial", true}, {"a run, as the control", false}} {
		t.Run(test.name, func(t *testing.T) {
			dir, err := filepath.EvalSymlinks(t.TempDir())
			require.NoError(t, err)
			p := &Plan{Spec: sandbox.Spec{Tier: sandbox.Namespaces, Paths: []sandbox.Path{{Path: dir, Access: sandbox.Write}}}}
			require.NoError(t, p.protect([]enforce.Skill{{ReadOnly: []string{mask.Literal(dir + "/kept")}}}))
			defer p.Close()
			if test.isTrial {
				new(Trial).Apply(p)
			}
			require.NoError(t, os.WriteFile(dir+"/kept", nil, 0o644))
			assert.Equal(t, test.isTrial, p.Finish() == nil)
			_, err = os.Stat(dir + "/kept")
			assert.Equal(t, test.isTrial, err == nil)
		})
	}
}
