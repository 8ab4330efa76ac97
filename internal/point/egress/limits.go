package egress

import (
	"time"

	"github.com/skillhold/skillhold/internal/base/budget"
)

const (
	maxConnections = 256 // open at once on one listener, tunnels included
	maxHeaderBytes = 64 << 10
	headerTimeout  = 10 * time.Second
	bodyTimeout    = 30 * time.Second // between two pieces of a request's body
	idleTimeout    = 2 * time.Minute  // between two requests on a connection

	// Only an upstream bounds a body: a plain request could go through a tunnel instead.
	maxUpstreamBody = 64 << 20

	dialTimeout = 10 * time.Second // for each of DNS, connecting and the TLS handshake

	// These two are long because a model may think for minutes before its first byte.
	replyTimeout  = 10 * time.Minute
	tunnelTimeout = 10 * time.Minute // with no byte in either direction
)

// allBodies bounds the bodies that are held to be checked, over all upstreams. Memory is the process's, so this is too.
var allBodies = budget.New(maxUpstreamBody + 32<<20)
