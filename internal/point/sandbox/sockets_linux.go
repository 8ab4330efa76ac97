//go:build linux && (amd64 || arm64)

package sandbox

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// A switchboard is the network of the landlock tier, where a socket is on the host's own.
//
// The process makes no socket and connects none. The host makes each one, hands it
// in, and keeps a copy. On connect, the address that the process gives only picks
// one of the sandbox's doors, and the host connects its copy to that door. So no
// address of the process's choosing ever reaches the kernel, whatever its threads
// do meanwhile. [socketDenials] closes the other ways to give a socket a peer.
type switchboard struct {
	doors map[netip.AddrPort]*door // by the address that the process knows
	idle  socketSet                // handed in, and not yet connected
}

func (s *switchboard) handlers() []handler {
	// With no door, there is nothing that a missing listener would take away.
	optional := len(s.doors) == 0
	return []handler{
		{calls: []match{on(unix.SYS_SOCKET)}, answer: s.socket, optional: optional},
		{calls: []match{on(unix.SYS_CONNECT)}, answer: s.connect, optional: optional},
	}
}

// socketDenials leave TCP sockets that can do nothing until the host has connected them.
func socketDenials() []denial {
	// Some options pick a route, a device or a first hop. Only those that are known to be harmless pass.
	// SO_LINGER is not: the host would wait in close, for as long as the process chose.
	options := func(level uint32, harmless ...uint32) denial {
		return denial{unix.SYS_SETSOCKOPT, unix.ENOPROTOOPT, []condition{isOneOf(1, level), isNoneOf(2, harmless...)}}
	}
	// Fast Open connects by sending. Clients take this error for a kernel that has it turned off.
	fastOpen := func(call, flags uint32) denial {
		return denial{call, unix.EOPNOTSUPP, []condition{hasAnyOf(flags, unix.MSG_FASTOPEN)}}
	}
	return []denial{
		deny(unix.SYS_SOCKET, isNoneOf(0, unix.AF_INET, unix.AF_INET6)),
		deny(unix.SYS_SOCKET, condition{1, socketType, []uint32{unix.SOCK_STREAM}, false}),
		{unix.SYS_SOCKET, unix.EPROTONOSUPPORT, []condition{isNoneOf(2, 0, unix.IPPROTO_TCP)}}, // Multipath TCP, SCTP
		// Either would take an address on the host: listen picks one for a socket that has none.
		deny(unix.SYS_BIND),
		deny(unix.SYS_LISTEN),
		fastOpen(unix.SYS_SENDTO, 3), fastOpen(unix.SYS_SENDMSG, 2), fastOpen(unix.SYS_SENDMMSG, 3),
		{unix.SYS_SETSOCKOPT, unix.ENOPROTOOPT, []condition{isNoneOf(1, unix.SOL_SOCKET, unix.SOL_TCP, unix.SOL_IP, unix.SOL_IPV6)}},
		options(unix.SOL_SOCKET, unix.SO_KEEPALIVE, unix.SO_REUSEADDR, unix.SO_SNDBUF, unix.SO_RCVBUF, unix.SO_RCVLOWAT,
			unix.SO_SNDTIMEO, unix.SO_RCVTIMEO, unix.SO_SNDTIMEO_NEW, unix.SO_RCVTIMEO_NEW, unix.SO_OOBINLINE, unix.SO_PASSCRED),
		options(unix.SOL_TCP, unix.TCP_NODELAY, unix.TCP_CORK, unix.TCP_QUICKACK, unix.TCP_KEEPIDLE, unix.TCP_KEEPINTVL, unix.TCP_KEEPCNT,
			unix.TCP_USER_TIMEOUT, unix.TCP_NOTSENT_LOWAT, unix.TCP_MAXSEG, unix.TCP_SYNCNT),
		options(unix.SOL_IP, unix.IP_TOS, unix.IP_BIND_ADDRESS_NO_PORT),
		options(unix.SOL_IPV6, unix.IPV6_V6ONLY, unix.IPV6_TCLASS),
	}
}

