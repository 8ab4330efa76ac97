package shim

// ABI is a version of Landlock's interface.
type ABI int

// The first version that can deny each thing. No other code knows these numbers.
const (
	DeniesTruncation     ABI = 3 // Linux 6.2, and the least that a sandbox needs
	DeniesDeviceRequests ABI = 5 // Linux 6.10
	DeniesSignals        ABI = 6 // Linux 6.12; abstract unix sockets too
	DeniesForeignSockets ABI = 9 // Linux 7.1: a named unix socket that was made outside the sandbox
)
