package observe

import (
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/sandbox"
)

// habits knows what programs try of their own accord, and do well without.
type habits struct {
	skillDirs []string
	done      map[habit]bool
}

// A habit is something that one thread does once.
type habit struct {
	thread int
	target string
}

const nameService = "/etc/nsswitch.conf"

var (
	// machineFacts are trees that runtimes read to learn about the machine, and caches that they would like to share.
	machineFacts = []string{
		"/sys", "/etc/ld.so.preload", "/etc/selinux", "/etc/gitconfig", "/etc/gitattributes", "/etc/locale.alias", "/etc/timezone",
		"/etc/inputrc", "/etc/terminfo", "/etc/machine-id", "/etc/gnutls", "/etc/gcrypt", "/etc/gss", "/etc/perl",
		"/var/run/nscd", "/run/nscd", "/run/systemd", "/var/cache/fontconfig", "/var/spool/libreoffice", nameService,
	}
	// nameDatabases are what the C library opens after the name service's settings.
	nameDatabases = []string{"/etc/passwd", "/etc/group", "/etc/hosts", "/etc/host.conf", "/etc/resolv.conf", "/etc/gai.conf"}
	// pythonLandmarks are what Python looks for beside and above its own file.
	pythonLandmarks = []string{"pyvenv.cfg", "pybuilddir.txt"}
)

// explain reports whether an attempt is a habit, and so no denial.
func (h *habits) explain(a sandbox.Attempt) bool {
	within := func(tree string) bool { return pathname.Within(a.Target, tree) }
	base := path.Base(a.Target)
	switch {
	case a.Target == nameService:
		h.first(a)
		return true
	case a.Standing == sandbox.MissingInHome:
		return false
	case slices.ContainsFunc(machineFacts, within):
		return !a.Action.Writes() || within("/var")
	case within("/dev"):
		return a.Action == sandbox.Look || a.Action == sandbox.List || within("/dev/pts") || a.Target == "/dev/log"
	case slices.Contains(nameDatabases, a.Target):
		// The resolver reads its own settings first, and for a number nothing else.
		isResolvers := strings.HasSuffix(base, ".conf")
		return a.Action == sandbox.Look && isResolvers || a.CloseOnExec && a.Action == sandbox.Open && (isResolvers || h.done[habit{a.Thread, nameService}])
	case a.Action.Writes():
		return strings.Contains(a.Target+"/", "/__pycache__/") || base == "index.lock" && onlyReads(arguments(a))
	case a.Action == sandbox.Open && a.Spelled == "." && a.CloseOnExec:
		return true // as find does, to come back to it
	case slices.Contains(pythonLandmarks, base) || strings.HasSuffix(base, "._pth"):
		return isProgramOf(a, "python")
	case a.Action == sandbox.List && !a.Relative:
		return isProgramOf(a, "python") && isFirstOnImportPath(a) && h.first(a)
	case base == "package.json" && !a.Relative:
		// Node asks each folder above a script what type of module that is.
		above := func(dir string) bool { return pathname.Within(dir, path.Dir(a.Target)) }
		return isProgramOf(a, "node") && (slices.ContainsFunc(h.skillDirs, above) || above(procLink(a, "cwd"))) && (a.Action == sandbox.Look || h.first(a))
	}
	return false
}

// first reports whether the thread has not tried this before. A second try is the script's own.
func (h *habits) first(a sandbox.Attempt) bool {
	if h.done == nil || len(h.done) == MaxKept {
		h.done = map[habit]bool{}
	}
	was := h.done[habit{a.Thread, a.Target}]
	h.done[habit{a.Thread, a.Target}] = true
	return !was
}

// isFirstOnImportPath reports whether a folder is Python's working directory or its script's, which it lists at the first import.
func isFirstOnImportPath(a sandbox.Attempt) bool {
	cwd := procLink(a, "cwd")
	for _, word := range arguments(a) {
		if !path.IsAbs(word) {
			word = path.Join(cwd, word)
		}
		if path.Ext(word) == ".py" {
			return path.Dir(word) == a.Target
		}
	}
	return cwd == a.Target
}

// onlyReads reports whether a command is one for which git refreshes its index if it can.
func onlyReads(command []string) bool {
	return slices.ContainsFunc(command, func(word string) bool { return word == "status" || word == "diff" || word == "describe" })
}

// isHomeScratch reports whether a folder of the home is one that programs make where it is missing.
func isHomeScratch(inHome string) bool {
	return slices.ContainsFunc([]string{"/.cache", "/.config", "/.local", "/.npm"}, func(tree string) bool { return pathname.Within(inHome, tree) })
}

func isProgramOf(a sandbox.Attempt, runtime string) bool {
	return strings.HasPrefix(path.Base(procLink(a, "exe")), runtime)
}

func procFile(a sandbox.Attempt, name string) string {
	return "/proc/" + strconv.Itoa(a.Thread) + "/" + name
}

func procLink(a sandbox.Attempt, name string) string {
	target, _ := os.Readlink(procFile(a, name)) // a caller that has died has no habits
	return target
}

// arguments returns the first words of the caller's command.
func arguments(a sandbox.Attempt) []string {
	file, err := os.Open(procFile(a, "cmdline"))
	if err != nil {
		return nil
	}
	defer file.Close()
	start := make([]byte, 8<<10)
	n, _ := file.Read(start)
	return strings.Split(strings.TrimSuffix(string(start[:n]), "\x00"), "\x00")
}
