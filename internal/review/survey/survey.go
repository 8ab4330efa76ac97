// Package survey finds skills and puts each one to a host.
package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/afero"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/review/result"
	"github.com/skillhold/skillhold/manifest"
)

// Loader is a host, and what the command line adds to each load.
type Loader struct {
	Host  *enforce.Host
	About result.Host
	// Profile is what the host was made from.
	Profile enforce.Config
	// Grants lists the operator's further capabilities.
	Grants []string
	// BindsPluginRoot looks for each skill's CLAUDE_PLUGIN_ROOT, for the entries of
	// the operator's that use it. A skill's own use is noticed anyway.
	BindsPluginRoot bool
	// PluginRootGiven is set if the operator has bound that variable.
	PluginRootGiven bool
}

// Options returns the options for loading one skill.
func (l *Loader) Options(m *manifest.Manifest) []enforce.LoadOption {
	var options []enforce.LoadOption
	if len(l.Grants) > 0 {
		options = append(options, enforce.WithCapabilities(l.Grants...))
	}
	if root := l.PluginRoot(m); root != "" {
		options = append(options, enforce.WithVariable(PluginRootVariable, root))
	}
	return options
}

// PluginRoot returns the folder that a load binds CLAUDE_PLUGIN_ROOT to, if any.
func (l *Loader) PluginRoot(m *manifest.Manifest) string {
	if l.PluginRootGiven || !l.BindsPluginRoot && !usesPluginRoot(m) {
		return ""
	}
	return pluginRoot(m.Dir)
}

// Decide takes what manifest.Read or Find gave for one skill. The grant is nil
// unless the skill loads. An error means that there is no verdict.
func (l *Loader) Decide(ctx context.Context, m *manifest.Manifest, readErr error) (result.Skill, *enforce.Grant, error) {
	if invalid, ok := errors.AsType[*manifest.InvalidError](readErr); ok {
		return result.Skill{Path: invalid.Path, Name: invalid.Name, Verdict: result.Invalid, Findings: invalid.Findings}, nil, nil
	}
	if readErr != nil {
		return result.Skill{}, nil, readErr
	}
	decision, err := l.Host.Evaluate(ctx, m, l.Options(m)...)
	if err != nil {
		return result.Skill{}, nil, fmt.Errorf("%s: %w", m.Path, err)
	}
	// The name is a slice of the whole frontmatter, which a long report must not keep.
	skill := result.Skill{Path: m.Path, Name: strings.Clone(m.Name), Capabilities: decision.Capabilities, Findings: decision.Findings}
	switch {
	case decision.Err != nil:
		skill.Verdict = result.Rejected
	case decision.Declared:
		skill.Verdict = result.Loaded
	default:
		skill.Verdict = result.Undeclared
	}
	return skill, decision.Grant, nil
}

// Search says where to look, and what to keep.
type Search struct {
	Paths []string
	// FindingsOnly counts every skill, but keeps only those with findings, and
	// none of their capabilities.
	FindingsOnly bool
	// Sift, if set, sees every skill, and returns the findings to keep. Its error
	// becomes a problem.
	Sift func(result.Skill) ([]manifest.Finding, error)
	// Inspect, if set, sees each skill that could be read, and returns further findings.
	Inspect func(*manifest.Manifest, result.Skill) []manifest.Finding
	// Progress, if set, is called after each skill with the number so far.
	Progress func(done int)
}

// Check decides every skill that the search finds. What cannot be read becomes
// a problem in the report, and stops nothing else.
func (l *Loader) Check(ctx context.Context, search Search) (*result.Report, error) {
	r := &result.Report{Host: l.About}
	for m, err := range manifest.Find(afero.NewOsFs(), search.Paths...) {
		skill, _, err := l.Decide(ctx, m, err)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err == nil && m != nil && search.Inspect != nil {
			skill.Findings = append(skill.Findings, search.Inspect(m, skill)...)
		}
		if err == nil && search.Sift != nil {
			skill.Findings, err = search.Sift(skill)
		}
		if errors.Is(err, manifest.ErrNoSkill) {
			r.Empty = append(r.Empty, Problem(err))
			continue
		}
		if err != nil {
			r.Problems = append(r.Problems, Problem(err))
			continue
		}
		r.Summary.Count(skill.Verdict)
		if search.FindingsOnly {
			skill.Capabilities = nil
		}
		if !search.FindingsOnly || len(skill.Findings) > 0 {
			r.Skills = append(r.Skills, skill)
		}
		if search.Progress != nil {
			search.Progress(r.Summary.Total())
		}
	}
	if r.Summary.Total() == 0 {
		r.Problems, r.Empty = append(r.Problems, r.Empty...), nil
	}
	slices.SortStableFunc(r.Skills, func(a, b result.Skill) int { return cmp.Compare(a.Path, b.Path) })
	return r, nil
}

// Problem words an error from finding or reading a skill.
func Problem(err error) result.Problem {
	pathErr, ok := errors.AsType[*fs.PathError](err)
	if !ok {
		return result.Problem{Message: err.Error()}
	}
	hint := "repair or remove it, or check only the paths beside it"
	switch {
	case errors.Is(err, fs.ErrNotExist):
		hint = "check the spelling, and where any link leads"
	case errors.Is(err, fs.ErrPermission):
		hint = "make it readable, or check only the paths beside it"
	}
	return result.Problem{Path: pathErr.Path, Message: fmt.Sprintf("cannot read %s: %v (hint: %s)", pathErr.Path, pathErr.Err, hint)}
}
