//go:build !unix

package draft

// mayWrite need not tell: no sandbox starts here.
func mayWrite(string) bool { return true }
