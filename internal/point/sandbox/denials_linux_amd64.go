package sandbox

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_X86_64

// This architecture keeps older forms of calls that are denied in their newer ones.

func legacySetIDDenials() []denial {
	return []denial{
		deny(unix.SYS_CREAT, hasAnyOf(1, setID)),
		deny(unix.SYS_MKNOD, hasAnyOf(1, setID)),
		deny(unix.SYS_OPEN, hasAnyOf(1, creates), hasAnyOf(2, setID)),
	}
}

func legacyChmodCalls(bits uint32) []match { return []match{on(unix.SYS_CHMOD, hasAnyOf(1, bits))} }

func legacyChanges() map[uint32]func(a [6]uint64) change {
	const here, link = unix.AT_FDCWD, unix.AT_SYMLINK_NOFOLLOW
	return map[uint32]func(a [6]uint64) change{
		unix.SYS_CHMOD:     func(a [6]uint64) change { return change{here, a[0], 0, setMode(a[1])} },
		unix.SYS_CHOWN:     func(a [6]uint64) change { return change{here, a[0], 0, setOwner(a[1], a[2])} },
		unix.SYS_LCHOWN:    func(a [6]uint64) change { return change{here, a[0], link, setOwner(a[1], a[2])} },
		unix.SYS_UTIME:     func(a [6]uint64) change { return change{here, a[0], 0, setTimes(a[1], seconds)} },
		unix.SYS_UTIMES:    func(a [6]uint64) change { return change{here, a[0], 0, setTimes(a[1], microseconds)} },
		unix.SYS_FUTIMESAT: func(a [6]uint64) change { return change{int32(a[0]), a[1], 0, setTimes(a[2], microseconds)} },
	}
}
