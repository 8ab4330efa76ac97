package conversation_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestADenialDoesNotTellOfALinkOutsideTheGrant(t *testing.T) {
	r := newRig(t, plain).skill("reader", readsProject).begin("reader")
	link := args{"path": r.path("private/link")}
	whileMissing := r.fails("read_file", link)
	require.NoError(t, os.Symlink("secret.txt", r.path("private/link")))
	assert.Equal(t, whileMissing, r.fails("read_file", link))
}
