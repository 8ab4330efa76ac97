package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/manifest"
)

// grantFlag is --grant. It warns of ./x, which a shell's user reads as the working folder.
type grantFlag struct {
	grants  *[]string
	command *cobra.Command
}

func (g grantFlag) String() string { return strings.Join(*g.grants, ", ") }
func (grantFlag) Type() string     { return "stringArray" }

func (g grantFlag) Set(capability string) error {
	*g.grants = append(*g.grants, capability)
	d, _ := manifest.ParseCapability(capability) // a malformed one is refused with the other flags
	first, _, _ := strings.Cut(d.Selector, "/")
	if first == "." && slices.Contains([]string{kinds.Read, kinds.Write, kinds.Exec}, d.Kind) {
		rest := d.Selector[len(first):]
		warning := fmt.Sprintf("in --grant, %s means the skill's folder, not the working folder (hint: write '%s:${PROJECT_DIR}%s' for the working folder, or ${SKILL_DIR} to mean the skill's)", d.Selector, d.Kind, rest)
		fmt.Fprintf(g.command.ErrOrStderr(), "skillhold: warning: %s\n", plain.Text(warning))
	}
	return nil
}
