// Package cli is the skillhold command. Each command has a file of its own.
package cli

import (
	"context"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// Main runs the command line, and returns its exit status.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:   "skillhold",
		Short: "Refuse agent skills that the host cannot hold to what they declare",
		Long: `skillhold reads what agent skills declare, and asks of each capability whether the
host can enforce it. If the host cannot, the skill is refused, by capability name.`,
		Example: `  skillhold check skills/
  skillhold can skills/pdf filesystem:write:/project/out.pdf`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("skillhold {{.Version}}\n")
	root.AddCommand(
		newCheckCommand(),
		newCanCommand(),
		newDraftCommand(),
		newApproveCommand(),
		newProbeCommand(),
		newRunCommand(),
		newGuardCommand(),
		newServeCommand(),
		newDiffCommand(),
		newExplainCommand(),
		newHookCommand(),
		newInitCommand(),
		newSchemaCommand(),
		newCompletionCommand(),
	)
	addHelpExample(root)
	root.SetArgs(append([]string{}, args...)) // cobra takes nil for os.Args
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteContextC(context.Background())
	return exitStatus(command, err)
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
