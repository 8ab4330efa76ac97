package egress

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

// A fakeNetwork stands in for DNS and the dialer. Whatever address is dialled,
// the connection goes to the test's own server.
type fakeNetwork struct {
	answers [][]string // for each lookup in turn; the last one repeats
	down    string     // an address that refuses
	mu      sync.Mutex
	lookups []string
	dialled []string
}

func (n *fakeNetwork) install(t testing.TB, cfg ProxyConfig) ProxyConfig {
	s := newSite(t, httptest.NewServer, hello)
	cfg.Lookup = func(_ context.Context, _, host string) (found []netip.Addr, _ error) {
		n.mu.Lock()
		defer n.mu.Unlock()
		for _, text := range n.answers[min(len(n.lookups), len(n.answers)-1)] {
			found = append(found, netip.MustParseAddr(text))
		}
		n.lookups = append(n.lookups, host)
		return found, nil
	}
	cfg.Dial = func(_ context.Context, _, address string) (net.Conn, error) {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.dialled = append(n.dialled, address)
		if address == n.down {
			return nil, errors.New("down")
		}
		return net.Dial("tcp", s.addr)
	}
	return cfg
}

func (n *fakeNetwork) seen() (lookups, dialled []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.lookups), slices.Clone(n.dialled)
}

func TestPublic(t *testing.T) {
	for _, text := range []string{
		"0.0.0.0", "0.1.2.3", "10.0.0.1", "100.64.0.1", "100.100.100.200", "127.0.0.1", "127.255.0.9", "168.63.129.16",
		"169.254.169.254", "172.16.0.1", "172.31.255.255", "192.0.0.192", "192.168.1.1", "198.19.0.1", "224.0.0.1",
		"240.0.0.1", "255.255.255.255", "::", "::1", "::127.0.0.1", "::ffff:10.0.0.1", "fc00::1", "fd00:ec2::254", "fe80::1",
		"fe80::1%eth0", "2001:db8::1%eth0", "fec0::1", "ff02::1", "64:ff9b::7f00:1", "64:ff9b:1::1", "2002:a00:1::1", "2001::1",
	} {
		assert.False(t, public(netip.MustParseAddr(text)), text)
	}
	for _, text := range []string{"203.0.113.7", "172.32.0.1", "100.128.0.1", "::ffff:203.0.113.7", "2001:db8::1", "64:ff9b::cb00:7107", "2002:cb00:7107::1"} {
		assert.True(t, public(netip.MustParseAddr(text)), text)
	}
	assert.False(t, public(netip.Addr{}))
}

func TestAddressGuard(t *testing.T) {
	const name = "api.example:80"
	for _, c := range []struct {
		name, dest, down string
		also, answer     []string
		status           int
		dialled          []string
	}{
		{name: "public", dest: name, answer: []string{"203.0.113.7"}, status: 200, dialled: []string{"203.0.113.7:80"}},
		{name: "private", dest: name, answer: []string{"10.0.0.5"}, status: 403},
		{name: "loopback", dest: name, answer: []string{"127.0.0.1", "::1"}, status: 403},
		{name: "link-local", dest: name, answer: []string{"169.254.169.254"}, status: 403},
		{name: "mapped", dest: name, answer: []string{"::ffff:192.168.0.1"}, status: 403},
		{name: "no answer", dest: name, status: 502},
		{name: "mixed", dest: name, answer: []string{"10.0.0.5", "203.0.113.7"}, status: 200, dialled: []string{"203.0.113.7:80"}},
		{name: "no falling back to private", dest: name, answer: []string{"203.0.113.7", "10.0.0.5"}, down: "203.0.113.7:80", status: 502, dialled: []string{"203.0.113.7:80"}},
		{name: "second address", dest: name, answer: []string{"2001:db8::1", "203.0.113.7"}, down: "[2001:db8::1]:80", status: 200, dialled: []string{"[2001:db8::1]:80", "203.0.113.7:80"}},
		{name: "address granted too", dest: name, also: []string{"10.0.0.5:80"}, answer: []string{"10.0.0.5"}, status: 200, dialled: []string{"10.0.0.5:80"}},
		{name: "address granted on another port", dest: name, also: []string{"10.0.0.5:81"}, answer: []string{"10.0.0.5"}, status: 403},
		{name: "localhost granted too", dest: name, also: []string{"localhost:80"}, answer: []string{"127.0.0.1"}, status: 200, dialled: []string{"127.0.0.1:80"}},
		{name: "localhost is not all of loopback", dest: name, also: []string{"localhost:80"}, answer: []string{"127.0.0.53"}, status: 403},
		{name: "literal", dest: "10.0.0.5:80", status: 200, dialled: []string{"10.0.0.5:80"}},
		{name: "localhost ignores DNS", dest: "localhost:80", answer: []string{"10.0.0.5"}, status: 200, dialled: []string{"127.0.0.1:80"}},
	} {
		for _, prefix := range []string{"CONNECT ", "GET http://"} {
			t.Run(c.name+"/"+prefix[:3], func(t *testing.T) {
				network := &fakeNetwork{answers: [][]string{c.answer}, down: c.down}
				got := ask(t, startProxy(t, network.install(t, granting(append(c.also, c.dest)...))), prefix+c.dest)
				assert.Equal(t, c.status, got.status, got.body)
				if c.status == http.StatusForbidden {
					assert.Contains(t, got.body, "also needs network:connect:")
				}
				_, dialled := network.seen()
				assert.Equal(t, c.dialled, dialled)
			})
		}
	}
}

func TestNameIsResolvedOncePerRequestAndOnlyIfGranted(t *testing.T) {
	network := &fakeNetwork{answers: [][]string{{"203.0.113.7"}, {"10.0.0.5"}}}
	proxy := startProxy(t, network.install(t, granting("api.example:80")))
	assert.Equal(t, http.StatusForbidden, ask(t, proxy, "GET http://stolen.other.example/").status)
	assert.Equal(t, http.StatusOK, ask(t, proxy, "GET http://API.example./").status)
	assert.Equal(t, http.StatusForbidden, ask(t, proxy, "GET http://api.example/").status)
	lookups, dialled := network.seen()
	assert.Equal(t, []string{"api.example", "api.example"}, lookups)
	assert.Equal(t, []string{"203.0.113.7:80"}, dialled)
}
