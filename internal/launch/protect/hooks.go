package protect

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/read/tree"
)

// namedByHooksPath takes the first of the starts for the work tree.
func (w *Watch) namedByHooksPath(folder, name string, starts []string) (places []search, err error) {
	if path.Base(folder) == "_" { // husky's, whose hooks only call those of the same name one folder up
		places, err = w.namedByHooksPath(path.Dir(strings.TrimRight(folder, "/")), name, starts)
	}
	if pathname.IsAbs(folder) {
		found, failure := w.hooksIn(search{root: folder, name: name})
		return append(places, found...), errors.Join(err, failure)
	}
	for _, start := range starts {
		hooks := search{root: start + "/" + folder, name: name}
		leavesGitsFolder := start != starts[0] && !holds(start, hooks.root)
		if !holds(hooks.root, start) && !leavesGitsFolder {
			found, failure := w.hooksIn(hooks)
			places, err = append(places, found...), errors.Join(err, failure)
			continue
		}
		// The folder is the whole repository, or has other work in it that its owner never meant for hooks.
		for hook := range strings.FieldsSeq(hookNames) {
			places = append(places, hooks.child(hook))
		}
	}
	return places, err
}

const hookNames = `applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg
	post-commit pre-rebase post-checkout post-merge pre-push pre-receive update proc-receive post-receive post-update
	reference-transaction push-to-checkout pre-auto-gc post-rewrite sendemail-validate fsmonitor-watchman post-index-change
	p4-changelist p4-prepare-changelist p4-post-changelist p4-pre-submit`

// holds reports whether one folder is or lies above another, once links are followed.
func holds(outer, inner string) bool {
	outer, _, outerErr := pathname.Follow(outer)
	inner, _, innerErr := pathname.Follow(inner)
	return outerErr == nil && innerErr == nil && pathname.Within(inner, outer)
}

// hooksIn returns a folder of hooks, and the links in it, since no search enters what is covered as a whole.
func (w *Watch) hooksIn(folder search) ([]search, error) {
	entries, err := os.ReadDir(folder.root)
	if err != nil && pathname.IsFolder(folder.root+"/.") { // git runs hooks from any folder that it can enter
		return nil, fmt.Errorf("%q cannot be listed, so it is not known where its hooks lead; make it readable: %w", folder.root, tree.Cause(err))
	}
	places := append(w.grantedIn(folder), folder)
	for _, entry := range entries {
		hook := folder.child(entry.Name())
		if entry.Type() == fs.ModeSymlink && !pathname.IsFolder(hook.root) {
			places = append(places, hook)
		}
	}
	return places, nil
}

func (s search) child(base string) search {
	return search{root: s.root + "/" + base, name: s.name + "/" + base}
}

// grantedIn returns the hooks that are granted one by one, since no search starts above a tree.
func (w *Watch) grantedIn(hooks search) (places []search) {
	folder, _, _ := pathname.Follow(hooks.root)
	for _, granted := range w.trees {
		if pathname.Parent(granted) == folder && !pathname.IsFolder(granted) {
			places = append(places, search{root: granted, name: hooks.name + "/" + path.Base(granted)})
		}
	}
	return places
}
