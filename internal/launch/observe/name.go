package observe

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/point/shipped"
	"github.com/skillhold/skillhold/manifest"
)

// name asks the host whether it would grant what is needed.
func (o *Observer) name(n need) Denial {
	d := Denial{Point: shipped.Sandbox, Request: n.request, Reason: n.hopeless}
	if n.ofService {
		d.Point = n.point
	}
	if n.files > 0 {
		d.Request += fmt.Sprintf(" and %s in its folder", plain.Plural(n.files-1, "more file"))
	}
	if n.kind == "" {
		return d
	}
	d.Capability = manifest.Declaration{Kind: n.kind, Selector: n.argument}.String()
	if n.hopeless != "" {
		return d
	}
	capability, whyNot := o.capabilityFor(n)
	if whyNot != "" {
		d.Reason = whyNot
		return d
	}
	d.Capability, d.Grantable = capability, true
	if !n.ofService {
		d.Reason = n.caveat
	}
	return d
}

func (o *Observer) capabilityFor(n need) (capability, whyNot string) {
	if n.kind == kinds.Exec && o.cfg.Grant.Allows(kinds.Write, n.argument) {
		return o.capabilityForOwnProgram(n.argument)
	}
	denied, ok := errors.AsType[*enforce.DeniedError](o.cfg.Grant.Check(n.kind, n.argument))
	switch {
	case !ok && n.ofService:
		return "", n.caveat
	case !ok && (leadsThroughLink(n.argument) || leadsThroughLink(n.path)) && isSpellable(n.argument):
		// Its end is granted already. A grant by this name brings the link too.
		return n.kind + ":" + n.argument, ""
	case !ok:
		return "", "it is granted, but the sandbox did not have it when it started; run the skill again"
	case len(denied.Missing) != 1:
		_, why, _ := strings.Cut(denied.Reason, "no grant can allow it: ")
		if why == "" {
			why = denied.Reason
		}
		return "", why
	case plain.Text(denied.Missing[0]) != denied.Missing[0]:
		return "", "its name cannot be written safely on a command line"
	case n.isFolder && pathname.LooksLikeFile(n.argument) && !pathname.IsFolder(n.argument):
		return denied.Missing[0] + "/", ""
	}
	return denied.Missing[0], ""
}

func leadsThroughLink(name string) bool {
	end, _, err := pathname.Follow(name)
	return path.IsAbs(name) && err == nil && end != name
}

// capabilityForOwnProgram names the folder, as no host pins one file that the skill could replace.
func (o *Observer) capabilityForOwnProgram(file string) (capability, whyNot string) {
	folder := path.Dir(file)
	if !isSpellable(folder) {
		return "", "no capability can spell its folder"
	}
	declaration := manifest.Declaration{Kind: kinds.Exec, Selector: folder + "/**"}
	asked := &manifest.Manifest{Name: o.skill, Declared: true, Capabilities: []manifest.Declaration{declaration}}
	decision, err := o.cfg.Host.Evaluate(context.Background(), asked)
	if err != nil || len(decision.Capabilities) == 0 || decision.Capabilities[0].Status != enforce.Granted {
		return "", "the skill can change this program, which takes " + declaration.String() + ", and the host would not grant that"
	}
	return declaration.String(), ""
}

// spelled moves a need up to the nearest folder that a flag can name, and gives it up where that is too much.
func (o *Observer) spelled(n need) need {
	if !n.isPath() || n.hopeless != "" {
		return n
	}
	for !isSpellable(n.argument) {
		n.argument, n.isFolder = path.Dir(n.argument), true
	}
	if n.isFolder {
		n.hopeless = whyTooWide(n.argument, o.cfg.Home)
	}
	if n.hopeless != "" {
		n.key = key{argument: n.path}
	}
	return n
}

// isSpellable reports whether a selector means just this path, and is inert where it is printed.
func isSpellable(name string) bool {
	return !strings.ContainsAny(name, "*?$") && strings.TrimSpace(name) == name && plain.Text(name) == name
}

// secretFolders are the names of folders that hold keys and tokens, or hold such folders.
var secretFolders = []string{".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".password-store", ".pki", "gcloud", "keyrings", "secrets", ".secrets"}

// whyTooWide returns why a grant on a folder is never suggested, or "".
func whyTooWide(folder, home string) string {
	inHome, _ := strings.CutPrefix(folder, home)
	switch {
	case folder == "/":
		return "that takes the whole file system, which is too much to suggest"
	case folder == "/root" || folder == "/home" || path.Dir(folder) == "/home" || home != "" && pathname.Within(home, folder):
		return "that takes a whole home folder, which is too much to suggest; have the skill use a folder below it"
	case folder == "/etc" || slices.Contains([]string{"/.config", "/.config/gh", "/.local", "/.local/share", "/.claude", "/.codex"}, inHome) ||
		slices.ContainsFunc(strings.Split(folder, "/"), func(name string) bool { return slices.Contains(secretFolders, name) }):
		return "that takes a folder of secrets, which is too much to suggest; grant single files in it"
	}
	return ""
}

// foldsInto reports whether a folder may be named in the place of many of its files.
func (o *Observer) foldsInto(folder key) bool {
	if !Foldable(folder.argument, o.cfg.Home) {
		return false
	}
	_, whyNot := o.capabilityFor(need{key: folder, isFolder: true})
	return whyNot == ""
}

// Foldable reports whether a folder is narrow enough to stand for many of its files: it is not
// at the top of the file system, not the home or above it, and has no secrets that their names give away.
func Foldable(folder, home string) bool {
	holds := func(name string) bool {
		_, err := os.Lstat(path.Join(folder, name))
		return err == nil
	}
	return path.Dir(folder) != "/" && whyTooWide(folder, home) == "" &&
		!slices.ContainsFunc(append([]string{".env", ".netrc", "credentials", "id_rsa", "id_ed25519"}, secretFolders...), holds)
}

func omitted(count int) Denial {
	return Denial{Point: shipped.Sandbox, Reason: fmt.Sprintf("%s not recorded one by one", plain.Plural(count, "more denial"))}
}
