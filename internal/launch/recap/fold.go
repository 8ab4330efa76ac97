package recap

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/point/journal"
)

// foldAbove is how many changes a folder may have before it takes one line.
// A folder that only tools write takes one sooner.
const foldAbove, foldBulkAbove = 20, 3

var kinds = []journal.Kind{journal.Made, journal.Changed, journal.Moved, journal.Removed}

// line is one change, or all those in a folder.
type line struct {
	// folder is set if the line is folded.
	folder  string
	changes []journal.Change
}

// fold takes the changes below a folder. A folder that mixes old and new work is opened, so that what is
// large does not hide what is small. One that came or went whole, git's own and a dependency's are not.
func fold(folder string, changes []journal.Change, whole map[string]bool) []line {
	var lines []line
	var direct []journal.Change
	var order []string
	inside := map[string][]journal.Change{}
	prefix := strings.TrimSuffix(folder, "/") + "/"
	for _, c := range changes {
		name, _, isDeeper := strings.Cut(strings.TrimPrefix(c.Path, prefix), "/")
		if !isDeeper {
			direct = append(direct, c)
			continue
		}
		if inside[prefix+name] == nil {
			order = append(order, prefix+name)
		}
		inside[prefix+name] = append(inside[prefix+name], c)
	}
	// A folder that came or went needs no line beside those of its entries.
	direct = slices.DeleteFunc(direct, func(c journal.Change) bool { return whole[c.Path] && inside[c.Path] != nil })
	for _, kind := range kinds {
		alike := slices.DeleteFunc(slices.Clone(direct), func(c journal.Change) bool { return c.Kind != kind })
		if len(alike) > foldAbove {
			lines = append(lines, line{folder, alike})
			continue
		}
		for i := range alike {
			lines = append(lines, line{changes: alike[i : i+1]})
		}
	}
	for _, sub := range order {
		if below := inside[sub]; len(below) > foldAbove && whole[sub] || len(below) > foldBulkAbove && isBulk(sub) || isGitRoutine(sub, below) {
			lines = append(lines, line{sub, below})
		} else {
			lines = append(lines, fold(sub, below, whole)...)
		}
	}
	return lines
}

func isBulk(folder string) bool {
	name := path.Base(folder)
	return isInstalled(name) || name == "__pycache__" || name == "target"
}

func isGitRoutine(folder string, below []journal.Change) bool {
	return path.Base(folder) == ".git" && len(below) > 1 && !slices.ContainsFunc(below, func(c journal.Change) bool {
		return !c.IsFolder() && isNotable(".git"+strings.TrimPrefix(c.Path, folder))
	})
}

// wholeFolders are those that were made or removed.
func wholeFolders(changes []journal.Change) map[string]bool {
	whole := map[string]bool{}
	for _, c := range changes {
		if c.IsFolder() && (c.Kind == journal.Made || c.Kind == journal.Removed) {
			whole[c.Path] = true
		}
	}
	return whole
}

// count words how many changes there are of each kind, as in "3 made, 1 removed".
func count(changes []journal.Change) string {
	counts := map[journal.Kind]int{}
	for _, c := range changes {
		counts[c.Kind]++
	}
	var parts []string
	for _, kind := range kinds {
		if counts[kind] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[kind], kind))
		}
	}
	return strings.Join(parts, ", ")
}
