//go:build linux && (amd64 || arm64)

package runner_test

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/need"
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
	"github.com/skillhold/skillhold/internal/testkit/seeded"
)

// actions are scripts that succeed exactly when they got their way. Each acts on the folder $1 of plantTree.
var actions = []string{
	`read -r line <"$1/file.txt"`,
	`cd "$1" && read -r line <file.txt`,
	`read -r line <"$1/link"`,
	`read -r line <"$1/it's odd.txt"`,
	`read -r line <"$1/star*.txt"`,
	`set -- "$1"/*.txt; [ $# = 3 ]`,
	`[ -s "$1/file.txt" ] && read -r line <"$1/file.txt"`,
	`echo more >>"$1/file.txt"`,
	`echo new >"$1/new.txt"`,
	`echo new >"$1/new"`,
	`mkdir "$1/made"`,
	`mkdir -p "$1/made/deeper"`,
	`rm "$1/file.txt"`,
	`mv "$1/file.txt" "$1/moved.txt"`,
	`: >"$TMPDIR/own"; cp "$TMPDIR/own" "$1"`,
	`: >"$TMPDIR/own"; cp "$TMPDIR/own" "$1/file.txt"`,
	`ln -s file.txt "$1/made"`,
	`"$1/tool"`,
	`id >/dev/null`,
	`read -r line <~/notes.txt`,
}

var folders = []string{"data/a", "data/a/in", "data/b"}

func (s *site) plantTree() {
	require.NoError(s.t, os.RemoveAll(s.path("data")))
	for _, folder := range folders {
		for _, name := range []string{"file.txt", "it's odd.txt", "star*.txt"} {
			s.write(folder+"/"+name, "text\n", 0o644)
		}
		s.write(folder+"/tool", "#!/bin/sh\n", 0o755)
		s.link(folder+"/link", s.path(folder+"/file.txt"))
	}
}

func TestEachDenialIsNamedAndEachNameSuffices(t *testing.T) {
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		s := newObservedSite(t, tier)
		s.write("home/notes.txt", "text\n", 0o644)
		pool := []string{"exec:run:id", "filesystem:read:" + s.path("home/notes.txt")}
		for _, folder := range folders {
			for _, form := range []string{"filesystem:read:%s", "filesystem:write:%s", "filesystem:read:%s/file.txt", "filesystem:write:%s/file.txt"} {
				pool = append(pool, fmt.Sprintf(form, s.path(folder)))
			}
		}
		cases := 12
		if need.Long() {
			cases = 100
		}
		seeded.Check(t, cases, func(rt *rapid.T) {
			action, folder := rapid.SampledFrom(actions).Draw(rt, "action"), rapid.SampledFrom(folders).Draw(rt, "folder")
			granted := slices.Concat([]string{"exec:run:sh", "exec:run:mkdir", "exec:run:rm", "exec:run:mv", "exec:run:ln", "exec:run:cp"},
				rapid.SliceOfNDistinct(rapid.SampledFrom(pool), 0, 3, rapid.ID).Draw(rt, "granted"))
			s.plantTree()
			denials, output, err := s.observe(s.grant(granted...), "sh", "-c", action, "sh", s.path(folder))
			require.Equal(rt, err != nil, len(denials.List) > 0, "%v, %+v: %s", err, denials.List, output)
			if err == nil {
				return
			}
			for _, d := range denials.List {
				require.True(rt, d.Grantable, "%+v", d)
				granted = append(granted, d.Capability)
			}
			s.plantTree()
			denials, output, err = s.observe(s.grant(granted...), "sh", "-c", action, "sh", s.path(folder))
			require.NoError(rt, err, "%q were not enough: %s", granted, output)
			require.Empty(rt, denials.List)
		})
	})
}
