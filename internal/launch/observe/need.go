package observe

import (
	"cmp"
	"io/fs"
	"net/netip"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/audit"
	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/manifest"
)

// A key is what makes two denials one. Its kind is empty where no capability describes the attempt.
type key struct{ kind, argument string }

// A need is a denied attempt, and the narrowest thing to grant for it. Policy has not been asked.
type need struct {
	key
	point, request   string
	path             string // the file that was tried, if one was
	isFolder, isLook bool
	files            int    // how many were folded into it
	hopeless         string // why no grant would help, if that is known already
	caveat           string
	tentative        bool // a later attempt may show that it was only a step on the way
	ofService        bool
}

const (
	notByProxy = "the program did not use the proxy in HTTP_PROXY and HTTPS_PROXY, which is the only way out, so a grant alone would not help"
	ifByProxy  = "the grant helps if the program then uses the proxy in HTTP_PROXY"
)

func kindOf(action sandbox.Action) string {
	switch {
	case action.Writes():
		return kinds.Write
	case action == sandbox.Run:
		return kinds.Exec
	}
	return kinds.Read
}

func request(action sandbox.Action, target string) string {
	verb := map[sandbox.Action]string{
		sandbox.Look: "look at", sandbox.Open: "read", sandbox.List: "list", sandbox.Run: "run", sandbox.Alter: "change",
		sandbox.Create: "write", sandbox.MakeFolder: "make the folder", sandbox.Add: "create", sandbox.Remove: "remove",
		sandbox.Connect: "connect to", sandbox.LookUp: "look up", sandbox.Call: "make the system call",
	}[action]
	return verb + " " + cmp.Or(target, "a host's name")
}

// needOf returns false for an attempt that would have failed without a sandbox too.
func (o *Observer) needOf(a sandbox.Attempt) (need, bool) {
	n := need{request: request(a.Action, a.Target)}
	switch {
	case a.Action == sandbox.Call:
		n.argument, n.hopeless = n.request, "the sandbox refuses it in this form to every skill"
	case a.Action == sandbox.LookUp && a.Target == "":
		n.key, n.hopeless, n.tentative = unknownName, notByProxy, true
	case a.Action == sandbox.LookUp:
		n.key, n.hopeless = key{kinds.Connect, a.Target}, notByProxy
	case a.Action == sandbox.Connect && !path.IsAbs(a.Target):
		n.key, n.hopeless = key{kinds.Connect, a.Target}, notByProxy
		// Clients are told to pass the proxy by for the loopback, until the skill has a network.
		address, _ := netip.ParseAddrPort(a.Target)
		if n.tentative = address.Addr().IsLoopback(); n.tentative && !o.cfg.Grant.Allows(kinds.Connect, a.Target) {
			n.hopeless, n.caveat = "", ifByProxy
		}
	default:
		return o.needOfPath(a)
	}
	return n, true
}

var (
	unknownName       = key{argument: "a name"}
	temporaryPrograms = key{kinds.Exec, sandbox.Temp + "/**"}
)

func needOfService(e audit.Event) need {
	n := need{point: e.Point, request: e.Request, ofService: true, caveat: e.Reason}
	declaration, err := manifest.ParseCapability(cmp.Or(e.Needs, e.Capability))
	if err != nil || declaration.Kind == kinds.Connect && declaration.Selector == "" {
		n.argument, n.hopeless = audit.Clip(e.Request), e.Reason
	} else {
		n.key = key{declaration.Kind, declaration.Selector}
	}
	n.request, n.caveat, n.hopeless = audit.Clip(n.request), audit.Clip(n.caveat), audit.Clip(n.hopeless)
	if n.kind == kinds.Connect && e.Needs == "" {
		n.request = request(sandbox.Connect, n.argument)
	}
	return n
}

