//go:build linux && (amd64 || arm64)

package agenttest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/point/sandbox/shim"
)

// helperName is the first argument of the test binary while it sets up a namespace.
const helperName = "agenttest-isolate"

// channel is the helper's descriptor, on which it hands back the model's listener.
const channel = 3

func init() {
	if os.Args[0] == helperName {
		fmt.Fprintln(os.Stderr, helperName+":", becomeAgent(os.Args[1:]))
		os.Exit(1)
	}
}

// startIsolated starts cmd in a new network namespace, and returns a listener on its loopback.
func startIsolated(cmd *exec.Cmd) (net.Listener, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(pair[0])
	theirs := os.NewFile(uintptr(pair[1]), "channel")
	cmd.Path, cmd.Args = "/proc/self/exe", append([]string{helperName}, cmd.Args...)
	cmd.ExtraFiles = []*os.File{theirs}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	attributes := cmd.SysProcAttr
	attributes.Cloneflags = unix.CLONE_NEWNET
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		attributes.Cloneflags |= unix.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attributes.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN}
	}
	err = cmd.Start()
	theirs.Close()
	if err != nil {
		return nil, err
	}
	return receiveListener(pair[0])
}

func receiveListener(socket int) (net.Listener, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, length, _, _, err := unix.Recvmsg(socket, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:length])
	if err != nil || len(messages) == 0 {
		return nil, errors.New("loopback could not be set up in it")
	}
	descriptors, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(descriptors[0]), "model")
	defer file.Close()
	return net.FileListener(file)
}

// becomeAgent returns only if it fails.
func becomeAgent(args []string) error {
	err := shim.RaiseLoopback()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", modelAddress)
	if err != nil {
		return err
	}
	file, err := listener.(*net.TCPListener).File()
	if err != nil {
		return err
	}
	err = errors.Join(
		unix.Sendmsg(channel, []byte{0}, unix.UnixRights(int(file.Fd())), nil, 0),
		file.Close(),
		unix.Close(channel),
		unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0))
	if err != nil {
		return err
	}
	return syscall.Exec(args[0], args, os.Environ())
}
