//go:build linux && (amd64 || arm64)

package sandbox

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/point/sandbox/shim"
)

// planDiscarding has every writable path mounted as a copy, if the spec asks for that.
func planDiscarding(spec *Spec, plan *shim.Plan) error {
	switch {
	case !spec.Discards:
		return nil
	case spec.Tier != Namespaces || spec.Shared != nil:
		return fmt.Errorf("writes can be thrown away only in a sandbox of its own in the %s tier, and this one is in the %s tier", Namespaces, spec.Tier)
	}
	// Nothing needs a pin, since no name of the host's can change.
	plan.Discards, plan.Mounts = true, mounts(plan.Rules, nil)
	return nil
}

// overlayCapabilities is what overlayfs needs of whoever mounts it, for its own
// folders and to copy a file with its owner and mode. The skill has none of them.
func overlayCapabilities() []uintptr {
	return []uintptr{unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN}
}
