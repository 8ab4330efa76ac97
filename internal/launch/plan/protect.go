package plan

import (
	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/launch/protect"
	"github.com/skillhold/skillhold/internal/point/sandbox"
)

// protect holds the spec to the profile's hide, read_only and limits, and guards what a next load would read.
func (l *Plan) protect(skills []enforce.Skill) (err error) {
	if len(skills) > 0 {
		limits := skills[0].Limits // the host's, and so the same for all
		l.Spec.Resources = sandbox.Resources{
			Memory: limits.Memory, FileSize: limits.FileSize, Tmp: limits.Tmp, Processes: limits.Processes, CPU: limits.CPU,
		}
	}
	l.watch, err = protect.Begin(&l.Spec, skills)
	if err != nil || l.Spec.Tier != sandbox.Landlock || len(l.Spec.Hidden) == 0 {
		return err
	}
	var rest view
	for _, p := range l.Spec.Paths {
		rest.include(withoutForbidden(overlapsAny(l.Spec.Hidden), p))
	}
	l.Spec.Paths, l.Spec.Hidden = rest.paths, nil
	return nil
}

// Finish looks over what the process has left. It may be called after each command of a sandbox that lives on.
func (l *Plan) Finish() error { return l.watch.Check() }

// Close releases what the plan holds, once its sandbox has ended or has failed to start.
func (l *Plan) Close() { l.watch.Close() }
