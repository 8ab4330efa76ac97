package enforce

import (
	"maps"
	"os"
	"strings"

	"github.com/skillhold/skillhold/internal/read/dialect"
	"github.com/skillhold/skillhold/selector"
)

// An entry of a Config may use a variable that only a load binds. This file tells
// such an entry from one that is wrong for every load.

const standIn = "/.skillhold-stand-in"

// unbound lists the variables that a selector uses and the resolver lacks, with
// SKILL_DIR for a skill's folder.
func unbound(r *selector.Resolver, text string) []string {
	var names []string
	note := func(name string) string {
		name = dialect.Variable(name)
		_, bound := r.Variables[name]
		if name == dialect.SkillDir {
			bound = r.SkillDir != ""
		}
		if !bound {
			names = append(names, name)
		}
		return ""
	}
	os.Expand(text, note)
	if first, _, _ := strings.Cut(text, "/"); first == "." {
		note(dialect.SkillDir)
	}
	if strings.HasPrefix(text, "~") || strings.Contains(text, " ~") {
		note("HOME")
	}
	return names
}

// withStandIns returns a described resolver that binds the variables too.
func withStandIns(r selector.Resolver, variables []string) *selector.Resolver {
	bound := map[string]string{}
	for _, name := range variables {
		bound[name] = standIn
	}
	maps.Copy(bound, r.Variables)
	r.Variables, r.SkillDir, r.Live = bound, standIn, false
	return &r
}

// appliesNot reports whether an entry that failed to resolve is about nothing
// in this load: it lacks the skill's folder, or any variable where there is no skill.
func (l *load) appliesNot(text string) bool {
	for _, name := range unbound(&l.resolver, text) {
		if name == dialect.SkillDir || l.baseOnly {
			return true
		}
	}
	return false
}
