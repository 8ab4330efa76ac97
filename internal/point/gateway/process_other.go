//go:build !linux

package gateway

import (
	"os"
	"syscall"
)

// No sandbox runs here, so these serve only the package's own tests.

func ownGroup() *syscall.SysProcAttr { return nil }
func terminateGroup(p *os.Process)   { _ = p.Kill() }
func killGroup(p *os.Process)        { _ = p.Kill() }

func tieToHost(*os.Process) (untie func(), err error) { return func() {}, nil }
