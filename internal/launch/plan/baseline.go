package plan

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/sandbox"
)

// systemPaths is what ordinary programs need in order to start. It has no
// folder of programs, no list of users and no private key.
const systemPaths = `
	/lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /usr/local/lib64 /usr/share /usr/local/share
	/etc/ld.so.cache /etc/ld-musl-*.path /etc/alternatives
	/etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf /etc/ca-certificates/extracted
	/etc/pki/tls/certs /etc/pki/tls/cert.pem /etc/pki/tls/openssl.cnf /etc/pki/ca-trust /etc/crypto-policies
	/etc/localtime /etc/mime.types /etc/fonts /etc/python3*
	/etc/os-release /etc/services /etc/protocols /var/cache/fontconfig
	/etc/debian_version /etc/matplotlibrc /etc/xml
`

// view is the part of the file system that a process sees.
type view struct {
	paths []sandbox.Path
	links []sandbox.Link
}

func (v *view) include(other view) {
	v.paths, v.links = append(v.paths, other.paths...), append(v.links, other.links...)
}

func (v *view) shows(file string) bool {
	return slices.ContainsFunc(v.paths, func(p sandbox.Path) bool { return pathname.Within(file, p.Path) })
}

// has reports an entry that is shown, is one of the links, or is a folder above either.
func (v *view) has(entry string) bool {
	return v.shows(entry) ||
		slices.ContainsFunc(v.paths, func(p sandbox.Path) bool { return pathname.Within(p.Path, entry) }) ||
		slices.ContainsFunc(v.links, func(link sandbox.Link) bool { return pathname.Within(link.Path, entry) })
}

// reaches reports whether a name is found, or missed, as it is outside. It looks at nothing
// that the view lacks, so that a link which a skill has made tells it nothing of the host.
func (v *view) reaches(name string) (way []pathname.Turn, ok bool) {
	leaves := false
	end, way, err := pathname.Walk(name, func(entry string) (string, error) {
		if leaves = !v.has(entry); leaves {
			return "", os.ErrPermission
		}
		return pathname.OnDisk(entry)
	})
	return way, !leaves && (err != nil || v.shows(end))
}

// allows reports whether the view gives a right on a path.
func (v *view) allows(access sandbox.Access, name string) bool {
	return slices.ContainsFunc(v.paths, func(p sandbox.Path) bool { return p.Access&access != 0 && pathname.Within(name, p.Path) })
}

func (v *view) runs(file string) bool   { return v.allows(sandbox.Exec, file) }
func (v *view) writes(name string) bool { return v.allows(sandbox.Write, name) }

// systemView returns those of systemPaths that this machine has.
func systemView() view {
	var v view
	if sandbox.Supported() != nil {
		return v
	}
	for name := range strings.FieldsSeq("/bin /sbin /usr/sbin /lib32 /libx32") {
		_, via, _ := sandbox.Resolve(name) // where these are links, programs are known by both names
		v.links = append(v.links, via...)
	}
	for pattern := range strings.FieldsSeq(systemPaths) {
		names, _ := filepath.Glob(pattern) // only a malformed pattern is an error
		for _, name := range names {
			resolved, via, err := sandbox.Resolve(name)
			if err != nil {
				continue // a dangling link
			}
			if v.links = append(v.links, via...); !v.shows(resolved) {
				v.paths = append(v.paths, sandbox.Path{Path: resolved, Access: sandbox.Read, Optional: true})
			}
		}
	}
	return v
}

// makeBaseline sets what every process sees: the system and the profile's runtime, less what is forbidden.
func (p *Planner) makeBaseline(extra enforce.Runtime) error {
	p.anyProgram = sync.OnceValue(p.allOfPath)
	if runtime.GOOS != "linux" {
		return nil // nothing runs here, and the profile's paths are another machine's
	}
	p.baseline.links = slices.Clone(p.system.links)
	for _, entry := range p.system.paths {
		p.baseline.include(withoutForbidden(p.forbids, entry))
	}
	var errs []error
	for _, name := range extra.Read {
		errs = append(errs, p.addRuntime("runtime.read", name, sandbox.Read))
	}
	for _, name := range extra.Exec {
		errs = append(errs, p.addRuntime("runtime.exec", name, sandbox.Exec))
	}
	return errors.Join(errs...)
}

func (p *Planner) addRuntime(key, name string, access sandbox.Access) error {
	if !path.IsAbs(name) {
		return fmt.Errorf("%s: %q is not absolute: write the full path", key, name)
	}
	resolved, via, err := sandbox.Resolve(name)
	if err != nil {
		return fmt.Errorf("%s: %w: create it, or remove the entry", key, err)
	}
	given := sandbox.Path{Path: resolved, Access: access}
	if err := sandbox.CheckPath(resolved); err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	b := builder{planner: p, view: view{links: via}}
	b.include(withoutForbidden(p.forbids, given))
	if len(b.paths) == 0 {
		return fmt.Errorf("%s: the profile also forbids reading %q: remove one of the two entries", key, name)
	}
	if access == sandbox.Exec {
		entries, err := os.ReadDir(resolved)
		if err != nil {
			if err := b.addProgram(name, byHost); err != nil {
				return fmt.Errorf("%s: %w", key, err)
			}
			b.addCompanions(name)
		}
		for _, entry := range entries {
			_ = b.addProgram(path.Join(name, entry.Name()), bySkill) // a folder of programs holds other files too
		}
	}
	p.baseline.include(b.view)
	return nil
}
