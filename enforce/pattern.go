package enforce

import (
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/mask"
	"github.com/skillhold/skillhold/selector"
)

// This file judges a declaration's Pattern: what an agent matches for one of its rules.

// inexactPattern refuses a rule whose selector would be read as plain text, where
// the agent reads a pattern.
func (it *item) inexactPattern() error {
	switch {
	case it.Pattern == "":
	case it.typ == selector.Command:
		return &selector.Error{
			Reason: "to the agent a star is any text, even inside quotes, so the rule matches more than it seems to",
			Hint:   `end the rule with " *" for any arguments, or write \* for a star that is meant literally`,
		}
	case strings.ContainsAny(it.Pattern, `[\`):
		folder, _ := cutPattern(it.Pattern)
		return &selector.Error{
			Reason: "to the agent a bracket or a backslash makes a gitignore pattern, which no point can hold exactly",
			Hint:   "declare the folder that holds the files: " + folder,
		}
	}
	return nil
}

// cutPattern returns the folder before a pattern's first wildcard, and the names after it.
func cutPattern(pattern string) (folder string, rest []string) {
	names := strings.Split(pattern, "/")
	first := slices.IndexFunc(names, func(name string) bool { return strings.ContainsAny(name, `*?[\`) })
	if first < 0 {
		return pattern, nil
	}
	return strings.Join(names[:first], "/") + "/", names[first:]
}

// forbiddenByPattern returns a forbid entry that the agent's pattern could reach,
// in any letter case, and whether or not such a file exists yet.
func (it *item) forbiddenByPattern(h *Host, loads []*load) (entry string, found bool) {
	if it.Pattern == "" || it.typ != selector.Path {
		return "", false
	}
	text, rest := cutPattern(it.Pattern)
	folder, err := it.load.resolver.Pattern(selector.Path, text)
	if err != nil {
		return "", false // then the selector is unresolved too, and counts as all of its kind
	}
	all := []*bounds{&h.policy.atStart}
	for _, l := range loads {
		if l.moved != nil {
			all = append(all, l.moved)
		}
	}
	for _, b := range all {
		for _, kind := range slices.Compact([]string{it.Kind, kinds.Read}) {
			for _, forbidden := range b.forbidden[kind] {
				if reaches(folder.Named(), rest, forbidden.Named()) || reaches(folder.String(), rest, forbidden.String()) {
					return kind + ":" + forbidden.Named(), true
				}
			}
		}
	}
	return "", false
}

// reaches reports whether a pattern could match a path, or anything above or below it.
func reaches(folder string, rest []string, path string) bool {
	if deep := slices.Index(rest, "**"); deep >= 0 {
		rest = rest[:deep]
	}
	names := append(strings.Split(strings.TrimSuffix(mask.Literal(folder), "/"), "/"), rest...)
	names = names[:min(len(names), strings.Count(strings.TrimSuffix(path, "/"), "/")+1)]
	_, covered := mask.New([]string{strings.ToLower(strings.Join(names, "/") + "/")}).Covers(strings.ToLower(path), true)
	return covered
}
