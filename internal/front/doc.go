// Package front is the layer that translates between the use cases and a terminal,
// a file format, an MCP client or an agent's hooks. It decides nothing, and may
// import every other layer but testkit.
package front
