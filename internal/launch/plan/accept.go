package plan

import (
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/registry"
	"github.com/skillhold/skillhold/selector"
)

// Accept makes the sandbox's own refusals, so that they come at load and not at start.
func (p *Planner) Accept(tier sandbox.Tier, request registry.Request) error {
	if request.Form == selector.Prefix && request.Kind == kinds.Exec && len(request.Resources) == 1 {
		return tier.CheckPath(sandbox.Path{Path: folderOf(request.Resources[0].String()), Access: sandbox.Exec}, nil)
	}
	if request.Form != selector.Closed {
		return nil // the sandbox holds no other open form, so the rule refuses it or it allows nothing
	}
	for _, resource := range request.Resources {
		var err error
		name := resource.String()
		switch request.Kind {
		case kinds.Read:
			err = tier.CheckPath(sandbox.Path{Path: name, Access: sandbox.Read}, nil)
		case kinds.Write:
			err = tier.CheckPath(sandbox.Path{Path: name, Access: sandbox.Write}, request.Protected)
		case kinds.Env:
			err = checkDeclarable(name)
		case kinds.Exec:
			err = p.acceptProgram(tier, name, request.SkillDir)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Planner) acceptProgram(tier sandbox.Tier, file, skillDir string) error {
	if err := tier.CheckPath(sandbox.Path{Path: file, Access: sandbox.Exec}, nil); err != nil {
		return err
	}
	if err := checkExecutable(file); err != nil {
		return err
	}
	if skillDir != "" && pathname.Within(file, skillDir) {
		return nil
	}
	return checkReadable(p.forbids, file)
}
