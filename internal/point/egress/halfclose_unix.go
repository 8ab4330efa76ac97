//go:build unix

package egress

import "syscall"

// stillReads reports whether a client that has sent all is still there for the
// reply. Only sending tells: a closed socket answers with a reset. One byte of
// urgent data does that, and is no part of the stream that an open one reads.
func (c *conn) stillReads() bool {
	socket, ok := c.Conn.(syscall.Conn)
	if !ok || !c.sentAll.Load() {
		return false
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return false
	}
	var failure error
	err = raw.Control(func(fd uintptr) {
		c.nudge.Do(func() { _ = syscall.Sendto(int(fd), []byte{0}, syscall.MSG_OOB, nil) })
		_, failure = syscall.Getpeername(int(fd))
	})
	return err == nil && failure == nil
}
