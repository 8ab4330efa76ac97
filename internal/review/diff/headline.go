package diff

import (
	"cmp"
	"fmt"

	"github.com/skillhold/skillhold/internal/review/result"
)

// Headline says in a few words what became of the profile.
func (p *Profile) Headline() string {
	if p.Change == Changed && len(p.Loosens)+len(p.Tightens) == 0 {
		return string(Changed)
	}
	return headline(cmp.Or(p.noun, "profile"), p.Change, p.Widened)
}

// Headline says in a few words what became of the skill.
func (skill *Skill) Headline() string {
	noun := "skill"
	if skill.Type != "" {
		noun = "component"
	}
	text := headline(noun, skill.Change, skill.Widened)
	if skill.Change == Changed && !skill.Widened && len(skill.Loses) == 0 {
		text = string(Changed)
	}
	if skill.OldPath != "" {
		text += ", and moved from " + skill.OldPath
	}
	if skill.Verdict == result.Rejected {
		text += " (the host rejects it)"
	}
	return text
}

func headline(noun string, change Change, widened bool) string {
	switch {
	case change == Changed && widened:
		return "widened"
	case change == Changed:
		return "narrowed"
	case widened:
		return fmt.Sprintf("widened: %s %s", noun, change)
	}
	return fmt.Sprintf("%s %s", noun, change)
}
