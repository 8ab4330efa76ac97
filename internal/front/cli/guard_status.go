package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/front/guard"
)

func newGuardStatusCommand() *cobra.Command {
	var flags guardFlags
	command := &cobra.Command{
		Use:   "status [--agent NAME]",
		Short: "Show whether guard is in place, which skills load, and what was last denied",
		Long: `Status checks guard's hooks, and judges each skill and command that the agent would find
in the working directory.

Exit status: 0 if the hooks are in place; 1 if guard is not installed, or is broken; 2 for
bad usage or a bad profile.`,
		Example: `  skillhold guard status`,
		Args:    cobra.NoArgs,
		RunE:    flags.status,
	}
	flags.register(command, " (default: each)")
	return command
}

func (f *guardFlags) status(command *cobra.Command, _ []string) error {
	guards, err := f.guards()
	if err != nil {
		return err
	}
	project, err := os.Getwd()
	if err != nil {
		return exit(exitUsage, err)
	}
	installed, broken := false, false
	for _, g := range guards {
		status, err := g.Status(command.Context(), project)
		if err != nil {
			return exit(exitUsage, fmt.Errorf("%s: guard refuses every skill: %w", g.Agent.Title, err))
		}
		writeGuardStatus(command.OutOrStdout(), g.Agent, status)
		installed, broken = installed || status.Installed, broken || len(status.Problems) > 0
	}
	if !installed || broken {
		return exit(exitRefused, nil)
	}
	return nil
}

func writeGuardStatus(w io.Writer, agent *guard.Agent, status guard.Status) {
	line := func(format string, args ...any) { fmt.Fprintln(w, plain.Text(fmt.Sprintf(format, args...))) }
	switch {
	case !status.Installed:
		line("%s: guard is not installed.", agent.Title)
		return
	case len(status.Problems) > 0:
		line("%s: guard is broken. To repair it, run: skillhold guard install --agent %s", agent.Title, agent.Name)
	default:
		line("%s: guard is installed, and its hooks are in place in %s.", agent.Title, status.Settings)
	}
	for _, problem := range status.Problems {
		line("  problem: %s", problem)
	}
	for _, warning := range status.Warnings {
		line("  warning: %s", warning)
	}
	if status.Choice.Host == "" {
		return
	}
	writeNoSandbox(w, status.NoSandbox)
	line("Host: %s. %s", status.Choice.Host, lifetimeText(status.WholeConversation))
	if status.Choice.Lock != "" {
		line("Lock: %s", status.Choice.Lock)
	}
	line("%s installed", plain.Plural(len(status.Skills), "skill"))
	for _, skill := range status.Skills {
		if skill.Refusal == nil {
			line("  loads    %s (%s)", skill.Name, skill.File)
			continue
		}
		line("  refused  %s (%s)", skill.Name, skill.File)
		for reason := range strings.SplitSeq(skill.Refusal.Error(), "\n") {
			line("           %s", strings.TrimPrefix(reason, skill.File+":"))
		}
	}
	if denial := status.LastDenial; denial != nil {
		line("Last denied, at %s: %s", denial.Time.Format(time.DateTime), denial.Reason)
	} else {
		line("Nothing has been denied.")
	}
}
