//go:build !linux || !(amd64 || arm64)

package agenttest

import (
	"errors"
	"net"
	"os/exec"
)

func startIsolated(*exec.Cmd) (net.Listener, error) { return nil, errors.ErrUnsupported }
