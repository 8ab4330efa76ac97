//go:build !unix

package observe

// userMay is never asked on this system, which has no sandbox.
func userMay(string, bool) bool { return true }