// needOfPath looks at what the host has there.
func (o *Observer) needOfPath(a sandbox.Attempt) (need, bool) {
	name := a.Target
	if a.Standing == sandbox.MissingInHome {
		if o.cfg.Home == "" {
			return need{}, false
		}
		name = path.Join(o.cfg.Home, name)
	}
	a.Action, name = intent(a, name)
	n := need{key: key{kindOf(a.Action), name}, path: name, request: request(a.Action, name), isLook: a.Action == sandbox.Look}
	stat := os.Stat
	if a.Action == sandbox.Remove {
		stat = os.Lstat
	}
	info, err := stat(name)
	exists := err == nil
	n.isFolder = exists && info.IsDir()
	switch {
	case a.Temporary:
		n.key, n.path = temporaryPrograms, ""
		return n, true
	case a.Standing == sandbox.Covered && a.Action == sandbox.Run && !exists:
		n.key, n.hopeless = key{argument: name}, "a program in this private folder starts only where any command is granted"
	case !exists && (!a.Action.Writes() || a.Action == sandbox.Alter || a.Action == sandbox.Remove || !pathname.IsFolder(path.Dir(name))):
		return n, false
	case a.Standing == sandbox.Covered:
		n.hopeless = cmp.Or(audit.Clip(a.Reason), "the host keeps it hidden or read-only, whatever is granted")
	case a.Action == sandbox.Connect:
		n.key, n.hopeless = key{argument: name}, "no capability reaches a socket of the host's"
	case a.Action == sandbox.Run || a.Action == sandbox.Look && o.isOnPath(name) && isProgram(info):
		return o.needOfProgram(a, name), isProgram(info)
	case a.Action.Writes():
		n = o.needOfWrite(a.Action, n, exists)
	case a.Action == sandbox.List && !n.isFolder:
		return n, false
	default:
		n.tentative = n.isFolder && a.Action != sandbox.List
		if a.Standing == sandbox.MissingInHome && n.tentative && isHomeScratch(a.Target) {
			return n, false
		}
	}
	if n.hopeless == "" && !n.isLook && !userMay(decidingFile(n), n.kind == kinds.Write) {
		n.hopeless = "its permissions keep your own user out too"
	}
	if repository, ok := repositoryOf(name); ok && n.hopeless == "" && !o.cfg.Grant.Allows(n.kind, repository) {
		n.argument, n.isFolder, n.tentative = repository, true, false
	}
	return o.spelled(n), true
}

// decidingFile returns the path of a need or, if that is yet to be made, its folder.
func decidingFile(n need) string {
	if _, err := os.Lstat(n.argument); err != nil {
		return path.Dir(n.argument)
	}
	return n.argument
}

// needOfWrite names the folder where a grant on the path itself would not do. That is made before
// the start, so it cannot be made again, and is made as a file or a folder by the look of its name.
func (o *Observer) needOfWrite(action sandbox.Action, n need, exists bool) need {
	folder := path.Dir(n.argument)
	switch {
	case action == sandbox.Alter || action == sandbox.Create && (exists || pathname.LooksLikeFile(n.argument)):
	case action == sandbox.MakeFolder && exists:
		n.tentative = true // on the way to a deeper one
	case action == sandbox.MakeFolder && whyTooWide(folder, o.cfg.Home) != "":
		n.isFolder, n.caveat = true, "the grant makes this folder before the skill starts"
	case action == sandbox.Create && whyTooWide(folder, o.cfg.Home) != "":
		n.hopeless = "a grant would make a folder of this name; create the file first, and then grant it"
	default:
		n.argument, n.isFolder = folder, true
	}
	return n
}

// needOfProgram gives the bare name where that finds the same file, or where a search may yet find another.
func (o *Observer) needOfProgram(a sandbox.Attempt, name string) need {
	n := need{key: key{kinds.Exec, name}, path: name, tentative: a.Action == sandbox.Look}
	isSearch := o.isOnPath(name) && (a.Action == sandbox.Look || o.has(key{kinds.Exec, a.Spelled}))
	found := o.find(a.Spelled)
	// No host grants a name that the skill could point elsewhere, as in a virtualenv.
	if isSearch || isSameFile(found, name) && !o.cfg.Grant.Allows(kinds.Write, path.Dir(found)) {
		n.argument = a.Spelled
	}
	n.request = request(sandbox.Run, n.argument)
	if folder := path.Dir(name); o.cfg.Unshown != nil && o.cfg.Unshown(folder) {
		n.request, n.caveat = request(sandbox.Run, name), "or add its folder to path in the profile"
	}
	return n
}

func (o *Observer) isOnPath(name string) bool { return slices.Contains(o.cfg.Path, path.Dir(name)) }

func (o *Observer) find(bare string) string {
	for _, folder := range o.cfg.Path {
		if info, err := os.Stat(path.Join(folder, bare)); err == nil && isProgram(info) {
			return path.Join(folder, bare)
		}
	}
	return ""
}

// repositoryOf returns the .git folder that name lies in. Git needs all of one, also
// that of the main folder for a linked worktree, and gives up at the first file it misses.
func repositoryOf(name string) (string, bool) {
	above, _, found := strings.Cut(name+"/", "/.git/")
	if found && pathname.IsFolder(above+"/.git") {
		return above + "/.git", true
	}
	// A worktree's main folder may be bare, and have any name.
	above, _, found = strings.Cut(name, "/worktrees/")
	return above, found && pathname.IsFolder(above+"/objects") && pathname.IsFolder(above+"/refs")
}

func isProgram(info fs.FileInfo) bool { return info.Mode().IsRegular() && info.Mode()&0o111 != 0 }

func isSameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
