package cli

import "github.com/spf13/cobra"

// newCompletionCommand replaces cobra's, which passes on a shell that it does not know.
func newCompletionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion {bash | zsh | fish | powershell}",
		Short: "Print a shell's completion script",
		Long: `Completion prints a script with which a shell completes skillhold's commands, flags,
formats and finding codes. Bash also needs the bash-completion package.`,
		Example: `  source <(skillhold completion bash)
  skillhold completion zsh > "${fpath[1]}/_skillhold"
  skillhold completion fish > ~/.config/fish/completions/skillhold.fish`,
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
		Args:      oneWord,
		RunE: func(command *cobra.Command, args []string) (err error) {
			const described = true
			switch root, stdout := command.Root(), command.OutOrStdout(); args[0] {
			case "bash":
				err = root.GenBashCompletionV2(stdout, described)
			case "zsh":
				err = root.GenZshCompletion(stdout)
			case "fish":
				err = root.GenFishCompletion(stdout, described)
			default:
				err = root.GenPowerShellCompletionWithDesc(stdout)
			}
			return exitIf(exitUnreadable, err)
		},
	}
}

// addHelpExample gives cobra's own help command what every other has.
func addHelpExample(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Example = "  skillhold help check"
	}
}
