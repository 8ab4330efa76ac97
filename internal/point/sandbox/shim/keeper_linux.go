//go:build linux && (amd64 || arm64)

package shim

import (
	"errors"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// sharedRoot is where, in its own mount namespace, a keeper has the private folders.
// No grant can name a path there.
const sharedRoot = SharedMemory

// keep holds what several sandboxes share, until the host hangs up or dies. It runs
// none of a skill's code. In the namespaces tier it is PID 1 above the sandboxes,
// and starts them, since only so can they come to be in its network.
func keep() int {
	ignoreSignals()
	plan, err := receivePlan()
	if err == nil && plan.Private == PrivateRoot {
		err = prepareShared(plan)
	}
	if err != nil {
		return control.sendFailure(err)
	}
	control.send(Report{Event: Started})
	for {
		request, fds, err := ReadReportWith(control.recvmsg, 2)
		if err != nil {
			break
		}
		fd, err := provide(request, fds)
		CloseAll(fds)
		control.answer(fd, err)
	}
	// After a killed host, the sandboxes may still be writing as they end.
	for tries := 100; plan.Private != PrivateRoot && RemoveTree(plan.Private) != nil && tries > 0; tries-- {
		time.Sleep(20 * time.Millisecond)
	}
	return 0
}

func prepareShared(plan *Plan) error {
	if err := mapIdentity(plan); err != nil {
		return err
	}
	if err := RaiseLoopback(); err != nil {
		return failed(OpLoopback, "", err)
	}
	// The kernel then reaps the sandboxes. The Go runtime restores the default action in each.
	ignore(unix.SIGCHLD)

	fd, err := newRootFileSystem(plan)
	if err != nil {
		return err
	}
	if err := unix.MoveMount(fd, "", unix.AT_FDCWD, sharedRoot, unix.MOVE_MOUNT_F_EMPTY_PATH); err != nil {
		return failed(OpMount, sharedRoot, err)
	}
	return control.sendWith(Report{Event: Rooted}, fd)
}

// answer hands the host a descriptor, or says why there is none.
func (d descriptor) answer(fd int, err error) {
	if err != nil {
		d.sendFailure(err)
	} else {
		_ = d.sendWith(Report{Event: Started}, fd) // if the host has gone, the next read says so
	}
}

// provide returns a socket in this stage's network, or the pidfd of a new init stage.
func provide(request Report, fds []int) (int, error) {
	if request.Event == WantsSocket {
		fd, err := unix.Socket(request.Status, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
		return fd, failed("create a socket", "", err)
	}
	if request.Event != WantsInit || len(fds) != 2 {
		return -1, errors.New("malformed request")
	}
	pidfd := -1
	attr := InitAttributes(uintptr(request.Status))
	attr.Setsid, attr.PidFD = true, &pidfd
	_, err := syscall.ForkExec(Self, StageInit.Args(), &syscall.ProcAttr{
		Env: StageInit.Env(), Files: []uintptr{uintptr(fds[0]), 1, 2, uintptr(fds[1])}, Sys: attr,
	})
	return pidfd, failed("start the init stage", "", err)
}

// InitAttributes starts a stage in new namespaces, with the capabilities to furnish them.
func InitAttributes(namespaces uintptr) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		// Go forks in full for a new user namespace, since it expects to write the
		// child's maps meanwhile. This child writes its own, so vfork is safe.
		Cloneflags:  namespaces | unix.CLONE_VM | unix.CLONE_VFORK,
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP},
	}
}

// sharedFolders is the keeper's file system, which has the private folders at the same paths as a root.
type sharedFolders struct {
	root
	plan *Plan
}

// share has the private folders come from the keeper, if the plan says so.
func (r *root) share(plan *Plan) error {
	if !plan.Shared {
		return nil
	}
	fd, err := OpenPath(unix.AT_FDCWD, sharedRoot, unix.O_DIRECTORY)
	r.shared = &sharedFolders{root{fd: fd, bare: fd}, plan}
	return failed(OpOpen, sharedRoot, err)
}

func (s *sharedFolders) close() {
	if s != nil {
		_ = unix.Close(s.fd)
	}
}

// needs reports whether an entry of a new root must be made here too, to be seen. What
// lies deeper in a scratch folder stands for the host's, and stays each sandbox's own.
func (s *sharedFolders) needs(path string) bool {
	if s == nil {
		return false
	}
	for _, folder := range append([]string{SharedMemory}, s.plan.Scratch...) {
		if name, inside := strings.CutPrefix(path, folder+"/"); inside {
			return !strings.Contains(name, "/")
		}
	}
	return strings.HasPrefix(path, s.plan.Private+HomeDir+"/")
}
