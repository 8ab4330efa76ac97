package cli

import (
	"github.com/spf13/cobra"

	"github.com/skillhold/skillhold/internal/read/profile"
	"github.com/skillhold/skillhold/manifest"
)

func newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema {manifest | profile}",
		Short: "Print a JSON Schema for editors",
		Long: `Schema prints the JSON Schema that a native manifest or a host profile is checked against.
Name the saved file in a "$schema" key, and an editor completes and checks as you type.`,
		Example: `  skillhold schema manifest > skill.schema.json
  skillhold schema profile > skillhold.schema.json`,
		ValidArgs: []string{"manifest", "profile"},
		Args:      oneWord,
		RunE: func(command *cobra.Command, args []string) error {
			schema := manifest.Schema()
			if args[0] == "profile" {
				schema = []byte(profile.Schema)
			}
			if _, err := command.OutOrStdout().Write(schema); err != nil {
				return exit(exitUnreadable, err)
			}
			return nil
		},
	}
}
