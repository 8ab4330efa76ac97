//go:build linux && (amd64 || arm64)

package sandbox

import (
	"path"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/pathname"
)

// homeLinks lead from the private HOME to what the spec gives of the real one, since that is
// where a program looks for ~/.gitconfig. They give no access. Their paths are below the private HOME.
func homeLinks(spec *Spec) (links []Link) {
	if spec.Home == "" || spec.Home == "/" || valueIn(spec.Env, "HOME") != "" {
		return nil
	}
	var names []string
	for _, p := range spec.Paths {
		names = append(names, p.Path)
	}
	for _, link := range spec.Links {
		if link.Target != "" {
			names = append(names, link.Path)
		}
	}
	slices.Sort(names)
	linked := map[string]Access{}
	for _, name := range names {
		below, ok := strings.CutPrefix(name, spec.Home+"/")
		if _, isBelowLink := nearest(linked, name); !ok || isBelowLink {
			continue
		}
		overlaps := func(s Setting) bool { return pathname.Within(path.Clean(s.Name), below) }
		if !slices.ContainsFunc(spec.Settings, overlaps) {
			linked[name], links = Read, append(links, Link{Path: "/" + below, Target: name})
		}
	}
	return links
}
