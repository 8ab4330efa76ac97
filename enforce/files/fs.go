package files

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/spf13/afero"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/selector"
)

// FS is the part of the operating system's files that one grant allows. It is
// safe for concurrent use. The zero FS allows nothing.
type FS struct {
	grant     *enforce.Grant
	protected protection

	// folders lists the outermost granted folders of each kind. Those of
	// kinds.Read include the writable ones.
	folders map[string][]string

	mu     sync.Mutex
	closed bool
	open   map[*file]struct{}
}

var (
	_ afero.Fs         = (*FS)(nil)
	_ afero.Lstater    = (*FS)(nil)
	_ afero.LinkReader = (*FS)(nil)
)

// New returns the file system that grant allows, whichever point holds its
// paths. A nil grant allows nothing. A granted folder that is missing is made if
// it is writable, and otherwise can be read once it exists.
//
// New fails on a path that [Point] would refuse, unless a granted folder
// contains it, and on one that now goes through a link. It also fails on a
// described host's grant, since that host follows no links and protects no files.
func New(grant *enforce.Grant) (*FS, error) {
	if len(grant.Skills()) > 0 && !grant.Live() {
		return nil, denial("the grant is a described host's, whose paths are not this machine's; clear Config.Described")
	}
	protected, err := protect(grant.Skills())
	if err != nil {
		return nil, err
	}
	fsys := &FS{grant: grant, folders: map[string][]string{}}
	for _, kind := range []string{kinds.Write, kinds.Read} {
		for _, resource := range outermost(grant, kind) {
			if err := checkGranted(kind, resource); err != nil {
				return nil, pathError("confine to", resource.String(), err)
			}
			fsys.folders[kind] = append(fsys.folders[kind], resource.String())
		}
	}
	fsys.protected = protected.withOtherManifests(fsys.folders[kinds.Write])
	// Last, so that a refused grant leaves nothing behind.
	for _, folder := range fsys.folders[kinds.Write] {
		if err := fsys.makeFolders(folder, volumeRoot(folder), fs.ModePerm); err != nil {
			return nil, pathError("confine to", folder, err)
		}
	}
	return fsys, nil
}

// outermost returns the paths that allow kind and lie inside no other that does.
func outermost(grant *enforce.Grant, kind string) []selector.Resource {
	var all, outer []selector.Resource
	for _, c := range grant.Capabilities() {
		if c.Status == enforce.Granted && (c.Kind == kind || c.Kind == kinds.Write) {
			all = append(all, c.Resources...)
		}
	}
	slices.SortFunc(all, func(a, b selector.Resource) int { return len(a.String()) - len(b.String()) })
	for _, resource := range all {
		contains := func(folder selector.Resource) bool { return pathname.Within(resource.String(), folder.String()) }
		if !slices.ContainsFunc(outer, contains) {
			outer = append(outer, resource)
		}
	}
	return outer
}

func checkGranted(kind string, resource selector.Resource) error {
	if err := checkFolder(kind, resource, true); err != nil {
		return denial(err.Error())
	}
	now, err := followLinks(resource.String())
	if err == nil && now != resource.String() {
		return denial(fmt.Sprintf("a link made since the load leads it to %q; remove the link, or load the skill again", now))
	}
	return err
}

// Name returns "files".
func (*FS) Name() string { return "files" }

// Close closes every file that is still open, and makes later calls fail with
// [fs.ErrClosed]. Call it when the conversation's grant is replaced or ends.
// Closing a nil FS does nothing.
func (fsys *FS) Close() error {
	if fsys == nil {
		return nil
	}
	fsys.mu.Lock()
	open := fsys.open
	fsys.closed, fsys.open = true, nil
	fsys.mu.Unlock()

	var first error
	for f := range open {
		if err := f.Close(); first == nil && !errors.Is(err, fs.ErrClosed) {
			first = err
		}
	}
	return first
}

func (fsys *FS) isClosed() bool {
	fsys.mu.Lock()
	defer fsys.mu.Unlock()
	return fsys.closed
}

// remember leaves f for Close, unless it is too late for that.
func (fsys *FS) remember(f *file) bool {
	fsys.mu.Lock()
	defer fsys.mu.Unlock()
	if fsys.closed {
		return false
	}
	if fsys.open == nil {
		fsys.open = map[*file]struct{}{}
	}
	fsys.open[f] = struct{}{}
	return true
}

func (fsys *FS) forget(f *file) {
	fsys.mu.Lock()
	defer fsys.mu.Unlock()
	delete(fsys.open, f)
}
