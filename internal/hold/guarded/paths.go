package guarded

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/pathname"
)

// spellings returns what an agent would make of a path, and then what else it may
// mean: a ".." as the kernel takes it, and a "~" as a name.
func spellings(dir, home, text string) []string {
	if text == "." {
		return []string{dir}
	}
	path := pathname.From(dir, home, text)
	spellings := []string{filepath.Clean(path), path}
	if strings.HasPrefix(text, "~") {
		spellings = append(spellings, filepath.Join(dir, text))
	}
	return slices.Compact(spellings)
}

func (c *checker) checkPath(kind, text string) {
	if text != strings.TrimFunc(text, hook.IsTrimmed) {
		c.refuse(fmt.Errorf("the path %q starts or ends with a space, which the agent may drop", text))
		return
	}
	for _, path := range spellings(c.dir, c.host.Home, text) {
		c.refuse(pathname.CheckSameForAll(path))
		if !isIn(c.Own, kind, path) {
			c.need(kind, path)
		}
	}
}

// isIn reports whether a path leads into one of the folders that the agent keeps for the conversation.
func isIn(folders []hook.Reach, kind, path string) bool {
	end, _, err := pathname.Follow(path)
	return err == nil && !strings.Contains(path, "..") && slices.ContainsFunc(folders, func(own hook.Reach) bool {
		return (own.Kind == kind || own.Kind == kinds.Write) && pathname.Within(end, own.Text)
	})
}

// maxOmitted bounds the files that one search can leave out.
const maxOmitted = 500

// checkSearch is for a tool that reads all below a folder, and knows nothing of what the profile hides there.
func (c *checker) checkSearch(folder string) {
	c.checkPath(kinds.Read, folder)
	if len(c.missing) > 0 || c.refusal != nil {
		c.refuse(errors.New("search only a folder that is granted"))
		return
	}
	var roots []string
	for _, path := range spellings(c.dir, c.host.Home, folder) {
		roots = append(roots, pathname.Real(path))
	}
	// If the agent finds something there, it spells the path in a way that guard does not know.
	if !agent.Exists(roots[0]) {
		c.refuse(fmt.Errorf("there is nothing to search at %q", folder))
	}
	for _, root := range slices.Compact(roots) {
		if !isIn(c.Own, kinds.Read, root) {
			c.refuse(c.omitHidden(root))
		}
		if c.FollowsLinks {
			c.refuse(c.omitLinks(root))
		}
	}
}

func (c *checker) omitHidden(root string) error {
	places, err := c.held.Doubtful(root)
	for _, place := range slices.Compact(slices.Sorted(slices.Values(places))) {
		if err == nil {
			err = filepath.WalkDir(place, c.omitIfHidden)
		}
	}
	return err
}

// omitIfHidden ignores errors, since what guard cannot list, the agent cannot either.
func (c *checker) omitIfHidden(path string, entry fs.DirEntry, _ error) error {
	if entry == nil || !entry.Type().IsRegular() || c.held.Check(kinds.Read, path) == nil {
		return nil
	}
	return c.leaveOut(path)
}

// omitLinks leaves out each link to a hidden file, and each to a folder beyond the search, where nothing has been checked.
func (c *checker) omitLinks(root string) error {
	const skipped = "node_modules" // such a search enters it only through a link
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil:
		case entry.IsDir() && path != root && entry.Name() == skipped:
			return fs.SkipDir
		case entry.Type() != fs.ModeSymlink:
		case pathname.IsFolder(path) && pathname.Within(pathname.Real(path), root) && !strings.Contains(pathname.Real(path)[len(root):], skipped):
		case pathname.IsFolder(path) || c.held.Check(kinds.Read, path) != nil:
			return c.leaveOut(path)
		}
		return nil
	})
}

func (c *checker) leaveOut(path string) error {
	if !c.CanOmit {
		return c.CheckAvoids(path)
	}
	if len(c.omit) == maxOmitted {
		return fmt.Errorf("the search would read %s, which is hidden: search another folder, or use a command", path)
	}
	c.omit = append(c.omit, path)
	return nil
}
