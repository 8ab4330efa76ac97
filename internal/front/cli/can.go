package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/front/report"
)

func newCanCommand() *cobra.Command {
	var flags hostFlags
	command := &cobra.Command{
		Use:   "can SKILL CAPABILITY",
		Short: "Ask whether a skill's grant allows one thing",
		Long: `Can loads SKILL and asks its grant about CAPABILITY, as a host would at run time. The
selector is one literal resource: never a pattern, and with no variable expanded.

Exit status: 0 for yes, 1 for no or if the skill does not load, 2 for bad usage or a
bad profile, 3 if the skill cannot be read.`,
		Example: `  skillhold can skills/pdf filesystem:write:/project/out.pdf
  skillhold can skills/review 'shell:run:git diff | jq .'`,
		Args: cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error { return runCan(command, &flags, args[0], args[1]) },
	}
	flags.register(command)
	return command
}

func runCan(command *cobra.Command, flags *hostFlags, path, question string) error {
	// Not manifest.ParseCapability: a command may well span lines.
	parts := strings.SplitN(question, ":", 3)
	if len(parts) < 2 || strings.TrimSpace(parts[0]) == "" || strings.TrimSpace(parts[1]) == "" {
		return fmt.Errorf("%q is not a capability: write domain:action or domain:action:resource", question)
	}
	kind, argument := strings.TrimSpace(parts[0])+":"+strings.TrimSpace(parts[1]), ""
	if len(parts) == 3 {
		argument = strings.TrimSpace(parts[2])
	}

	loader, err := flags.loader(command.Context())
	if err != nil {
		return err
	}
	skill, grant, err := decideSkill(command, loader, path)
	if err != nil {
		return err
	}
	stdout := command.OutOrStdout()
	if grant == nil {
		fmt.Fprintf(stdout, "no: %s is %s\n\n", plain.Text(skill.Path), skill.Verdict)
		return exit(exitRefused, report.Text{Colour: wantsColour(stdout)}.WriteSkill(stdout, &skill))
	}
	if len(parts) == 3 && argument == "" {
		fmt.Fprintf(stdout, "no: %q has an empty selector: name a resource, or remove the last colon\n", question)
		return exit(exitRefused, nil)
	}
	if err := grant.Check(kind, argument); err != nil {
		fmt.Fprintf(stdout, "no: %v\n", err)
		return exit(exitRefused, nil)
	}
	fmt.Fprintf(stdout, "yes: %s is granted\n", plain.Text(question))
	return nil
}
