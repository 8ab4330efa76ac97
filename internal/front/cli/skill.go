package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/review/result"
	"github.com/skillhold/skillhold/internal/review/survey"
)

// decideSkill reads and decides the one skill at path. The grant is nil unless
// the skill loads. Its errors end the command with exitUnreadable.
func decideSkill(command *cobra.Command, loader *survey.Loader, path string) (result.Skill, *enforce.Grant, error) {
	m, err := survey.Read(path)
	skill, grant, err := loader.Decide(command.Context(), m, err)
	if err != nil {
		return skill, nil, exit(exitUnreadable, errors.New(survey.Problem(err).Message))
	}
	return skill, grant, nil
}
