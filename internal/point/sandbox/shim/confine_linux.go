//go:build linux && (amd64 || arm64)

package shim

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"
)

// confineThread confines the calling thread, and so all that it starts, for good.
func confineThread(plan *Plan, rules ruleset) error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return failed("set no_new_privs", "", err)
	}
	if err := dropCapabilities(); err != nil {
		return failed("drop capabilities", "", err)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(rules.fd), 0, 0); errno != 0 {
		return failed("enforce the Landlock ruleset", "", errno)
	}
	return installFilters(plan)
}

func dropCapabilities() error {
	// Only a privileged process may shrink its bounding set. For the others,
	// no_new_privs is enough: no execution gains what the permitted set lacks.
	for capability := uintptr(0); ; capability++ {
		err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
		if errors.Is(err, unix.EINVAL) || errors.Is(err, unix.EPERM) {
			break
		} else if err != nil {
			return err
		}
	}
	var none [2]unix.CapUserData // emptying these empties the ambient set too
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}

// InstallFilter puts the calling thread under a seccomp program.
func InstallFilter(filter string, flags uintptr) error {
	if _, errno := install(filter, flags); errno != 0 {
		return errno
	}
	return nil
}

// install returns the listener, if the flags ask for one.
func install(filter string, flags uintptr) (int, unix.Errno) {
	code := []byte(filter)
	program := unix.SockFprog{
		Len:    uint16(len(code) / unix.SizeofSockFilter),
		Filter: (*unix.SockFilter)(unsafe.Pointer(unsafe.SliceData(code))),
	}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	return int(listener), errno
}
