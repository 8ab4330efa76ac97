package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/review/result"
	"github.com/skillhold/skillhold/internal/review/survey"
	"github.com/skillhold/skillhold/manifest"
)

// decidedSkill has no manifest if it is invalid, and no grant unless it loads.
type decidedSkill struct {
	result.Skill
	manifest *manifest.Manifest
	grant    *enforce.Grant
}

// decideSkill reads and decides the one skill at path. An error means that there is no verdict.
func decideSkill(command *cobra.Command, loader *survey.Loader, path string) (*decidedSkill, error) {
	m, err := survey.Read(path)
	skill, grant, err := loader.Decide(command.Context(), m, err)
	if err != nil {
		return nil, unreadable(err)
	}
	return &decidedSkill{skill, m, grant}, nil
}

// unreadable words an error from finding or reading a skill.
func unreadable(err error) error { return errors.New(survey.Problem(err).Message) }
