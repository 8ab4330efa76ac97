package egress

import (
	"net/netip"
	"slices"
	"sync"
)

type addressRanges struct {
	internal []netip.Prefix // beyond what netip.Addr's own methods know
	global6  netip.Prefix
	nat64    netip.Prefix
	sixTo4   netip.Prefix
}

var ranges = sync.OnceValue(func() addressRanges {
	prefix := netip.MustParsePrefix
	return addressRanges{
		internal: []netip.Prefix{
			prefix("0.0.0.0/8"),        // this network; Linux takes 0.0.0.0 for loopback
			prefix("100.64.0.0/10"),    // carrier NAT, and overlay networks
			prefix("168.63.129.16/32"), // Azure's platform address, which looks public
			prefix("192.0.0.0/24"),     // protocol assignments
			prefix("198.18.0.0/15"),    // benchmarking, often used as private space
			prefix("240.0.0.0/4"),      // reserved, likewise
			prefix("2001::/32"),        // Teredo, which hides an IPv4 address
		},
		global6: prefix("2000::/3"),
		nat64:   prefix("64:ff9b::/96"),
		sixTo4:  prefix("2002::/16"),
	}
})

// public reports whether addr belongs to the internet, rather than to the
// host or its own network. An IPv6 address that wraps an IPv4 one is judged by that.
func public(addr netip.Addr) bool {
	r := ranges()
	addr = addr.Unmap()
	b := addr.As16()
	switch {
	case r.nat64.Contains(addr):
		return public(netip.AddrFrom4([4]byte(b[12:])))
	case r.sixTo4.Contains(addr):
		return public(netip.AddrFrom4([4]byte(b[2:6])))
	case addr.Is6() && !r.global6.Contains(addr):
		return false
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() &&
		!slices.ContainsFunc(r.internal, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// localhost is what that name means here, whatever a resolver would say.
func localhost() []netip.Addr {
	return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
}