func (s *switchboard) socket(_ context.Context, c *call) reply {
	family, flags := int(int32(c.args[0])), uint32(c.args[1])
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, unix.IPPROTO_TCP)
	if err != nil {
		return replyOf(err)
	}
	// Made while it blocks, the File stays out of the host's poller.
	made := &socket{file: os.NewFile(uintptr(fd), "socket"), family: family}
	var stat unix.Stat_t
	err = errors.Join(unix.Fstat(fd, &stat), unix.SetNonblock(fd, flags&unix.SOCK_NONBLOCK != 0))
	if err != nil {
		made.close()
		return replyOf(err)
	}
	made.id = fileID{stat.Dev, stat.Ino}
	s.idle.add(made) // first, since another thread can use the descriptor as soon as it is there
	var number int
	err = made.use(func(fd int) (err error) {
		number, err = c.inject(fd, flags&unix.SOCK_CLOEXEC)
		return err
	})
	if err != nil {
		s.idle.take(func(other *socket) bool { return other == made }).close()
		return replyOf(err)
	}
	return reply{value: int64(number)}
}

func (s *switchboard) connect(ctx context.Context, c *call) reply {
	var stat unix.Stat_t
	err := unix.Stat(c.descriptor(int32(c.args[0])), &stat)
	if errors.Is(err, unix.ENOENT) {
		err = unix.EBADF
	}
	if err != nil {
		return replyOf(err)
	}
	to, err := c.peer()
	door := s.doors[to]
	switch {
	case err != nil:
		return replyOf(err)
	case door == nil && to.Addr().IsLoopback(): // both as in an empty network namespace
		return reply{errno: unix.ECONNREFUSED}
	case door == nil:
		return reply{errno: unix.ENETUNREACH}
	case !c.waiting():
		return reply{errno: unix.ESRCH}
	}
	// Whichever file the descriptor is by now, only one of this sandbox's own sockets is found.
	own := s.idle.take(func(made *socket) bool { return made.id == fileID{stat.Dev, stat.Ino} })
	if own == nil {
		return reply{errno: unix.EISCONN} // some clients connect again, to learn that the first try is done
	}
	return replyOf(door.admit(ctx, own))
}

// peer reads the address of a connect.
func (c *call) peer() (netip.AddrPort, error) {
	raw := make([]byte, min(uint32(c.args[2]), unix.SizeofSockaddrInet6))
	if err := c.read(c.args[1], raw); err != nil {
		return netip.AddrPort{}, err
	}
	address, _ := parseSocketAddress(raw)
	if !address.IsValid() {
		return address, unix.EAFNOSUPPORT
	}
	return address, nil
}

type fileID struct{ device, inode uint64 }

// A socket is the host's copy of one that the process has.
type socket struct {
	file   *os.File
	family int
	id     fileID
}

// use keeps the descriptor from being closed, and its number from being reused, while do runs.
func (s *socket) use(do func(fd int) error) error {
	raw, err := s.file.SyscallConn()
	if err != nil {
		return err
	}
	var result error
	err = raw.Control(func(fd uintptr) { result = do(int(fd)) })
	return errors.Join(err, result)
}

func (s *socket) close() {
	if s != nil {
		_ = s.file.Close()
	}
}

// maxSockets bounds each set. The host is not told when the process closes a socket, so the oldest makes way.
const maxSockets = 512

// A socketSet owns its sockets.
type socketSet struct {
	mu      sync.Mutex
	sockets []*socket
	closed  bool
}

func (set *socketSet) add(s *socket) {
	set.mu.Lock()
	defer set.mu.Unlock()
	set.sockets = append(set.sockets, s)
	if set.closed || len(set.sockets) > maxSockets {
		set.sockets[0].close()
		set.sockets = slices.Delete(set.sockets, 0, 1)
	}
}

// take removes the first socket that is wanted and returns it, or nil.
func (set *socketSet) take(wanted func(*socket) bool) *socket {
	set.mu.Lock()
	defer set.mu.Unlock()
	i := slices.IndexFunc(set.sockets, wanted)
	if i < 0 {
		return nil
	}
	s := set.sockets[i]
	set.sockets = slices.Delete(set.sockets, i, i+1)
	return s
}

func (set *socketSet) close() {
	set.mu.Lock()
	defer set.mu.Unlock()
	for _, s := range set.sockets {
		s.close()
	}
	set.sockets, set.closed = nil, true
}
