package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/front/report"
)

// writeGrant lists all that a skill may do. It leaves no resource out, since someone approves by it.
func writeGrant(w io.Writer, grant *enforce.Grant) {
	for _, skill := range grant.Skills() {
		fmt.Fprintf(w, "%s is granted:\n", plain.Text(skill.Name))
		fmt.Fprintf(w, "  reading its folder, %s, and the baseline that 'skillhold probe' lists\n", plain.Text(skill.Dir))
	}
	for _, c := range grant.Capabilities() {
		if c.Status != enforce.Granted {
			continue
		}
		line := c.String()
		if resources := strings.Join(report.Resources(&c), ", "); resources != "" && resources != c.Selector {
			line += " (" + resources + ")"
		}
		fmt.Fprintf(w, "  %s\n", plain.Text(line))
	}
}

// confirm asks only at a terminal: anything else on standard input is the skill's.
func confirm(stdin io.Reader, stderr io.Writer, grant *enforce.Grant) error {
	writeGrant(stderr, grant)
	terminal, ok := stdin.(*os.File)
	if !ok || !isTerminal(terminal) {
		return errors.New("cannot ask whether to run the skill, as standard input is not a terminal: pass --yes, or use a profile with an allow list")
	}
	fmt.Fprint(stderr, "Run it? [y/N] ")
	// A terminal gives one line at a read, so what is typed ahead stays for the skill.
	answer, _ := bufio.NewReader(terminal).ReadString('\n')
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("the skill was not started")
	}
	return nil
}
