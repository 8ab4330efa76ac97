package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/skillhold/skillhold/enforce/runner"
	"github.com/skillhold/skillhold/internal/base/plain"
)

// writeDenials lists what the skill was denied, each with the flag that would grant it.
func writeDenials(w io.Writer, denials runner.Denials) {
	var out strings.Builder
	if denials.Err != nil {
		fmt.Fprintf(&out, "skillhold: the skill ran confined, but its denials cannot be named: %s\n", plain.Text(denials.Err.Error()))
	}
	if count := len(denials.List) + denials.Omitted; count > 0 {
		fmt.Fprintf(&out, "skillhold: the skill was denied %s:\n", plain.Plural(count, "thing"))
	}
	for _, d := range denials.List {
		fmt.Fprintf(&out, "  %s\n", plain.Text(d.Request))
		switch {
		case d.Grantable && d.Reason != "":
			fmt.Fprintf(&out, "    --grant %s\n    (%s)\n", shellWord(d.Capability), plain.Text(d.Reason))
		case d.Grantable:
			fmt.Fprintf(&out, "    --grant %s\n", shellWord(d.Capability))
		case d.Capability != "":
			fmt.Fprintf(&out, "    %s: %s\n", plain.Text(d.Capability), plain.Text(d.Reason))
		default:
			fmt.Fprintf(&out, "    %s\n", plain.Text(d.Reason))
		}
	}
	if denials.Omitted > 0 {
		fmt.Fprintf(&out, "  and %d more\n", denials.Omitted)
	}
	_, _ = io.WriteString(w, out.String())
}

// shellWord quotes text that has no control character, where a shell would read anything into it.
func shellWord(text string) string {
	const inert = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/@"
	if strings.Trim(text, inert) == "" {
		return text
	}
	return plain.ShellWord(text)
}
