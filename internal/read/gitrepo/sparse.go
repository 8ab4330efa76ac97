package gitrepo

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// DropUnseen takes out of old the files that a sparse checkout keeps out of the work
// tree, so that they do not look removed. It returns those of them that differ from old's.
func (r *Repo) DropUnseen(ctx context.Context, old *Tree) (changed []string, err error) {
	out, err := output(r.git(ctx, "ls-files", "--stage", "-t", "-z"))
	if err != nil {
		return nil, err
	}
	for record := range strings.SplitSeq(out, "\x00") { // each is "TAG MODE ID STAGE\tNAME"
		about, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(about)
		if len(fields) != 4 || fields[0] != "S" || fields[1] == modeSubmodule {
			continue
		}
		if _, err := os.Lstat(filepath.Join(r.Top, filepath.FromSlash(name))); err == nil {
			continue
		}
		if id := fields[2]; id != old.files[name].id && id != old.linkBlobs[name].id {
			changed = append(changed, name)
		}
		delete(old.files, name)
		delete(old.links, name)
	}
	return slices.Compact(changed), nil
}
