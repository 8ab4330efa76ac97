package shim

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPlanSurvivesEncodingOnlyWhole(t *testing.T) {
	plan := &Plan{
		Program: "/bin/sh", Args: []string{"sh", "", "\xff\n"}, Env: []string{"A=b"}, Dir: "/work", Private: PrivateRoot,
		Terminal: true, ABI: 6, Rules: []Rule{{"/usr", Read | Exec, true}}, Filter: "\x00\x01", UID: 1 << 20, GID: 7,
		Links: []Link{{"/bin", "usr/bin"}}, Mounts: []Rule{{"/out", Write, false}}, Ports: []int{3128, 65535},
	}
	data := plan.Encode()
	decoded, err := decodePlan(data)
	require.NoError(t, err)
	assert.Equal(t, plan, decoded)

	for size := range len(data) {
		_, err := decodePlan(data[:size])
		assert.Error(t, err, "cut to %d bytes", size)
	}
	_, err = decodePlan(append(data, 0))
	assert.Error(t, err)
}

func TestAnOversizedFrameIsRefused(t *testing.T) {
	_, err := ReadReport(bytes.NewReader([]byte{0xff, 0xff, 0xff, 0xff}))
	assert.ErrorContains(t, err, "oversized")
}
