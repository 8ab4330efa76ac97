//go:build !linux || !(amd64 || arm64)

package conversation_test

import "testing"

func withoutSandbox(_ *testing.T, test func()) { test() }
