package kernel

import (
	"fmt"

	"github.com/skillhold/skillhold/internal/base/kinds"
)

// Errno is why a call failed. Its value is what [Task.Syscall] returns.
type Errno int64

// The results of a call that fails.
const (
	ErrInvalid               Errno = -1 // a bad argument, an unknown target or a full table
	ErrCapNotHeld            Errno = -2 // the caller has no capability for the resource
	ErrCapInsufficientRights Errno = -3 // the capability lacks a right that the call needs
	ErrCapNotGrantable       Errno = -4 // the capability lacks RightGrant
	ErrCapRevoked            Errno = -6 // the capability is from an earlier generation
)

// Error describes the result.
func (e Errno) Error() string {
	switch e {
	case ErrInvalid:
		return "not found or invalid"
	case ErrCapNotHeld:
		return "capability not held"
	case ErrCapInsufficientRights:
		return "capability has insufficient rights"
	case ErrCapNotGrantable:
		return "capability not grantable"
	case ErrCapRevoked:
		return "capability revoked"
	}
	return fmt.Sprintf("result %d", int64(e))
}

func (e Errno) because(format string, args ...any) error {
	return fmt.Errorf("%w: %s", e, fmt.Sprintf(format, args...))
}

// denial is the gate's refusal. It has no fields, so it cannot describe the
// target, and returning it does not allocate.
type denial struct{}

func (denial) Error() string {
	return "capability not held: to read other tasks or the system, declare " + kinds.Introspect + " (INTROSPECT with READ)"
}

func (denial) Unwrap() error { return ErrCapNotHeld }
