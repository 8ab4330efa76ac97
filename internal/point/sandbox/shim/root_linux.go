//go:build linux && (amd64 || arm64)

package shim

import (
	"errors"
	"strings"

	"golang.org/x/sys/unix"
)

// ownRules covers what the namespaces tier makes itself.
func ownRules() []Rule {
	return []Rule{{Path: "/", Access: listOnly}, {Path: "/proc", Access: Read}, {Path: "/dev/shm", Access: Write}}
}

// root is the file system that the skill will see, while it is being built.
type root struct{ fd int }

// enterRoot replaces the host's file system with one that has only the plan's paths.
func enterRoot(plan *Plan) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return failed(OpMount, "/", err)
	}
	fd, err := newFileSystem("tmpfs", 0, "mode", "0755")
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	// A mount on top of / changes no lookup, so the host's paths stay in reach.
	if err := unix.MoveMount(fd, "", unix.AT_FDCWD, "/", unix.MOVE_MOUNT_F_EMPTY_PATH); err != nil {
		return failed(OpMount, "/", err)
	}
	r := root{fd}
	if err := r.fill(plan); err != nil {
		return err
	}
	if err := r.pivot(); err != nil {
		return failed("enter the new root", "", err)
	}
	if err := reopenDeviceStreams(plan.Rules); err != nil {
		return err
	}
	return failed("enter the working directory", plan.Dir, unix.Chdir(plan.Dir))
}

func (r root) fill(plan *Plan) error {
	// Links come before any mount, so that none is ever made in a folder of the host's.
	for _, link := range plan.Links {
		if err := r.link(link); err != nil {
			return failed("create", link.Path, err)
		}
	}
	if err := r.mountProc(); err != nil {
		return err
	}
	for _, dir := range []string{plan.Private + HomeDir, plan.Private + TempDir, "/dev/shm"} {
		if err := r.mountNew(dir, "tmpfs", 0, "mode", "0700"); err != nil {
			return err
		}
	}
	for _, mount := range plan.Mounts {
		if err := r.bind(mount, mount.Path); err != nil {
			return err
		}
	}
	return nil
}

// mountProc shows the skill its own processes. Files that describe the whole
// machine, some of them to root alone, read as empty.
func (r root) mountProc() error {
	if err := r.mountNew("/proc", "proc", unix.MOUNT_ATTR_RDONLY|unix.MOUNT_ATTR_NOEXEC, "hidepid", "ptraceable"); err != nil {
		return err
	}
	for name := range strings.FieldsSeq("cmdline keys interrupts timer_list vmallocinfo slabinfo kpagecount kpageflags kpagecgroup") {
		if unix.Faccessat(r.fd, "proc/"+name, unix.F_OK, 0) != nil {
			continue // this kernel has no such file
		}
		if err := r.bind(Rule{Path: "/dev/null", Access: Device}, "/proc/"+name); err != nil {
			return err
		}
	}
	return nil
}

func (r root) pivot() error {
	if err := unix.MountSetattr(r.fd, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
		return err
	}
	if err := unix.Fchdir(r.fd); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	return unix.Unmount(".", unix.MNT_DETACH)
}

// reopenDeviceStreams swaps the host's /dev/null and its like for the read-only
// mounts of them. Through the host's, a skill of root's could change a device's mode.
func reopenDeviceStreams(rules []Rule) error {
	for stream := range 3 {
		var has, device unix.Stat_t
		if unix.Fstat(stream, &has) != nil || has.Mode&unix.S_IFMT != unix.S_IFCHR {
			continue
		}
		for _, rule := range rules {
			if rule.Access != Device || unix.Stat(rule.Path, &device) != nil || device.Rdev != has.Rdev {
				continue
			}
			fd, err := unix.Open(rule.Path, unix.O_RDWR|unix.O_CLOEXEC, 0)
			if err == nil {
				err = errors.Join(unix.Dup3(fd, stream, 0), unix.Close(fd))
			}
			if err != nil {
				return failed(OpOpen, rule.Path, err)
			}
		}
	}
	return nil
}

