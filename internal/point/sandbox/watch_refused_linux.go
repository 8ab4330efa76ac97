//go:build linux && (amd64 || arm64)

package sandbox

import (
	"cmp"
	"maps"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// refused reports a call that the filter refuses, unless the C library makes it unasked and does without.
func (w *watch) refused(c *call) {
	a := Attempt{Action: Call, Target: callName(c.number), Standing: Outside, Thread: int(c.pid)}
	if c.number == unix.SYS_SOCKET {
		const asTheLibraryDoes = unix.SOCK_CLOEXEC | unix.SOCK_NONBLOCK
		family, kind := uint32(c.args[0]), uint32(c.args[1])
		switch {
		case family == unix.AF_NETLINK && c.args[2] == unix.NETLINK_ROUTE: // to sort addresses
			return
		case family == unix.AF_INET6 && kind == unix.SOCK_DGRAM: // as libcurl does, to learn whether there is IPv6
			return
		case (family == unix.AF_INET || family == unix.AF_INET6) && kind == unix.SOCK_DGRAM|asTheLibraryDoes:
			a.Action, a.Target = LookUp, ""
		}
	}
	w.report(a)
}

func callName(number uint32) string {
	return cmp.Or(callNames()[number], "number "+strconv.Itoa(int(number)))
}

// callNames has the calls that a filter can refuse.
var callNames = sync.OnceValue(func() map[uint32]string {
	names := map[uint32]string{
		unix.SYS_PTRACE: "ptrace", unix.SYS_PROCESS_VM_READV: "process_vm_readv", unix.SYS_PROCESS_VM_WRITEV: "process_vm_writev", unix.SYS_PROCESS_MADVISE: "process_madvise",
		unix.SYS_PIDFD_GETFD: "pidfd_getfd", unix.SYS_KCMP: "kcmp", unix.SYS_SETNS: "setns", unix.SYS_MOUNT: "mount",
		unix.SYS_UMOUNT2: "umount2", unix.SYS_PIVOT_ROOT: "pivot_root", unix.SYS_CHROOT: "chroot", unix.SYS_OPEN_TREE: "open_tree",
		unix.SYS_OPEN_TREE_ATTR: "open_tree_attr", unix.SYS_MOVE_MOUNT: "move_mount", unix.SYS_FSOPEN: "fsopen", unix.SYS_FSPICK: "fspick",
		unix.SYS_MOUNT_SETATTR: "mount_setattr", unix.SYS_OPEN_BY_HANDLE_AT: "open_by_handle_at", unix.SYS_KEYCTL: "keyctl", unix.SYS_ADD_KEY: "add_key",
		unix.SYS_REQUEST_KEY: "request_key", unix.SYS_SYSLOG: "syslog", unix.SYS_BPF: "bpf", unix.SYS_PERF_EVENT_OPEN: "perf_event_open",
		unix.SYS_USERFAULTFD: "userfaultfd", unix.SYS_FANOTIFY_INIT: "fanotify_init", unix.SYS_CLONE: "clone", unix.SYS_UNSHARE: "unshare",
		unix.SYS_IOCTL: "ioctl", unix.SYS_SOCKET: "socket", unix.SYS_SOCKETPAIR: "socketpair", unix.SYS_BIND: "bind",
		unix.SYS_LISTEN: "listen", unix.SYS_KILL: "kill", unix.SYS_SETPRIORITY: "setpriority", unix.SYS_IOPRIO_SET: "ioprio_set",
		unix.SYS_FCHMOD: "fchmod", unix.SYS_FCHMODAT: "fchmodat", unix.SYS_FCHMODAT2: "fchmodat2", unix.SYS_MKNODAT: "mknodat",
		unix.SYS_OPENAT: "openat", unix.SYS_FCHOWN: "fchown", unix.SYS_FCHOWNAT: "fchownat", unix.SYS_UTIMENSAT: "utimensat",
		unix.SYS_SETXATTR: "setxattr", unix.SYS_LSETXATTR: "lsetxattr", unix.SYS_FSETXATTR: "fsetxattr", unix.SYS_SETXATTRAT: "setxattrat",
		unix.SYS_FILE_SETATTR: "file_setattr", unix.SYS_REMOVEXATTR: "removexattr", unix.SYS_LREMOVEXATTR: "lremovexattr", unix.SYS_FREMOVEXATTR: "fremovexattr",
		unix.SYS_REMOVEXATTRAT: "removexattrat", unix.SYS_INOTIFY_ADD_WATCH: "inotify_add_watch", unix.SYS_SHMGET: "shmget", unix.SYS_SHMAT: "shmat",
		unix.SYS_SHMCTL: "shmctl", unix.SYS_SEMGET: "semget", unix.SYS_SEMOP: "semop", unix.SYS_SEMTIMEDOP: "semtimedop",
		unix.SYS_SEMCTL: "semctl", unix.SYS_MSGGET: "msgget", unix.SYS_MSGSND: "msgsnd", unix.SYS_MSGRCV: "msgrcv",
		unix.SYS_MSGCTL: "msgctl", unix.SYS_MQ_OPEN: "mq_open", unix.SYS_MQ_UNLINK: "mq_unlink", unix.SYS_PRLIMIT64: "prlimit64",
		unix.SYS_SCHED_SETAFFINITY: "sched_setaffinity", unix.SYS_SCHED_SETSCHEDULER: "sched_setscheduler", unix.SYS_SCHED_SETPARAM: "sched_setparam", unix.SYS_SCHED_SETATTR: "sched_setattr",
	}
	maps.Copy(names, legacyCallNames())
	return names
})
