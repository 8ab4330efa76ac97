package guarded

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/hold"
)

// A hold's commands have a /tmp of their own, which the agent's file tools cannot open. So such a
// tool is given a copy in a folder of the keeper's. A confined command makes and takes each
// copy, so no link that a skill has left there leads further than the skill could go.

const temporary = "/tmp"

// maxCopy bounds what is copied for one call, in bytes.
const maxCopy = 64 << 20

var errTooLarge = fmt.Errorf("it is over %d MiB, which is too much for this tool in the hold's /tmp: use a command", maxCopy>>20)

// standIn returns what a call is to open in place of a file or a folder in the hold's /tmp, if it is about one.
func (h *Holder) standIn(ctx context.Context, e *hook.Event) (_ string, err error) {
	if !e.Call.CanMove || len(e.Call.Reaches) != 1 {
		return "", nil
	}
	reach := e.Call.Reaches[0]
	path := filepath.Clean(reach.Text)
	if h.copies != "" && pathname.Within(path, h.copies) { // the tool's answer has shown the model this name
		path = temporary + strings.TrimPrefix(path, h.copies)
	}
	if !pathname.Within(path, temporary) {
		return "", nil
	}
	// A path below a folder that the host's /tmp has means the user's file, and so leads to a question.
	below := strings.TrimPrefix(path[len(temporary):], "/")
	top, _, _ := strings.Cut(below, "/")
	isFree := !agent.Exists(filepath.Join(temporary, top))
	if !isFree && top != below {
		return "", nil
	}
	if h.copies == "" {
		h.copies, err = os.MkdirTemp("", "skillhold-copies")
	}
	if err = errors.Join(err, h.takeCopies(ctx)); err != nil {
		return "", err
	}
	standIn := filepath.Join(h.copies, below)
	found, err := h.copyFile(ctx, path, standIn)
	switch {
	case err != nil:
	case reach.Kind == kinds.Read && !found:
		found, err = h.copyFolder(ctx, path, standIn)
	case reach.Kind == kinds.Write && (found || isFree):
		if !found || e.Call.Edit != nil && e.Call.Edit.Whole { // a tool overwrites no file that it has not read
			err = errors.Join(os.RemoveAll(standIn), os.MkdirAll(filepath.Dir(standIn), 0o700))
		}
		if !found && err == nil {
			found, err = h.runOnTemporary(ctx, path, "true", hold.Command{})
		}
		h.lent[standIn], _ = os.Lstat(standIn) // it is nil for a missing file
	}
	if err != nil || !found {
		return "", err
	}
	return standIn, nil
}

// fetch returns what a script prints of the hold's /tmp.
func (h *Holder) fetch(ctx context.Context, path, script string) (data []byte, found bool, err error) {
	var output bytes.Buffer
	found, err = h.runOnTemporary(ctx, path, fmt.Sprintf("%s | head -c %d", script, maxCopy+1), hold.Command{Stdout: &output})
	if output.Len() > maxCopy {
		return nil, false, errTooLarge
	}
	return output.Bytes(), found, err
}

func (h *Holder) copyFile(ctx context.Context, path, to string) (found bool, err error) {
	data, found, err := h.fetch(ctx, path, `[ -f "$file" ] && [ -r "$file" ] && cat -- "$file"`)
	if err != nil || !found {
		return false, err
	}
	return true, h.putCopy(to, data)
}

// copyFolder copies the plain files, which are all that a search reads.
func (h *Holder) copyFolder(ctx context.Context, path, to string) (found bool, err error) {
	data, found, err := h.fetch(ctx, path, `cd -- "$file" && tar -cf - --one-file-system --hard-dereference .`)
	if err != nil || !found {
		return false, err
	}
	copied := map[string]bool{}
	for archive := tar.NewReader(bytes.NewReader(data)); err == nil; {
		var header *tar.Header
		var text []byte
		if header, err = archive.Next(); err != nil || header.Typeflag != tar.TypeReg || !filepath.IsLocal(header.Name) {
			continue
		}
		if header.Size > maxCopy { // a sparse file
			return false, errTooLarge
		}
		if text, err = io.ReadAll(archive); err == nil {
			name := filepath.Join(to, header.Name)
			copied[name], err = true, h.putCopy(name, text)
		}
	}
	if !errors.Is(err, io.EOF) || len(data) == 0 {
		return false, fmt.Errorf("cannot copy %s for this tool (%w): use a command", path, err)
	}
	err = filepath.WalkDir(to, func(name string, entry fs.DirEntry, _ error) error {
		if entry == nil || entry.IsDir() || copied[name] {
			return nil
		}
		delete(h.lent, name)
		return os.Remove(name)
	})
	return true, errors.Join(err, os.MkdirAll(to, 0o700))
}

// putCopy leaves a copy alone that is up to date, since an agent edits no file that has changed since it was read.
func (h *Holder) putCopy(name string, data []byte) error {
	if earlier, err := os.ReadFile(name); err == nil && bytes.Equal(earlier, data) {
		return nil
	}
	err := errors.Join(os.RemoveAll(name), os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, data, 0o600))
	if _, isLent := h.lent[name]; isLent {
		h.lent[name], _ = os.Lstat(name)
	}
	return err
}

// takeCopies puts what the tools have written since into the hold's /tmp.
func (h *Holder) takeCopies(ctx context.Context) error {
	for name, before := range h.lent {
		now, _ := os.Lstat(name)
		if now == nil && before == nil || os.SameFile(now, before) && now.ModTime().Equal(before.ModTime()) && now.Size() == before.Size() {
			continue
		}
		h.lent[name] = now
		path, script, c := temporary+strings.TrimPrefix(name, h.copies), `rm -f -- "$file"`, hold.Command{}
		switch data, err := os.ReadFile(name); {
		case err == nil:
			script, c.Stdin = `mkdir -p -- "${file%/*}" && cat >"$file"`, bytes.NewReader(data)
		case !pathname.IsMissing(err) && !pathname.IsFolder(name):
			return fmt.Errorf("%s stays as it was, since its copy cannot be read: %w. Write it again", path, err)
		}
		done, err := h.runOnTemporary(ctx, path, script, c)
		if err != nil || !done {
			return errors.Join(err, errors.New("cannot put "+path+" where the commands of this hold find it"))
		}
	}
	return nil
}

// runOnTemporary runs a script in the hold with $file set, and fails if commands have no /tmp. It also links
// the copies' folder to /tmp there, since a model may give a command the path that a tool has shown it.
func (h *Holder) runOnTemporary(ctx context.Context, path, script string, c hold.Command) (succeeded bool, err error) {
	set, err := h.activeSet(ctx, h.enclosure)
	if err != nil || set.Sandbox() != nil {
		return false, err
	}
	c.Text = fmt.Sprintf(`[ -w /tmp ] || exit; [ -e %[1]s ] || ln -s /tmp %[1]s; file=%s; %s`, plain.ShellWord(h.copies), plain.ShellWord(path), script)
	c.AnyText = true
	result, err := set.Run(ctx, c)
	return err == nil && result.Code == 0, err
}
