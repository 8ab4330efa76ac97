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

// StandsFor returns the read-only path in whose place a file is used, as one in the folder that
// core.hooksPath names is used in place of one in .git/hooks. It is empty if there is none.
// It makes the search of a sandbox that may write the trees, for a writer that has no sandbox.
func StandsFor(file string, trees []string, skills []enforce.Skill) (string, error) {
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
		return "", err
	}
	end, _, err := pathname.Follow(filepath.ToSlash(file))
	if err != nil {
		return "", err
	}
	nameIn := func(s search) string { return s.name + strings.TrimPrefix(end, s.root) }
	i := slices.IndexFunc(w.searches, func(s search) bool {
		if s.root == s.name || !pathname.Within(end, s.root) {
			return false
		}
		_, covered := w.readOnly.Covers(nameIn(s), pathname.IsFolder(s.root) && end == s.root)
		return covered
	})
	if i < 0 {
		return "", nil
	}
	return nameIn(w.searches[i]), nil
}
