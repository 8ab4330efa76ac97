//go:build linux && (amd64 || arm64)

package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"

	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/point/sandbox/shim"
)

// This file is the host's end of the socket to a stage.

func controlPair() (ours *net.UnixConn, theirs *os.File, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	file, theirs := os.NewFile(uintptr(pair[0]), "control"), os.NewFile(uintptr(pair[1]), "control")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return conn.(*net.UnixConn), theirs, nil
}

// readReport reads one report, and up to limit descriptors that come with it. After an error there are none.
func readReport(stage *net.UnixConn, limit int) (shim.Report, []int, error) {
	report, fds, err := shim.ReadReportWith(func(data, extra []byte) (int, int, error) {
		n, extraSize, _, _, err := stage.ReadMsgUnix(data, extra)
		return n, extraSize, err
	}, limit)
	if err != nil {
		shim.CloseAll(fds)
		return report, nil, err
	}
	return report, fds, nil
}

// hear reads a stage's answer, with the descriptor that came along, if one did.
func hear(stage *net.UnixConn) (shim.Report, []int, error) {
	report, fds, err := readReport(stage, 1)
	if err != nil {
		return report, nil, fmt.Errorf("%w: %w", ErrEnded, err)
	}
	if report.Event == shim.Failed {
		return report, nil, explainFailure(&report.Failure)
	}
	return report, fds, nil
}

// tell sends a request with copies of files, and then more.
func tell(stage *net.UnixConn, request shim.Report, files []*os.File, more []byte) error {
	var rights []byte
	if len(files) > 0 {
		fds := make([]int, len(files))
		for i, file := range files {
			fds[i] = int(file.Fd()) // which also makes it blocking, as a program expects
		}
		rights = unix.UnixRights(fds...)
	}
	message := append(request.Encode(), more...)
	n, _, err := stage.WriteMsgUnix(message, rights, nil)
	if err == nil && n < len(message) {
		_, err = stage.Write(message[n:])
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrEnded, err)
	}
	return nil
}
