package selector_test

import (
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/skillhold/skillhold/internal/testkit/seeded"
	"github.com/skillhold/skillhold/selector"
)

// pieces are joined at random into selectors, most of which resolve.
var pieces = map[selector.Type][]string{
	selector.Path:     {"/a", "/b", "/ab", "/", "/.", "/**", "/[x]", "/a b", "/é", "/$USER"},
	selector.Program:  {"/a", "/b", "/", "/.", "a"},
	selector.Host:     {"a", "B", "ü", "a.", "b.", "*.", ".test", ".", ":80", ":443", "http://", "192.0.2.1", "[::FFFF:1.2.3.4]", "[0::1]"},
	selector.Variable: {"A", "_", "TZ"},
	selector.Tool:     {"mcp__a__", "mcp__b__", "x", "y", "*"},
	selector.Command:  {"a", "b", " ", " ", " *", "'a b'", `"*"`, `\'`, "A=", "?", "[", "]", "if", "$HOME", "~", ":", "{", "}", "#", "é", `\\`, "''"},
}

var types = []selector.Type{selector.Path, selector.Program, selector.Host, selector.Variable, selector.Tool, selector.Command}

func resolvable(typ selector.Type) *rapid.Generator[selector.Resource] {
	return rapid.Custom(func(t *rapid.T) selector.Resource {
		for range 20 {
			text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces[typ]), 1, 5).Draw(t, "pieces"), "")
			if resolution, err := described().Resolve(typ, text); err == nil {
				return resolution.Resources[0]
			}
		}
		return selector.Everything(typ)
	})
}

func requireFixedPoint(t require.TestingT, typ selector.Type, resource selector.Resource) {
	again := declared(t, described(), typ, resource.String())
	require.Len(t, again, 1)
	require.Equal(t, resource.String(), again[0].String())
	require.True(t, selector.NewSet(resource).Covers(again[0]), "%q", resource)
	require.True(t, selector.NewSet(again[0]).Covers(resource), "%q", resource)
}

func TestCanonicalisingIsIdempotent(t *testing.T) {
	seeded.Check(t, 3000, func(t *rapid.T) {
		typ := rapid.SampledFrom(types).Draw(t, "type")
		requireFixedPoint(t, typ, resolvable(typ).Draw(t, "resource"))
	})
}

func TestASetIsTheUnionOfItsMembers(t *testing.T) {
	seeded.Check(t, 3000, func(t *rapid.T) {
		typ := rapid.SampledFrom(types).Draw(t, "type")
		members := rapid.SliceOfN(resolvable(typ), 1, 6).Draw(t, "members")
		asked := resolvable(typ).Draw(t, "asked")

		var anyCovers, anyOverlaps bool
		for _, member := range members {
			_, overlaps := selector.NewSet(member).Overlap(asked)
			_, reversed := selector.NewSet(asked).Overlap(member)
			covers := selector.NewSet(member).Covers(asked)
			require.Equal(t, overlaps, reversed, "overlap works either way round")
			require.False(t, covers && !overlaps, "what is covered overlaps")
			anyCovers, anyOverlaps = anyCovers || covers, anyOverlaps || overlaps
		}
		set := selector.NewSet(members...)
		_, overlaps := set.Overlap(asked)
		require.Equal(t, anyOverlaps, overlaps)
		require.Equal(t, anyCovers, set.Covers(asked))
	})
}

// fuzzType checks that nothing panics, that canonical text stays as it is, and
// that a grant allows the very thing that it names.
func fuzzType(f *testing.F, typ selector.Type) {
	for _, piece := range pieces[typ] {
		f.Add(piece)
		f.Add(pieces[typ][0] + piece)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r := described()
		r.Variables["ODD"] = "/odd" // text that a variable brings is not a selector
		if pattern, err := r.Pattern(typ, text); err == nil {
			selector.NewSet(pattern).Overlap(selector.Everything(typ))
		}
		if query, err := r.Query(typ, text); err == nil {
			require.True(t, selector.NewSet(selector.Everything(typ)).Covers(query))
		}
		resolution, err := r.Resolve(typ, text)
		if err != nil {
			return
		}
		for _, resource := range resolution.Resources {
			requireFixedPoint(t, typ, resource)
			if resource.Form() == selector.Closed {
				require.True(t, allows(r, selector.NewSet(resource), typ, resource.String()), "%q", resource)
			}
		}
	})
}

func FuzzPath(f *testing.F)     { fuzzType(f, selector.Path) }
func FuzzProgram(f *testing.F)  { fuzzType(f, selector.Program) }
func FuzzHost(f *testing.F)     { fuzzType(f, selector.Host) }
func FuzzVariable(f *testing.F) { fuzzType(f, selector.Variable) }
func FuzzTool(f *testing.F)     { fuzzType(f, selector.Tool) }
func FuzzCommand(f *testing.F)  { fuzzType(f, selector.Command) }

func TestASetOfGlobsIsTheUnionOfItsMembers(t *testing.T) {
	globs := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"mcp__a__", "mcp__", "x", "y", "*", "?"}), 1, 4),
		func(pieces []string) string { return strings.Join(pieces, "") })
	seeded.Check(t, 1000, func(t *rapid.T) {
		name := strings.NewReplacer("*", "xy", "?", "x").Replace(globs.Draw(t, "name"))
		var patterns []selector.Resource
		var matches bool
		for _, glob := range rapid.SliceOfN(globs, 1, 8).Draw(t, "globs") {
			pattern, err := described().Pattern(selector.Tool, glob)
			require.NoError(t, err)
			matched, err := path.Match(glob, name)
			require.NoError(t, err)
			patterns, matches = append(patterns, pattern), matches || matched
		}
		require.Equal(t, matches, allows(described(), selector.NewSet(patterns...), selector.Tool, name))
	})
}
