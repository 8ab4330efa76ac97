package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/front/guard"
	"github.com/skillhold/skillhold/internal/hold/guarded"
)

func newGuardStatusCommand() *cobra.Command {
	var flags guardFlags
	command := &cobra.Command{
		Use:   "status [--agent NAME]",
		Short: "Show whether guard is in place, what each skill would get, and which wait for a yes",
		Long: `Status checks guard's hooks, and judges each skill and command that the agent would find
in the working directory. It does that before guard is installed, too.

Exit status: 0 if guard is in place; 1 if it is not installed, is broken, or is switched off
by a setting; 2 for bad usage or a bad profile.`,
		Example: `  skillhold guard status`,
		Args:    cobra.NoArgs,
		RunE:    flags.status,
	}
	flags.register(command, " (default: each)")
	return command
}

func (f *guardFlags) status(command *cobra.Command, _ []string) error {
	guards, err := f.guardsInUse()
	if err != nil {
		return err
	}
	project, err := os.Getwd()
	if err != nil {
		return exit(exitUsage, err)
	}
	w := command.OutOrStdout()
	installed, broken := false, false
	for _, g := range guards {
		if f.agent == "" && !g.IsInstalled() && !agent.Exists(g.AgentHome) {
			writeLine(w, "%s: guard is not installed.", g.Room.Title)
			continue
		}
		status, err := g.Status(command.Context(), project)
		if err != nil {
			return exit(exitUsage, fmt.Errorf("%s: guard refuses every skill: %w", g.Room.Title, err))
		}
		writeGuardStatus(w, g, status)
		// A conversation that has ended stays held, in case it is resumed.
		holds := holdsIn(g, project)
		for _, held := range holds[max(len(holds)-3, 0):] {
			writeLine(w, "Held: %s", describeHold(held))
		}
		installed, broken = installed || status.Installed, broken || len(status.Damage)+len(status.Off) > 0
	}
	if !installed || broken {
		return exit(exitRefused, nil)
	}
	return nil
}

// writeLine keeps text from a skill from acting on the terminal.
func writeLine(w io.Writer, format string, args ...string) {
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg
	}
	fmt.Fprintln(w, plain.Text(fmt.Sprintf(format, values...)))
}

func writeGuardStatus(w io.Writer, g *guard.Guard, status guard.Status) {
	title, install := g.Room.Title, "skillhold guard install --agent "+g.Room.Name
	switch {
	case !status.Installed:
		writeLine(w, "%s: guard is not installed, so nothing is held. This is what it would do after: %s", title, install)
	case len(status.Damage) > 0 && g.Managed:
		writeLine(w, "%s: guard is broken. To repair it, run: %s --managed", title, install)
	case len(status.Damage) > 0:
		writeLine(w, "%s: guard is broken. To repair it, run: %s", title, install)
	case len(status.Off) > 0:
		writeLine(w, "%s: guard is installed, but is switched off here.", title)
	case g.Managed:
		writeLine(w, "%s: guard is installed for every user of this machine.", title)
	default:
		writeLine(w, "%s: guard is installed.", title)
	}
	for _, problem := range slices.Concat(status.Damage, status.Off) {
		writeLine(w, "  problem: %s", problem)
	}
	for _, warning := range status.Warnings {
		writeLine(w, "  warning: %s", warning)
	}
	if status.Choice.Host == "" {
		return
	}
	writeNoSandbox(w, status.NoSandbox)
	writeLine(w, "Host: %s. %s", status.Choice.Host, lifetimeText(status.Choice, status.EndsWithMessage))
	if status.Choice.Lock != "" {
		writeLine(w, "Lock: %s", status.Choice.Lock)
	}
	writeLine(w, "%s installed", plain.Plural(len(status.Skills), "skill"))
	for _, skill := range status.Skills {
		writeSkillStatus(w, skill)
	}
	for _, program := range status.Unheld {
		writeLine(w, "Not held: %s", program.Text)
	}
	if len(status.Unheld) > 0 {
		writeLine(w, "Those run with all of your access. Switch them off in %s, or accept one with: skillhold guard trust PLUGIN-OR-HOOK", title)
	}
}

func writeSkillStatus(w io.Writer, skill guard.SkillStatus) {
	word, details := "loads", []string(nil)
	switch {
	case skill.Trusted:
		word = "trusted"
	case skill.Err != nil:
		word = "refused"
		for reason := range strings.SplitSeq(skill.Err.Error(), "\n") {
			details = append(details, strings.TrimPrefix(reason, skill.File+":"))
		}
	default:
		for _, item := range skill.Beyond {
			details = append(details, "gets "+item)
		}
		for _, item := range skill.Wanted() {
			details = append(details, "asks for "+item)
		}
		if skill.Waits() {
			word, details = "waits", append(details, "to allow it, run: "+guarded.AllowCommand(skill.Name, nil))
		}
	}
	writeLine(w, "  %-8s %s (%s)", word, skill.Name, skill.File)
	for _, detail := range details {
		writeLine(w, "           %s", detail)
	}
}

// holdsIn lists the holds of a project, and those whose project is not known.
func holdsIn(g *guard.Guard, project string) []guarded.Hold {
	return slices.DeleteFunc(g.Store().List(), func(held guarded.Hold) bool {
		return held.Project != "" && pathname.Real(held.Project) != pathname.Real(project)
	})
}

func describeHold(held guarded.Hold) string {
	if held.Project == "" {
		return held.Conversation + ", whose record is damaged"
	}
	return fmt.Sprintf("%s, since %s, by %s", held.Conversation, held.Began.Format(time.DateTime), strings.Join(held.Skills, " and "))
}
