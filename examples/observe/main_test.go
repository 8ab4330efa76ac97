package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOutputIsWhatTheManualShows(t *testing.T) {
	manual, err := os.ReadFile("../../docs/kernel.md")
	require.NoError(t, err)
	_, sample, found := strings.Cut(strings.ReplaceAll(string(manual), "\r\n", "\n"), "$ go run ./examples/observe\n")
	require.True(t, found)
	sample, _, _ = strings.Cut(sample, "```")

	var out strings.Builder
	require.NoError(t, run(t.Context(), &out))
	assert.Equal(t, sample, out.String())
}
