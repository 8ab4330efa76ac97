package gitrepo

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// Selection says how much of a tree to export. Links are always exported.
type Selection struct {
	// Content lists the files whose content is needed. Links to them will do.
	Content []string
	// Outline lists the folders in which every other file is needed by name
	// alone, and is exported empty.
	Outline []string
}

// Names returns the tree's files and links, sorted.
func (t *Tree) Names() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(t.files)), maps.Keys(t.links))
	slices.Sort(names)
	return names
}

// Export writes part of the tree into the empty folder dir. A link that leaves
// the tree is made to dangle beside dir, so that nothing read through dir can
// come from the work tree, or from anywhere else.
func (t *Tree) Export(ctx context.Context, dir string, selection Selection) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	content := t.blobs(selection.Content)
	outline := map[string]bool{}
	for _, name := range selection.Outline {
		if target, inside := t.follow(name); inside {
			outline[target] = true
		}
	}
	for name := range t.files {
		if _, whole := content[name]; !whole && isBelow(name, outline) {
			if err := create(root, name, nil); err != nil {
				return err
			}
		}
	}
	if err := readBlobs(ctx, content, func(name string, r io.Reader) error { return create(root, name, r) }); err != nil {
		return err
	}
	// Links come last, so that nothing is written through one.
	for name := range t.links {
		if err := t.link(root, name); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Fill gives their content to files that an export into dir left empty.
func (t *Tree) Fill(ctx context.Context, dir string, names []string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return readBlobs(ctx, t.blobs(names), func(name string, r io.Reader) error { return create(root, name, r) })
}

// blobs returns the files that some names lead to.
func (t *Tree) blobs(names []string) map[string]blob {
	found := map[string]blob{}
	for _, name := range names {
		if target, inside := t.follow(name); inside && t.files[target].repo != nil {
			found[target] = t.files[target]
		}
	}
	return found
}

// IsLink reports whether the tree has a link of that name.
func (t *Tree) IsLink(name string) bool {
	_, isLink := t.links[name]
	return isLink
}

func isBelow(name string, folders map[string]bool) bool {
	for name != "." {
		if name = path.Dir(name); folders[name] {
			return true
		}
	}
	return false
}

func create(root *os.Root, name string, content io.Reader) error {
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := root.Create(name)
	if err != nil {
		return err
	}
	if content != nil {
		_, err = io.Copy(file, content)
	}
	return errors.Join(err, file.Close())
}

func (t *Tree) link(root *os.Root, name string) error {
	to := root.Name() + ".outside"
	if target, inside := t.follow(name); inside {
		to = filepath.Join(root.Name(), filepath.FromSlash(target))
	}
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	return root.Symlink(to, name)
}
