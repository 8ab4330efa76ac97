package selector

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// maxLinks is Linux's limit on the links followed for one path.
const maxLinks = 40

// follow walks an absolute path as the kernel would, and returns where it ends
// and the links on the way. Unlike filepath.EvalSymlinks it goes on past what is
// missing: a dangling link still decides where a new file is created.
func follow(p string) (target string, links []string, err error) {
	volume, rest := splitVolume(p)
	target = clean(volume + "/")
	for rest != "" {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		if name == "" || name == "." {
			continue
		}
		if name == ".." {
			if parent := parentFolder(target); parent != "" {
				target = parent
			}
			continue
		}
		next := child(target, name)
		destination, err := readLink(next)
		if missing := isMissing(err); missing && !hasDotDot(rest) {
			return clean(next + "/" + rest), links, nil
		} else if err != nil && !missing {
			return "", nil, unreadable(err)
		}
		if destination == "" {
			target = next
			continue
		}
		if links = append(links, next); len(links) > maxLinks {
			return "", nil, unresolvable(fmt.Sprintf("the links at %s go round in a loop", links[0]), "repair the links")
		}
		if isAbsolute(destination) {
			volume, destination = splitVolume(destination)
			target = clean(volume + "/")
		}
		rest = destination + "/" + rest
	}
	return target, links, nil
}

// readLink returns "" for what is no link.
func readLink(p string) (string, error) {
	info, err := os.Lstat(p)
	// Windows reports a junction as irregular.
	if err != nil || info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) == 0 {
		return "", err
	}
	destination, err := os.Readlink(p)
	return filepath.ToSlash(destination), err
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func unreadable(err error) error {
	return unresolvable(fmt.Sprintf("the host cannot see where the path leads: %v", err),
		"name a path that the host's user can search")
}

// skillFolder returns the skill's folder with its links followed.
func (r *Resolver) skillFolder() (string, error) {
	dir := filepath.ToSlash(r.SkillDir)
	if !isAbsolute(dir) {
		return "", unresolvable("the skill has no folder on disk",
			"read the skill from its folder, or bind SKILL_DIR to an absolute path for this load")
	}
	folder, _, err := follow(dir)
	return folder, err
}

// isReal reports whether the file system speaks for the clean path p.
func (r *Resolver) isReal(p string) (bool, error) {
	if r.Live || r.SkillDir == "" {
		return r.Live, nil
	}
	folder, err := r.skillFolder()
	return inside(p, folder) || inside(p, clean(filepath.ToSlash(r.SkillDir))), err
}

// locate returns the resource that the clean path named leads to.
func (r *Resolver) locate(t Type, named string) (Resource, error) {
	if isReal, err := r.isReal(named); err != nil || !isReal {
		return fileResource(t, named), err
	}
	target, links, err := follow(named)
	if err != nil {
		return Resource{}, err
	}
	resource := fileResource(t, target)
	if len(links) == 0 {
		return resource, nil
	}
	resource.route = &route{named: named, stops: links}
	return resource, r.refuseEscape(target, links)
}

// refuseEscape keeps a skill's author from widening a grant by shipping a link.
func (r *Resolver) refuseEscape(target string, links []string) error {
	if r.SkillDir == "" {
		return nil
	}
	folder, err := r.skillFolder()
	if err != nil || inside(target, folder) {
		return err
	}
	for _, link := range links {
		if inside(link, folder) {
			return unresolvable(
				fmt.Sprintf("the link %s leads out of the skill's folder, to %s, and the skill's author controls it", link, target),
				"declare the path that it leads to, or remove the link")
		}
	}
	return nil
}
