//go:build linux && (amd64 || arm64)

package shim

import (
	"errors"
	"io"
	"syscall"

	"golang.org/x/sys/unix"
)

// installFilters puts the calling thread under the plan's seccomp program, and hands its
// listener to the host. Until the host has that, a call that is passed to it would wait
// for good, so no program may pass it a sendmsg without flags.
func installFilters(plan *Plan) error {
	if plan.ListenerFilter != "" {
		// A signal must not take back a call that the host has begun to carry out.
		listener, errno := install(plan.ListenerFilter, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
		if errno == 0 && listener <= int(control) {
			errno = unix.ENOSYS // a runtime only said that it worked: that descriptor is a stream
		}
		if errno == 0 {
			return failed("hand over the seccomp listener", "", control.sendWith(Report{Event: Filtered}, listener))
		}
		if plan.NeedsListener {
			return failed(OpListener, "", errno)
		}
		control.send(Report{Event: Filtered, Failure: Failure{Errno: errno}})
	}
	return failed("install the seccomp filter", "", InstallFilter(plan.Filter, 0))
}

// sendWith reports to the other end, and moves the descriptors there.
func (d descriptor) sendWith(r Report, fds ...int) error {
	var rights []byte
	if len(fds) > 0 {
		rights = unix.UnixRights(fds...)
	}
	err := error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		err = unix.Sendmsg(int(d), r.Encode(), rights, nil, 0)
	}
	for _, fd := range fds {
		_ = unix.Close(fd)
	}
	return err
}

// ReadReportWith reads one report from a unix socket, and up to limit descriptors that come
// with it. The caller closes them. recvmsg receives once, and makes descriptors close on execution.
func ReadReportWith(recvmsg func(data, extra []byte) (n, extraSize int, err error), limit int) (Report, []int, error) {
	var fds []int
	report, err := ReadReport(readerFunc(func(data []byte) (int, error) {
		extra := make([]byte, unix.CmsgSpace(4*limit))
		n, extraSize, err := recvmsg(data, extra)
		if err != nil {
			return 0, err
		} else if n == 0 {
			return 0, io.EOF
		}
		messages, _ := unix.ParseSocketControlMessage(extra[:extraSize]) // the caller counts the descriptors
		for _, message := range messages {
			rights, _ := unix.ParseUnixRights(&message)
			fds = append(fds, rights...)
		}
		return n, nil
	}))
	return report, fds, err
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func (d descriptor) recvmsg(data, extra []byte) (int, int, error) {
	for {
		n, extraSize, _, _, err := unix.Recvmsg(int(d), data, extra, unix.MSG_CMSG_CLOEXEC)
		if !errors.Is(err, syscall.EINTR) {
			return n, extraSize, err
		}
	}
}
