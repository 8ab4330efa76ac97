package gitrepo

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/skillhold/skillhold/internal/base/pathname"
)

// The modes of git's that are not a file's.
const (
	modeLink      = "120000"
	modeSubmodule = "160000"
)

// Tree is the files of one commit, as git stores them: no attribute, filter or
// hook has a say. Names are slash-separated, from the top.
type Tree struct {
	files map[string]blob
	links map[string]string
	// linkBlobs has the same links, as git stores them.
	linkBlobs map[string]blob
	// submodules has the commit that each was at.
	submodules map[string]string
}

type blob struct {
	repo *Repo
	id   string
}

// Tree lists a commit. It includes each submodule that is checked out and has
// the commit that it was at.
func (r *Repo) Tree(ctx context.Context, commit string) (*Tree, error) {
	t := &Tree{files: map[string]blob{}, links: map[string]string{}, linkBlobs: map[string]blob{}, submodules: map[string]string{}}
	if err := r.list(ctx, commit, "", t); err != nil {
		return nil, err
	}
	return t, readBlobs(ctx, t.linkBlobs, func(name string, content io.Reader) error {
		const longestTarget = 4096
		target, err := io.ReadAll(io.LimitReader(content, longestTarget))
		t.links[name] = string(target)
		return err
	})
}

func (r *Repo) list(ctx context.Context, commit, prefix string, t *Tree) error {
	out, err := output(r.git(ctx, "ls-tree", "-r", "-z", "--full-tree", commit))
	if err != nil {
		return err
	}
	for record := range strings.FieldsFuncSeq(out, func(c rune) bool { return c == 0 }) {
		about, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(about)
		// Not ValidPath on the name itself, which need not be UTF-8.
		if len(fields) != 3 || !fs.ValidPath(strings.ToValidUTF8(name, "?")) {
			return fmt.Errorf("commit %s has the entry %q, which git would not check out", commit, record)
		}
		switch mode, id := fields[0], fields[2]; mode {
		case modeLink:
			t.linkBlobs[prefix+name] = blob{r, id}
		case modeSubmodule:
			t.submodules[prefix+name] = id
			if sub := r.submodule(name); sub != nil && sub.git(ctx, "cat-file", "-e", id).Run() == nil {
				if err := sub.list(ctx, id, prefix+name+"/", t); err != nil {
					return err
				}
			}
		default:
			t.files[prefix+name] = blob{r, id}
		}
	}
	return nil
}

// follow returns where a name leads, which need not exist. It gives up on a link
// that leaves the tree: what is out there is not of this commit.
func (t *Tree) follow(name string) (target string, inside bool) {
	leaves := func(p string) bool { return pathname.Within(p, "..") || pathname.IsAbs(p) }
	target, _, err := pathname.Walk(strings.TrimLeft(name, "/"), func(entry string) (string, error) {
		if leaves(entry) {
			return "", fs.ErrNotExist
		}
		return t.links[entry], nil
	})
	if err != nil || leaves(target) {
		return "", false
	}
	return target, true
}

// readBlobs passes each blob's content to use, with one git for each repository.
func readBlobs(ctx context.Context, blobs map[string]blob, use func(name string, content io.Reader) error) error {
	names := map[*Repo][]string{}
	for name, b := range blobs {
		names[b.repo] = append(names[b.repo], name)
	}
	for repo, names := range names {
		var ids, stderr bytes.Buffer
		for _, name := range names {
			ids.WriteString(blobs[name].id + "\n")
		}
		cmd := repo.git(ctx, "cat-file", "--batch", "--buffer")
		cmd.Stdin, cmd.Stderr = &ids, &stderr
		stdout, err := cmd.StdoutPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			return err
		}
		err = readBatch(bufio.NewReader(stdout), names, use)
		if err != nil {
			_ = cmd.Process.Kill() // it may have ended already
		}
		if waitErr := cmd.Wait(); waitErr != nil && stderr.Len() > 0 {
			return errors.Join(err, gitError(stderr.Bytes()))
		} else if err != nil || waitErr != nil {
			return errors.Join(err, waitErr)
		}
	}
	return nil
}

func readBatch(batch *bufio.Reader, names []string, use func(name string, content io.Reader) error) error {
	for _, name := range names {
		var id string
		content := io.LimitedReader{R: batch}
		header, _ := batch.ReadString('\n') // one that is cut short fails to scan
		if _, err := fmt.Sscanf(header, "%s blob %d\n", &id, &content.N); err != nil {
			return fmt.Errorf("git does not have the content of %s (hint: fetch the commit in full)", name)
		}
		if err := use(name, &content); err != nil {
			return err
		}
		if _, err := io.CopyN(io.Discard, batch, content.N+int64(len("\n"))); err != nil {
			return fmt.Errorf("reading %s from git: %w", name, err)
		}
	}
	return nil
}
