//go:build linux && (amd64 || arm64)

package shim

import (
	"errors"
	"strings"

	"golang.org/x/sys/unix"
)

// root is the file system that the skill will see, while it is being built.
type root struct {
	fd     int
	bare   int            // the same, without what is mounted on it
	shared *sharedFolders // nil unless the private folders are a keeper's
}

// enterRoot replaces the host's file system with one that has only the plan's paths.
func enterRoot(plan *Plan) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return failed(OpMount, "/", err)
	}
	fd, err := newRootFileSystem(plan)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	// A mount on top of / changes no lookup, so the host's paths stay in reach.
	if err := unix.MoveMount(fd, "", unix.AT_FDCWD, "/", unix.MOVE_MOUNT_F_EMPTY_PATH); err != nil {
		return failed(OpMount, "/", err)
	}
	bare, err := unix.OpenTree(fd, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_EMPTY_PATH)
	if err != nil {
		return failed(OpMount, "/", err)
	}
	defer func() { _ = control.sendWith(Report{Event: Rooted}, bare) }() // if the host has gone, the next step says so
	r := root{fd: fd, bare: bare}
	if err := r.share(plan); err != nil {
		return err
	}
	defer r.shared.close()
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
	if err := r.makeEntries(plan); err != nil {
		return err
	}
	if err := errors.Join(r.mountProc(), r.mountTerminals()); err != nil {
		return err
	}
	for _, dir := range []string{plan.Private + HomeDir, plan.Private + TempDir} {
		if err := r.mountPrivate(dir, 0o700); err != nil {
			return err
		}
	}
	if err := r.mountScratch(SharedMemory, 0o700, plan); err != nil {
		return err
	}
	for _, dir := range plan.Scratch {
		if err := r.mountScratch(dir, 0o1777, plan); err != nil {
			return err
		}
	}
	for number, mount := range plan.Mounts {
		var err error
		if plan.Discards && mount.Access&Write != 0 && mount.Access&Device == 0 {
			err = r.mountCopy(mount, number)
		} else {
			err = r.bind(mount, mount.Path)
		}
		if err != nil {
			return err
		}
	}
	for _, path := range plan.Covers {
		if err := r.cover(path); err != nil {
			return err
		}
	}
	return nil
}

func (r root) makeEntries(plan *Plan) error {
	for _, link := range append(plan.Links, Link{Path: PrivateRoot}) {
		if err := r.link(link); err != nil {
			return failed("create", link.Path, err)
		}
	}
	for _, file := range plan.Files {
		if err := r.write(file); err != nil {
			return err
		}
	}
	if len(plan.Covers) == 0 {
		return nil
	}
	return r.makeBlanks()
}

// mountScratch keeps read-only those folders in it that stand for the host's, on the way
// to a path or to the working directory. A write beside a grant then fails, and is not lost.
func (r root) mountScratch(dir string, mode uint32, plan *Plan) error {
	own, err := r.openFolder(dir)
	if err != nil {
		return failed("create", dir, err)
	}
	defer unix.Close(own)
	if err := r.mountPrivate(dir, mode); err != nil {
		return err
	}
	var names []string
	for _, link := range plan.Links {
		if link.Target == "" {
			link.Path += "/"
		}
		names = append(names, link.Path)
	}
	for _, mount := range plan.Mounts {
		names = append(names, mount.Path)
	}
	for _, file := range plan.Files {
		names = append(names, file.Path)
	}
	done := map[string]bool{"": true}
	for _, name := range names {
		below, inside := strings.CutPrefix(name, dir+"/")
		first, _, leadsOn := strings.Cut(below, "/")
		if !inside || !leadsOn || done[first] {
			continue
		}
		done[first] = true
		if err := r.link(Link{Path: dir + "/" + first}); err != nil {
			return failed("create", dir+"/"+first, err)
		}
		if err := r.mountFolder(own, first, dir+"/"+first, Read); err != nil {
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
