package draft

import (
	"context"
	"maps"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/read/dialect"
	"github.com/skillhold/skillhold/internal/read/script"
	"github.com/skillhold/skillhold/internal/review/survey"
	"github.com/skillhold/skillhold/manifest"
	"github.com/skillhold/skillhold/selector"
)

// Proposal is what to add to a skill's declaration, for one host.
type Proposal struct {
	// Add has each program that is not installed as optional.
	Add []manifest.Declaration
	// Withheld lists the missing uses that the host would not grant.
	Withheld []Withheld
	// Obstacles lists the errors that refuse the skill even with Add.
	Obstacles []manifest.Finding
}

// Withheld is a use that is not to be declared.
type Withheld struct {
	Capability string `json:"capability"`
	Reason     string `json:"reason"`
}

// Propose asks a host about each missing use.
func Propose(ctx context.Context, loader *survey.Loader, m *manifest.Manifest, s *Skill) (*Proposal, error) {
	p := new(Proposal)
	for _, use := range p.narrow(s.Missing()) {
		d, err := manifest.ParseCapability(use.Capability())
		if err != nil {
			p.Withheld = append(p.Withheld, Withheld{use.Capability(), err.Error()})
			continue
		}
		d.Optional = d.Kind == kinds.Exec && !isInstalled(loader, m, d.Selector)
		p.Add = append(p.Add, d)
	}
	if err := p.askAboutOptional(ctx, loader, m); err != nil {
		return nil, err
	}
	// One refusal can cause or hide another, so the host is asked until it has no more.
	for {
		refusals, err := refusalsOf(ctx, loader, m, p.Add)
		if err != nil {
			return nil, err
		}
		if !p.withhold(refusals, false) {
			p.Obstacles = refusals
			return p, nil
		}
	}
}

// isInstalled looks on this machine, even for a described host.
func isInstalled(loader *survey.Loader, m *manifest.Manifest, program string) bool {
	variables := map[string]string{dialect.PluginRoot: pluginRoot(m)}
	maps.Copy(variables, loader.Profile.Variables)
	machine := selector.Resolver{Live: true, Path: loader.Profile.Path, SkillDir: m.Dir, Variables: variables}
	found, err := machine.Resolve(selector.Program, program)
	if err != nil || found.Needs != selector.Closed {
		return err == nil
	}
	_, err = exec.LookPath(found.Resources[0].String())
	return err == nil
}

// askAboutOptional withholds the missing programs that would be refused even if
// they were installed. Only a described host can tell.
func (p *Proposal) askAboutOptional(ctx context.Context, loader *survey.Loader, m *manifest.Manifest) error {
	if !slices.ContainsFunc(p.Add, func(d manifest.Declaration) bool { return d.Optional }) {
		return nil
	}
	described, profile := *loader, loader.Profile
	profile.Described, profile.Lock = true, ""
	var err error
	described.Host, err = enforce.NewHost(profile)
	if err != nil {
		return err
	}
	required := slices.Clone(p.Add)
	for i := range required {
		required[i].Optional = false
	}
	refusals, err := refusalsOf(ctx, &described, m, required)
	p.withhold(refusals, true)
	return err
}

// narrow leaves out the paths that others cover, and those too wide to grant unasked.
func (p *Proposal) narrow(missing []Use) []Use {
	paths := map[useKey]bool{}
	missing = slices.DeleteFunc(missing, func(u Use) bool {
		if u.Kind != kinds.Read && u.Kind != kinds.Write {
			return false
		}
		tooWide := u.Selector == "/" || u.Selector == script.Home
		if tooWide {
			p.Withheld = append(p.Withheld, Withheld{u.Capability(), "it is too wide to draft: declare it yourself if the skill needs all of it"})
		}
		paths[useKey{u.Kind, u.Selector}] = !tooWide
		return tooWide
	})
	return slices.DeleteFunc(missing, func(u Use) bool { return u.Kind == kinds.Read && paths[useKey{kinds.Write, u.Selector}] })
}

// refusalsOf returns the errors that a skill would have with more declarations.
func refusalsOf(ctx context.Context, loader *survey.Loader, m *manifest.Manifest, more []manifest.Declaration) ([]manifest.Finding, error) {
	with := *m
	with.Capabilities = slices.Concat(m.Capabilities, more)
	skill, _, err := loader.Decide(ctx, &with, nil)
	return slices.DeleteFunc(skill.Findings, func(f manifest.Finding) bool { return f.Severity != manifest.SeverityError }), err
}

// withhold takes what was refused out of the optional additions or the others,
// and reports whether there was any.
func (p *Proposal) withhold(refusals []manifest.Finding, optional bool) bool {
	reasons := map[string]string{}
	for _, f := range refusals {
		reasons[f.Capability] = strings.Replace(f.Message, "capability "+strconv.Quote(f.Capability), "it", 1)
	}
	before := len(p.Add)
	p.Add = slices.DeleteFunc(p.Add, func(d manifest.Declaration) bool {
		reason, refused := reasons[d.String()]
		if !refused || d.Optional != optional {
			return false
		}
		p.Withheld = append(p.Withheld, Withheld{d.String(), reason})
		return true
	})
	return len(p.Add) < before
}
