//go:build linux && (amd64 || arm64)

package sandbox

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"
)

const (
	dnsPort  = 53
	maxQuery = 512 // a power of two, for the filter's mask
)

// networkCalls are connect, and the ways in which C libraries send a question to DNS.
func networkCalls() []match {
	short := condition{2, allBits &^ (maxQuery - 1), []uint32{0}, true}
	return []match{on(unix.SYS_CONNECT), on(unix.SYS_SENDMMSG), on(unix.SYS_SENDTO, short, isOneOf(3, unix.MSG_NOSIGNAL))}
}

func (w *watch) seeNetwork(c *call) {
	switch c.number {
	case unix.SYS_CONNECT:
		w.seeConnect(c)
	case unix.SYS_SENDTO:
		w.seeQuestion(c, c.args[1], c.args[2])
	case unix.SYS_SENDMMSG:
		// The third word of the first message points to its first piece, which is an address and a size.
		var word, piece [16]byte
		if c.read(c.args[1]+16, word[:8]) == nil && c.read(binary.LittleEndian.Uint64(word[:]), piece[:]) == nil {
			w.seeQuestion(c, binary.LittleEndian.Uint64(piece[:]), binary.LittleEndian.Uint64(piece[8:]))
		}
	}
}

func (w *watch) seeConnect(c *call) {
	raw := make([]byte, min(uint32(c.args[2]), unix.SizeofSockaddrAny))
	if c.read(c.args[1], raw) != nil {
		return
	}
	a := Attempt{Action: Connect, Standing: Outside, Thread: int(c.pid)}
	address, socket := parseSocketAddress(raw)
	switch {
	case socket != "":
		if name, err := c.absolute(unix.AT_FDCWD, socket); err == nil {
			w.view.judge(a, name, false, w.report)
		}
		return
	case address.Port() == 0: // the C library's way to sort addresses
		return
	case slices.Contains([]string{"127.0.0.1:53", "[::1]:53"}, address.String()) && c.isUDP(int32(c.args[0])): // Go's, for those of localhost
		return
	case address.Port() == dnsPort:
		a.Action = LookUp
	case !address.Addr().IsLoopback() && !address.Addr().IsUnspecified():
		a.Target = address.String()
	case c.isUDP(int32(c.args[0])): // that again, or a message to itself
		return
	default:
		a.Target = address.String()
		if w.view.listens(c, address.Port()) || w.view.loopback != nil && w.view.loopback.serves(onLoopback(address)) {
			a.Standing = Permitted
		}
	}
	w.report(a)
}

func (c *call) isUDP(socket int32) bool {
	var protocol [32]byte
	n, err := unix.Getxattr(c.proc("fd/"+strconv.Itoa(int(socket))), "system.sockprotoname", protocol[:])
	return err == nil && strings.HasPrefix(string(protocol[:n]), "UDP")
}

// parseSocketAddress returns an IP address, or the path of a unix socket, or neither.
func parseSocketAddress(raw []byte) (address netip.AddrPort, path string) {
	if len(raw) < 3 {
		return address, ""
	}
	family := binary.LittleEndian.Uint16(raw)
	switch {
	case family == unix.AF_UNIX:
		path, _, _ = strings.Cut(string(raw[2:]), "\x00")
	case family == unix.AF_INET && len(raw) >= 8:
		address = netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:])), binary.BigEndian.Uint16(raw[2:]))
	case family == unix.AF_INET6 && len(raw) >= 24:
		address = netip.AddrPortFrom(netip.AddrFrom16([16]byte(raw[8:])).Unmap(), binary.BigEndian.Uint16(raw[2:]))
	}
	return address, path
}

func (w *watch) seeQuestion(c *call, address, size uint64) {
	if size >= maxQuery {
		return
	}
	message := make([]byte, size)
	if c.read(address, message) != nil {
		return
	}
	if name := nameAsked(message); name != "" {
		w.report(Attempt{Action: LookUp, Target: name, Standing: Outside, Thread: int(c.pid)})
	}
}

// nameAsked returns the name whose address a DNS message asks for, if it is such a message.
func nameAsked(message []byte) string {
	var parser dnsmessage.Parser
	header, err := parser.Start(message)
	if err != nil || header.Response || header.OpCode != 0 || !header.RecursionDesired {
		return ""
	}
	q, err := parser.Question()
	if err != nil || q.Class != dnsmessage.ClassINET || q.Type != dnsmessage.TypeA && q.Type != dnsmessage.TypeAAAA {
		return ""
	}
	return strings.TrimSuffix(q.Name.String(), ".")
}

// listens reports whether a port of the sandbox's loopback is served, by the host or by the process itself.
func (v *view) listens(c *call, port uint16) bool {
	if v.ports[port] || v.tier != Namespaces {
		return v.ports[port]
	}
	for _, table := range []string{"tcp", "tcp6"} {
		if isBound(c.proc("net/"+table), port) {
			v.ports[port] = true
			return true
		}
	}
	return false
}

// isBound reads one of the kernel's tables of sockets.
func isBound(table string, port uint16) bool {
	file, err := os.Open(table)
	if err != nil {
		return false
	}
	defer file.Close()
	suffix := fmt.Sprintf(":%04X", port)
	for lines := bufio.NewScanner(file); lines.Scan(); {
		if fields := strings.Fields(lines.Text()); len(fields) > 1 && strings.HasSuffix(fields[1], suffix) {
			return true
		}
	}
	return false
}
