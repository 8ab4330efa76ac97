//go:build linux && (amd64 || arm64)

package shim

import "golang.org/x/sys/unix"

// suppliedTerminal returns the stream that a skill with a session of its own
// takes as its controlling terminal, which job control needs.
func suppliedTerminal(plan *Plan) (stream int, ok bool) {
	for stream := range 3 {
		_, notTerminal := unix.IoctlGetTermios(stream, unix.TCGETS)
		_, notMaster := unix.IoctlGetUint32(stream, unix.TIOCGPTN)
		if notTerminal == nil && notMaster != nil {
			return stream, !plan.Terminal
		}
	}
	return 0, false
}
