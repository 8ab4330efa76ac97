package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/registry"
	"github.com/skillhold/skillhold/selector"
)

// accept makes the sandbox's own refusals, so that they come at load and not at start.
func (r *Runner) accept(request registry.Request) error {
	if request.Form != selector.Closed {
		return nil // the sandbox holds no open form, so the rule refuses it or it allows nothing
	}
	for _, resource := range request.Resources {
		var err error
		switch name := resource.String(); request.Kind {
		case kinds.Read:
			err = r.sandbox.tier.CheckPath(sandbox.Path{Path: name, Access: sandbox.Read}, nil)
		case kinds.Write:
			err = cmp.Or(r.sandbox.tier.CheckPath(sandbox.Path{Path: name, Access: sandbox.Write}, request.Protected), r.services.checkWritable(name))
		case kinds.Env:
			err = checkDeclarable(name)
		case kinds.Exec:
			err = r.acceptProgram(name, request.SkillDir)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) acceptProgram(file, skillDir string) error {
	if err := r.sandbox.tier.CheckPath(sandbox.Path{Path: file, Access: sandbox.Exec}, nil); err != nil {
		return err
	}
	if err := checkExecutable(file); err != nil {
		return err
	}
	if skillDir != "" && pathname.Within(file, skillDir) {
		return nil
	}
	return checkReadable(r.forbids, file)
}

// checkGrant makes sure that the runner's own points hold all that is granted.
// The host may have taken another point's word, which binds no process.
func (r *Runner) checkGrant(ctx context.Context, grant *enforce.Grant) error {
	if !r.host.Issued(grant) {
		return errors.New("the grant is nil or another host's: load the skill with this runner's Host")
	}
	var errs []error
	for _, c := range grant.Capabilities() {
		if c.Status != enforce.Granted || c.Basis == registry.Probed || c.Kind == kinds.Tool && !r.services.offers(c) {
			continue
		}
		if err := r.alsoHolds(ctx, c); err != nil {
			errs = append(errs, fmt.Errorf("capability %q is granted, but no shipped point enforces it: %w", c.Declaration, err))
		}
	}
	if len(errs) == 0 && r.sandbox.err != nil {
		return fmt.Errorf("there is no sandbox to run in: %w", r.sandbox.err)
	}
	return errors.Join(errs...)
}

// alsoHolds returns why the runner cannot hold a capability that another point, or none, took at load.
func (r *Runner) alsoHolds(ctx context.Context, c enforce.Capability) error {
	request := registry.Request{Kind: c.Kind, Selector: c.Selector, Resources: c.Resources, Skill: c.Skill}
	if len(c.Resources) > 0 {
		request.Form = c.Resources[0].Form()
	}
	for _, point := range r.points {
		if slices.Contains(point.Holds, c.Kind) && (request.Form == selector.Closed || slices.Contains(point.Forms, request.Form)) {
			return point.Accept(ctx, request)
		}
	}
	return errors.New("a point that the host only describes cannot hold a process; load the skill without the capability")
}
