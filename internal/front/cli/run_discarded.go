package cli

import (
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/base/plain"
)

// writeDiscarded lists what the skill left in its private /tmp, each with the flag that would keep it.
func writeDiscarded(w io.Writer, entries []string) {
	const most = 10
	if len(entries) == 0 {
		return
	}
	var out strings.Builder
	out.WriteString("skillhold: the skill left files in a temporary folder of its own, and they were discarded:\n")
	for _, entry := range entries[:min(most, len(entries))] {
		fmt.Fprintf(&out, "  %s\n    --grant %s would keep it\n", plain.Text(entry), shellWord(kinds.Write+":"+keepingPath(entry)))
	}
	if len(entries) > most {
		out.WriteString("  and more\n")
	}
	_, _ = io.WriteString(w, out.String())
}

// keepingPath falls back on the folder, where a selector would not be read as this very entry.
func keepingPath(entry string) string {
	name, isFolder := strings.CutSuffix(entry, "/")
	switch {
	case plain.Text(name) != name || strings.ContainsAny(name, "*?[]{}$\\") || strings.TrimSpace(name) != name:
		return path.Dir(name)
	case isFolder && pathname.LooksLikeFile(name):
		return entry
	case isFolder || pathname.LooksLikeFile(name):
		return name
	}
	return path.Dir(name)
}
