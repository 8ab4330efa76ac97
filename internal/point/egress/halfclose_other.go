//go:build !unix

package egress

// No sandbox runs here, so this serves only the package's own tests.
func (c *conn) stillReads() bool { return false }
