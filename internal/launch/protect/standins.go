package protect

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/mask"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/sandbox"
)

// StandIns lists the places that are used in the place of a read-only path, as the folder
// that core.hooksPath names is used in place of .git/hooks. It is for a writer that has no sandbox.
type StandIns struct {
	readOnly mask.Set
	searches []search
}

// FindStandIns makes the search of a sandbox that may write the trees. Any repository
// in them can name any place, so all of their folders are listed.
func FindStandIns(trees []string, skills []enforce.Skill) (*StandIns, error) {
	var readOnly [][]string
	for _, skill := range skills {
		readOnly = append(readOnly, skill.ReadOnly)
	}
	spec := &sandbox.Spec{Tier: sandbox.Namespaces}
	for _, tree := range trees {
		spec.Paths = append(spec.Paths, sandbox.Path{Path: tree, Access: sandbox.Write})
	}
	w := &Watch{readOnly: mask.New(readOnly...), trees: outermost(spec.Paths, sandbox.Write), originals: map[string]*original{}}
	defer w.Close()
	if err := w.cover(spec); err != nil {
		return nil, err
	}
	return &StandIns{w.readOnly, slices.DeleteFunc(w.searches, func(s search) bool { return s.root == s.name })}, nil
}

// For returns the read-only path in whose place a file is used. It is empty if there is none.
func (in *StandIns) For(file string) (string, error) {
	end, _, err := pathname.Follow(filepath.ToSlash(file))
	if err != nil {
		return "", err
	}
	for _, s := range in.searches {
		if !pathname.Within(end, s.root) {
			continue
		}
		name := s.name + strings.TrimPrefix(end, s.root)
		if _, covered := in.readOnly.Covers(name, end == s.root && pathname.IsFolder(end)); covered {
			return name, nil
		}
	}
	return "", nil
}
