//go:build !unix

package cli

import "os"

func relayedSignals() []os.Signal { return []os.Signal{os.Interrupt} }
