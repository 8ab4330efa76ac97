package active

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/launch/observe"
	"github.com/skillhold/skillhold/internal/point/shipped"
	"github.com/skillhold/skillhold/manifest"
)

// denialsOf words a report for the user.
func denialsOf(report observe.Report) (denials []*enforce.DeniedError) {
	for _, d := range report.Denials {
		declaration, _ := manifest.ParseCapability(d.Capability) // some denials have none
		denied := &enforce.DeniedError{Kind: declaration.Kind, Argument: declaration.Selector, Reason: "the sandbox did not let the command " + d.Request}
		if d.Point != shipped.Sandbox {
			denied.Reason = "the " + d.Point + " refused: " + d.Request
		}
		if d.Reason != "" {
			denied.Reason += "; " + d.Reason
		}
		if d.Grantable {
			denied.Missing = []string{d.Capability}
		}
		denials = append(denials, denied)
	}
	return denials
}

// noteOf words a report for the model. Nothing in it depends on which paths the host has.
func noteOf(report observe.Report) string {
	var lines []string
	add := func(request, lack string) {
		if line := "- " + plain.Text(request+": "+lack); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	for _, wanted := range report.Wanted {
		add(wanted.Request, cmp.Or(missing(wanted.Capability), "no grant allows it"))
	}
	for _, d := range report.Denials {
		switch {
		case d.Point == shipped.Sandbox:
		case d.Grantable:
			add(d.Request, missing(d.Capability))
		default:
			add(d.Request, d.Reason)
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return "The sandbox denied these, which may have changed the result. A program may also look for files that it does not need:\n" + strings.Join(lines, "\n")
}

func missing(capability string) string {
	if capability == "" {
		return ""
	}
	return "missing " + capability
}
