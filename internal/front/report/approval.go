package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/review/lock"
)

// WriteApproval shows all that approving a skill would record. It leaves nothing out, since someone decides by it.
func (t Text) WriteApproval(w io.Writer, a *lock.Approval) error {
	if err := t.WriteSkill(w, &a.Skill); err != nil || !a.Loads {
		return err
	}
	if err := t.WriteUses(w, a.Uses); err != nil {
		return err
	}
	var out strings.Builder
	list := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&out, "  %s\n", title)
		}
		for _, line := range lines {
			fmt.Fprintf(&out, "    %s\n", plain.Text(line))
		}
	}
	files := plain.Plural(len(a.Entry.Files), "file")
	if a.Entry.Plugin != "" {
		files += ", with those of its plugin"
	}
	fmt.Fprintf(&out, "To approve: %s (%s), %s\n", plain.Text(a.Entry.Name), plain.Text(a.Skill.Path), files)
	switch {
	case !a.Entry.Declared:
		out.WriteString("  It declares nothing, so it gets what the host gives to such a skill.\n")
	case len(a.Entry.Capabilities) == 0:
		out.WriteString("  It declares that it needs nothing.\n")
	}
	list("It declares:", a.Entry.Capabilities)
	var grants []string
	for _, grant := range a.Entry.Grants {
		if strings.HasPrefix(grant, "?") {
			grant += " (optional: the skill loads without it)"
		}
		grants = append(grants, grant)
	}
	list("The lock will also grant:", grants)
	var withheld []string
	for _, use := range a.Withheld {
		withheld = append(withheld, use.Capability+": "+use.Reason)
	}
	list("It uses these, which are not granted:", withheld)
	if a.Since != nil {
		list("Since it was last approved:", changesSince(a.Since))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func changesSince(d *lock.Difference) []string {
	var lines []string
	for _, change := range d.Files {
		lines = append(lines, change.String())
	}
	for _, capability := range d.Gains {
		lines = append(lines, "it gains "+capability)
	}
	for _, capability := range d.Loses {
		lines = append(lines, "it loses "+capability)
	}
	if len(lines) == 0 {
		return []string{"nothing has changed"}
	}
	return lines
}
