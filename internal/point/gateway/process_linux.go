package gateway

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// ownGroup keeps the terminal's signals from a server, and ends it if the host dies.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// A launcher such as npx runs the real server as its child, so signals go to the group.
func terminateGroup(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGTERM) }
func killGroup(p *os.Process)      { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }

// tieToHost has the kernel kill p's whole group when the host dies, or calls untie.
// The parent-death signal reaches only p itself, which may be just a launcher.
//
// The host alone holds a pair of sockets. When one closes, the other signals its
// owner: here the group, with SIGKILL. Both are set up so, as either may close first.
func tieToHost(p *os.Process) (untie func(), err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return func() {}, err
	}
	for _, fd := range pair {
		for _, setting := range [][2]int{{unix.F_SETOWN, -p.Pid}, {unix.F_SETSIG, int(unix.SIGKILL)}, {unix.F_SETFL, unix.O_ASYNC}} {
			_, failure := unix.FcntlInt(uintptr(fd), setting[0], setting[1])
			err = errors.Join(err, failure)
		}
	}
	return func() { _, _ = unix.Close(pair[0]), unix.Close(pair[1]) }, err
}
