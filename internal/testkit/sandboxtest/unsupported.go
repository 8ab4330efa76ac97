//go:build !linux || !(amd64 || arm64)

package sandboxtest

import (
	"os/exec"

	"github.com/skillhold/skillhold/internal/point/sandbox"
)

// Lacks returns what the kernel lacks for the tier.
func Lacks(sandbox.Tier) error { return sandbox.Supported() }

func becomeOrdinary(*exec.Cmd) {}
