// Package egress is the host's side of a sandbox's network.
//
// A [Proxy] holds network:connect: it checks the destination of each plain
// request and each tunnel. An [Upstream] holds llm:invoke or one
// credential:use: it forwards listed routes to one service and adds a secret
// that the skill never sees. Of a model's API it also reads each request, which
// could otherwise have the service contact any host. [Serve] puts either on a listener, with limits on
// size, time and connections.
//
// None of this confines anything alone. It counts only for a process that has
// no other way out, and each value serves one skill: the listener is the
// skill's identity.
//
// Not enforced: what goes through a tunnel (so a granted front can lead to
// other sites behind it), and what an upstream puts in a reply's body (so one
// that echoes its request reveals the secret).
package egress
