package egress

import (
	"errors"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// errTunnelled ends the forwarding of a request whose connection has been taken over.
var errTunnelled = errors.New("the connection became a tunnel")

func wantsWebSocket(h http.Header) bool {
	return httpguts.HeaderValuesContainsToken(h["Upgrade"], "websocket")
}

// declineUpgrade removes an offer of another protocol, such as HTTP/2. The client then goes on in HTTP/1.1.
func declineUpgrade(h http.Header) {
	for _, name := range []string{"Connection", "Upgrade", "Http2-Settings"} {
		delete(h, name)
	}
}

func switchingProtocols(h http.Header) string {
	var greeting strings.Builder
	greeting.WriteString("HTTP/1.1 101 Switching Protocols\r\n")
	_ = h.Write(&greeting) // a Builder does not fail
	return greeting.String() + "\r\n"
}
