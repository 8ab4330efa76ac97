package files

import (
	"io/fs"
	"os"
	"slices"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/mask"
)

// cutouts is what the host hides from every grant, and keeps from every write.
type cutouts struct{ hidden, readOnly mask.Set }

func cutoutsOf(skills []enforce.Skill) cutouts {
	var hidden, readOnly [][]string
	for _, skill := range skills {
		hidden, readOnly = append(hidden, skill.Hidden), append(readOnly, skill.ReadOnly)
	}
	return cutouts{mask.New(hidden...), mask.New(readOnly...)}
}

func (c cutouts) cover(kind string, w way) bool {
	return w.isIn(c.hidden) || kind == kinds.Write && w.isIn(c.readOnly)
}

func (w way) isIn(set mask.Set) bool {
	if set.Empty() {
		return false
	}
	if w.isFolder {
		_, covered := set.Covers(w.end, true)
		return covered || set.CoversWay(w.written, w.turns)
	}
	return set.CoversNow(w.end) || set.CoversWay(w.written, w.turns)
}

// checkBelow denies what lies at path if, under the given name, it holds a cutout
// or a link that could lead to one.
func (c cutouts) checkBelow(path, name string) error {
	if c.hidden.Empty() && c.readOnly.Empty() {
		return nil
	}
	matches, err := mask.FindAs(path, name, c.hidden, c.readOnly)
	if slices.ContainsFunc(matches, func(m mask.Match) bool { return !m.OnTheWay || !m.Type.IsDir() }) {
		return errHoldsCutOut
	}
	return err
}

// checkArrival keeps a rename from supplying a file that could not have been written.
func (c cutouts) checkArrival(from, to string) error {
	info, err := os.Lstat(from)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 && !c.readOnly.SameBelow(from, to) {
		return errHoldsCutOut
	}
	return c.checkBelow(from, to)
}
