//go:build linux && (amd64 || arm64)

package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/sandbox/shim"
)

// furnish gives the namespaces tier what programs take for granted on any machine.
// None of it is the host's, and where a path shows the host's own, that wins.
func furnish(plan *shim.Plan, gated []Path) {
	plan.Rules = append(plan.Rules,
		Path{Path: "/", Access: shim.ListOnly}, Path{Path: "/proc", Access: Read},
		Path{Path: shim.SharedMemory, Access: Write}, Path{Path: shim.Terminals, Access: shim.Device})
	for _, file := range accountFiles(Namespaces, plan) {
		if !isTaken(plan, file.Path) {
			plan.Files = append(plan.Files, file)
			plan.Rules = append(plan.Rules, Path{Path: file.Path, Access: Read})
		}
	}
	for _, folder := range ScratchFolders() {
		if !isTaken(plan, folder) && !showsPipeBelow(slices.Concat(plan.Mounts, gated), folder) {
			plan.Scratch = append(plan.Scratch, folder)
			plan.Rules = append(plan.Rules, Path{Path: folder, Access: Write})
		}
	}
}

// isTaken reports whether one of the host's paths or links is at name, or above it.
func isTaken(plan *shim.Plan, name string) bool {
	return slices.ContainsFunc(plan.Mounts, func(m Path) bool { return pathname.Within(name, m.Path) }) ||
		slices.ContainsFunc(plan.Links, func(l Link) bool { return l.Target != "" && pathname.Within(name, l.Path) })
}

// showsPipeBelow reports whether a read-only mount below folder holds a named pipe. Landlock's
// right to write in a folder reaches all that is mounted below it, and a read-only
// mount stops every write but one to a pipe.
func showsPipeBelow(mounts []Path, folder string) (found bool) {
	for _, mount := range mounts {
		if isWritable(mounts, mount.Path) || !pathname.Within(mount.Path, folder) {
			continue
		}
		_ = filepath.WalkDir(mount.Path, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type() == fs.ModeNamedPipe && !isWritable(mounts, name) {
				found = true
				return fs.SkipAll
			}
			return nil
		})
	}
	return found
}

func isWritable(mounts []Path, name string) bool {
	return slices.ContainsFunc(mounts, func(m Path) bool { return m.Access&Write != 0 && pathname.Within(name, m.Path) })
}

// nameServer cannot be reached. It is not the address of localhost, so that a question to it can be told from a sorting of addresses.
const nameServer = "127.0.0.53"

// accountFiles make up a machine with one user, one group and no other host.
func accountFiles(tier Tier, plan *shim.Plan) []shim.OwnFile {
	name, group := ownNames()
	home := valueIn(plan.Env, "HOME")
	if strings.ContainsAny(home, ":\n") {
		home = plan.Private + shim.HomeDir
	}
	hosts := "127.0.0.1 localhost\n"
	if tier == Namespaces { // a resolver sorts two addresses with a UDP socket, which the other tier refuses
		hosts += "::1 localhost\n"
	}
	return []shim.OwnFile{
		{Path: "/etc/passwd", Content: fmt.Sprintf("%s:x:%d:%d::%s:/bin/sh\n", name, os.Geteuid(), os.Getegid(), home)},
		{Path: "/etc/group", Content: fmt.Sprintf("%s:x:%d:\n", group, os.Getegid())},
		{Path: "/etc/hosts", Content: hosts},
		{Path: "/etc/resolv.conf", Content: "nameserver " + nameServer + "\n"},
		{Path: "/etc/nsswitch.conf", Content: "passwd: files\ngroup: files\nhosts: files dns\nservices: files\nprotocols: files\n"},
	}
}

// ownNames returns the names of the host's user and group, and makes up those that it lacks.
var ownNames = sync.OnceValues(func() (name, group string) {
	name, group = "user", "user"
	if account, err := user.LookupId(strconv.Itoa(os.Geteuid())); err == nil && account.Username != "" {
		name = account.Username
	}
	if found, err := user.LookupGroupId(strconv.Itoa(os.Getegid())); err == nil && found.Name != "" {
		group = found.Name
	}
	return name, group
})

func valueIn(env []string, name string) string {
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
