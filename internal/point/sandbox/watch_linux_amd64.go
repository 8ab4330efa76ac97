package sandbox

import "golang.org/x/sys/unix"

// legacyPathCalls are this architecture's older forms of calls.
func legacyPathCalls() []pathCall {
	return []pathCall{
		{on(unix.SYS_OPEN), 0, none, 0, 1, false},
		{on(unix.SYS_CREAT), Create, none, 0, none, false},
		{on(unix.SYS_STAT), Look, none, 0, none, false},
		{on(unix.SYS_LSTAT), Look, none, 0, none, true},
		{on(unix.SYS_ACCESS), Look, none, 0, none, false},
		{on(unix.SYS_READLINK), Look, none, 0, none, true},
		{on(unix.SYS_CHMOD), Alter, none, 0, none, false},
		{on(unix.SYS_CHOWN), Alter, none, 0, none, false},
		{on(unix.SYS_LCHOWN), Alter, none, 0, none, true},
		{on(unix.SYS_UTIME), Alter, none, 0, none, false},
		{on(unix.SYS_UTIMES), Alter, none, 0, none, false},
		{on(unix.SYS_FUTIMESAT), Alter, 0, 1, none, false},
		{on(unix.SYS_MKDIR), MakeFolder, none, 0, none, true},
		{on(unix.SYS_MKNOD), Add, none, 0, none, true},
		{on(unix.SYS_SYMLINK), Add, none, 1, none, true},
		{on(unix.SYS_LINK), Add, none, 1, none, true},
		{on(unix.SYS_UNLINK), Remove, none, 0, none, true},
		{on(unix.SYS_RMDIR), Remove, none, 0, none, true},
		{on(unix.SYS_RENAME), Remove, none, 0, none, true},
		{on(unix.SYS_RENAME), Add, none, 1, none, true},
	}
}

func legacyCallNames() map[uint32]string {
	return map[uint32]string{
		unix.SYS_OPEN: "open", unix.SYS_CREAT: "creat", unix.SYS_MKNOD: "mknod", unix.SYS_CHMOD: "chmod", unix.SYS_CHOWN: "chown",
		unix.SYS_LCHOWN: "lchown", unix.SYS_UTIME: "utime", unix.SYS_UTIMES: "utimes", unix.SYS_FUTIMESAT: "futimesat",
	}
}
