//go:build !linux

package probe

import "crypto/sha256"

// No probe passes on this system, so there is nothing to keep.

func describeProcess() (string, bool) { return "", false }

func hasPass([sha256.Size]byte) bool { return false }

func keepPass([sha256.Size]byte) {}
