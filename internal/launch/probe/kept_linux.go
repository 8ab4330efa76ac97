package probe

import (
	"crypto/sha256"
	"fmt"
	"os"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"
)

// A pass is kept in the user's keyring in the kernel. That ends with the boot, and
// no grant reaches it, as any file could be reached: both tiers refuse its system calls.

const (
	passSeconds = 3600
	// passSlots bounds the share of the user's small quota of keys.
	passSlots = 64
)

// describeProcess returns what a probe's result depends on, besides the kernel and the profile.
// It fails under a seccomp filter, which cannot be read, and could make a step only seem to work.
func describeProcess() (string, bool) {
	filtered, err := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0)
	var binary unix.Stat_t
	var capabilities [2]unix.CapUserData
	if err != nil || filtered != 0 || unix.Stat("/proc/self/exe", &binary) != nil ||
		unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &capabilities[0]) != nil {
		return "", false
	}
	label, _ := os.ReadFile("/proc/self/attr/current") // there is none without a security module
	text := fmt.Sprint(binary.Dev, binary.Ino, binary.Size, binary.Mtim, binary.Ctim, os.Geteuid(), os.Getegid(), capabilities, string(label))
	for _, kind := range []string{"user", "mnt", "net", "pid"} {
		namespace, _ := os.Readlink("/proc/self/ns/" + kind) // a kernel may lack a kind
		text += namespace
	}
	return text, true
}

func slotOf(pass [sha256.Size]byte) string {
	return "skillhold:probed:" + strconv.Itoa(int(pass[0]%passSlots))
}

func hasPass(pass [sha256.Size]byte) bool {
	key, err := unix.KeyctlSearch(unix.KEY_SPEC_USER_KEYRING, "user", slotOf(pass), 0)
	if err != nil {
		return false
	}
	var kept [sha256.Size]byte
	size, err := unix.KeyctlBuffer(unix.KEYCTL_READ, key, kept[:], 0)
	return err == nil && size == len(kept) && kept == pass
}

// keepPass may fail, and the next start then probes again.
func keepPass(pass [sha256.Size]byte) {
	// Only its possessor can set a new key up, and a service does not possess the user's keyring. A thread possesses its own.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	const allForPossessorAndUser = 0x3f3f0000
	key, err := unix.AddKey("user", slotOf(pass), pass[:], unix.KEY_SPEC_THREAD_KEYRING)
	if err == nil {
		err = unix.KeyctlSetperm(key, allForPossessorAndUser)
	}
	if err == nil {
		_, err = unix.KeyctlInt(unix.KEYCTL_SET_TIMEOUT, key, passSeconds, 0, 0)
	}
	if err == nil {
		_, _ = unix.KeyctlInt(unix.KEYCTL_LINK, key, unix.KEY_SPEC_USER_KEYRING, 0, 0)
	}
}
