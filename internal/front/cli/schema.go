package cli

import (
	"github.com/spf13/cobra"

	"github.com/skillhold/skillhold/internal/read/lockfile"
	"github.com/skillhold/skillhold/internal/read/profile"
	"github.com/skillhold/skillhold/manifest"
)

func newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema {manifest | profile | lock}",
		Short: "Print a JSON Schema for editors",
		Long: `Schema prints the JSON Schema that a native manifest, a host profile or a lock follows.
Name the saved file in a "$schema" key, and an editor completes and checks as you type.`,
		Example: `  skillhold schema manifest > skill.schema.json
  skillhold schema profile > skillhold.schema.json`,
		ValidArgs: []string{"manifest", "profile", "lock"},
		Args:      oneWord,
		RunE: func(command *cobra.Command, args []string) error {
			schema := manifest.Schema()
			switch args[0] {
			case "profile":
				schema = []byte(profile.Schema)
			case "lock":
				schema = []byte(lockfile.Schema)
			}
			_, err := command.OutOrStdout().Write(schema)
			return exitIf(exitUnreadable, err)
		},
	}
}
