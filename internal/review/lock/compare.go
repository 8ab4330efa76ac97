package lock

import (
	"slices"

	"github.com/skillhold/skillhold/internal/read/lockfile"
)

// Difference is how one approval of a skill differs from an earlier one.
type Difference struct {
	Files        []lockfile.Change
	Gains, Loses []string
}

// Compare counts declared and granted capabilities alike.
func Compare(before, after *lockfile.Entry) Difference {
	return Difference{Files: lockfile.Changes(before.Files, after.Files), Gains: beyond(after, before), Loses: beyond(before, after)}
}

// undeclared stands for what the host gives to a skill that declares nothing.
const undeclared = "what the host gives to a skill that declares nothing"

func capabilities(entry *lockfile.Entry) []string {
	all := slices.Concat(entry.Capabilities, entry.Grants)
	if !entry.Declared {
		all = append(all, undeclared)
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

func beyond(entry, other *lockfile.Entry) []string {
	others := capabilities(other)
	return slices.DeleteFunc(capabilities(entry), func(capability string) bool {
		_, shared := slices.BinarySearch(others, capability)
		return shared
	})
}