func newFileSystem(kind string, attributes int, option, value string) (int, error) {
	context, err := unix.Fsopen(kind, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return -1, failed(OpMount, kind, err)
	}
	defer unix.Close(context)
	if err := errors.Join(unix.FsconfigSetString(context, option, value), unix.FsconfigCreate(context)); err != nil {
		return -1, failed(OpMount, kind, err)
	}
	fd, err := unix.Fsmount(context, unix.FSMOUNT_CLOEXEC, attributes|unix.MOUNT_ATTR_NOSUID|unix.MOUNT_ATTR_NODEV)
	return fd, failed(OpMount, kind, err)
}

func (r root) mountNew(path, kind string, attributes int, option, value string) error {
	fd, err := newFileSystem(kind, attributes, option, value)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return failed(OpMount, path, r.attach(fd, path))
}

// bind mounts one of the host's paths at target.
func (r root) bind(mount Rule, target string) error {
	flags := 0
	if mount.Access == Pin {
		flags = unix.O_NOFOLLOW
	}
	source, err := OpenPath(unix.AT_FDCWD, mount.Path, flags)
	if mount.Optional && IsMissing(err) {
		return nil
	} else if err != nil {
		return failed(OpOpen, mount.Path, err)
	}
	defer unix.Close(source)

	tree, err := unix.OpenTree(source, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_EMPTY_PATH|unix.AT_RECURSIVE)
	if err != nil {
		return failed(OpMount, mount.Path, err)
	}
	defer unix.Close(tree)
	attributes := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_NOSUID}
	if mount.Access&Write == 0 {
		attributes.Attr_set |= unix.MOUNT_ATTR_RDONLY
	}
	if mount.Access&Device == 0 {
		attributes.Attr_set |= unix.MOUNT_ATTR_NODEV
	}
	if err := unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &attributes); err != nil {
		return failed(OpMount, mount.Path, err)
	}
	return failed(OpMount, mount.Path, r.attach(tree, target))
}

// attach puts a detached mount at path, and makes the mount point if there is none.
func (r root) attach(tree int, path string) error {
	target, err := OpenPath(r.fd, path[1:], unix.O_NOFOLLOW)
	if errors.Is(err, unix.ENOENT) {
		if err = r.makeMountPoint(tree, path); err == nil {
			target, err = OpenPath(r.fd, path[1:], 0)
		}
	}
	if err != nil {
		return err
	}
	defer unix.Close(target)
	return unix.MoveMount(tree, "", target, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}

func (r root) makeMountPoint(tree int, path string) error {
	if isDir(tree) {
		return r.link(Link{Path: path})
	}
	return r.create(path, func(dir int, name string) error { return unix.Mknodat(dir, name, unix.S_IFREG|0o644, 0) })
}

func (r root) link(link Link) error {
	return r.create(link.Path, func(dir int, name string) error {
		if link.Target == "" {
			return unix.Mkdirat(dir, name, 0o755)
		}
		return unix.Symlinkat(link.Target, dir, name)
	})
}

// create makes the folders above path, and has mk make its last name. It follows
// no link and enters no other mount, so it only ever writes to the new root.
func (r root) create(path string, mk func(dir int, name string) error) error {
	if path == "/" {
		return nil
	}
	slash := strings.LastIndexByte(path, '/')
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS | unix.RESOLVE_NO_XDEV}
	dir, err := unix.Openat2(r.fd, "."+path[:slash], &how)
	if errors.Is(err, unix.ENOENT) {
		if err = r.link(Link{Path: path[:slash]}); err == nil {
			dir, err = unix.Openat2(r.fd, "."+path[:slash], &how)
		}
	}
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	if err := mk(dir, path[slash+1:]); !errors.Is(err, unix.EEXIST) {
		return err
	}
	return nil
}
