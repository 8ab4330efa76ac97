package observe

import (
	"path"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/sandbox"
)

// intent returns what an attempt on one of the host's paths was leading up to. The usual
// file tools look before they write, and give up where the sandbox shows them nothing.
// To name only the look would take a second run to learn of the write.
func intent(a sandbox.Attempt, name string) (sandbox.Action, string) {
	switch {
	case a.Action == sandbox.Add && pathname.IsFolder(name):
		return sandbox.Alter, name // mv tries a folder as the new name, before it moves into it
	case a.Action != sandbox.Look && a.Action != sandbox.MakeFolder:
		return a.Action, name
	}
	tool := path.Base(procLink(a, "exe"))
	if !slices.Contains([]string{"mkdir", "rm", "chmod", "cp"}, tool) {
		return a.Action, name
	}
	words := arguments(a)
	isSpelled := func(word string) bool { return path.Base(word) == a.Spelled }
	switch {
	case a.Action == sandbox.MakeFolder:
		return a.Action, nextToMake(words, a.Target, name)
	case tool == "rm" && slices.ContainsFunc(words, isSpelled):
		return sandbox.Remove, name
	case tool == "chmod" && slices.ContainsFunc(words, isSpelled), tool == "cp" && len(words) > 0 && isSpelled(words[len(words)-1]):
		return sandbox.Alter, name
	}
	return a.Action, name
}

// nextToMake follows an argument of mkdir -p on from target, which is name in the host,
// to the first folder that the host lacks, or else to its end.
func nextToMake(words []string, target, name string) string {
	for _, word := range words {
		rest, ok := strings.CutPrefix(path.Clean(word), target+"/")
		if !ok {
			continue
		}
		for part := range strings.SplitSeq(rest, "/") {
			if pathname.IsFolder(name) {
				name = path.Join(name, part)
			}
		}
		break
	}
	return name
}
