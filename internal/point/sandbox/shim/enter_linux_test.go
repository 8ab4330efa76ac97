//go:build linux && (amd64 || arm64)

package shim

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyTheBinaryItselfEntersAStage(t *testing.T) {
	binary, err := os.Executable()
	require.NoError(t, err)
	for path, enters := range map[string]bool{Self: true, binary: false} {
		canary := filepath.Join(t.TempDir(), "canary")
		cmd := &exec.Cmd{Path: path, Args: []string{Self}, Env: StageProbe.Env()}
		cmd.Stdin = bytes.NewReader(EncodeSteps([]Step{{Action: WriteFile, Target: canary}}))
		output, err := cmd.CombinedOutput()
		if enters {
			assert.NoError(t, err)
			assert.FileExists(t, canary)
		} else {
			assert.Equal(t, notStarted, cmd.ProcessState.ExitCode())
			assert.Contains(t, string(output), "only the sandbox may set SKILLHOLD_SHIM")
			assert.NoFileExists(t, canary)
		}
	}
}
