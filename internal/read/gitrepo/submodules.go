package gitrepo

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// UnseenSubmodules names the submodules, at any depth, that differ from old's but
// are not checked out, so that nothing shows what changed in them.
func (r *Repo) UnseenSubmodules(ctx context.Context, old *Tree) ([]string, error) {
	return r.unseen(ctx, old, "")
}

func (r *Repo) unseen(ctx context.Context, old *Tree, prefix string) ([]string, error) {
	cmd := r.git(ctx, "ls-files", "--stage", "-z")
	if prefix != "" { // in a git hook, this names the outer repository's index
		cmd.Env = slices.DeleteFunc(cmd.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_INDEX_FILE=") })
	}
	out, err := output(cmd)
	if err != nil {
		return nil, err
	}
	var names []string
	for record := range strings.SplitSeq(out, "\x00") { // each is "MODE ID STAGE\tNAME"
		about, isSubmodule := strings.CutPrefix(record, modeSubmodule+" ")
		if !isSubmodule {
			continue
		}
		id, _, _ := strings.Cut(about, " ")
		_, name, _ := strings.Cut(about, "\t")
		if sub := r.submodule(name); sub != nil {
			inner, err := sub.unseen(ctx, old, prefix+name+"/")
			if err != nil {
				return nil, err
			}
			names = append(names, inner...)
		} else if old.submodules[prefix+name] != id {
			names = append(names, prefix+name)
		}
	}
	return slices.Compact(names), nil // a conflict lists a name once for each stage
}

// submodule returns nil unless one is checked out under that name.
func (r *Repo) submodule(name string) *Repo {
	top := filepath.Join(r.Top, filepath.FromSlash(name))
	sub := &Repo{Top: top, gitDir: filepath.Join(top, ".git")}
	if _, err := os.Stat(sub.gitDir); err != nil {
		return nil
	}
	return sub
}
