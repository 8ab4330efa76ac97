package gateway

import (
	"os"
	"syscall"
)

// ownGroup keeps the terminal's signals from a server, and ends it if the host dies.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// A launcher such as npx runs the real server as its child, so signals go to the group.
func terminateGroup(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGTERM) }
func killGroup(p *os.Process)      { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }
