package guard

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
)

// Status is how guard stands in one agent, for one project.
type Status struct {
	Installed bool
	Settings  string
	Choice    Choice
	// Problems lists what keeps guard from holding skills. The hooks are in place if it is empty.
	Problems []string
	// Warnings lists what keeps the agent from running hooks that are in place.
	Warnings []string
	// NoSandbox says why no skill's command can run here, if none can.
	NoSandbox error
	// WholeConversation is set if a grant outlasts the user's next message.
	WholeConversation bool
	Skills            []SkillStatus
	LastDenial        *Denial
}

// SkillStatus says whether an installed skill or command loads.
type SkillStatus struct {
	Name, File string
	Refusal    error
}

// Status probes the machine, and judges each skill that the agent would find in a project.
func (g *Guard) Status(ctx context.Context, project string) (Status, error) {
	s, data, err := g.readSettings()
	status := Status{Settings: g.settingsFile(), Installed: exists(g.folder()) || bytes.Contains(data, []byte(hookMark))}
	if !status.Installed {
		return status, nil
	}
	installed, recordErr := g.readRecord()
	for _, damage := range []error{err, recordErr} {
		if damage != nil {
			status.Problems = append(status.Problems, damage.Error())
		}
	}
	if len(status.Problems) > 0 {
		return status, nil
	}
	here := place{home: installed.Home, agentHome: g.AgentHome, project: project}
	status.Choice, status.Problems, status.Warnings = installed.Choice, g.problems(s, installed), g.Agent.switchedOff(here)
	var denial Denial
	err = readJSON(g.denialFile(), &denial)
	if err == nil {
		status.LastDenial = &denial
	} else if !errors.Is(err, fs.ErrNotExist) {
		status.LastDenial = &Denial{Reason: "unknown: " + err.Error()}
	}

	h, err := g.newHost(installed, project)
	if err != nil {
		return status, err
	}
	set, err := h.open(ctx, "", enclosure{}, os.LookupEnv)
	if err != nil {
		return status, err
	}
	status.NoSandbox, status.WholeConversation = set.Sandbox(), h.keepsGrants()
	for _, e := range g.Agent.installed(here).distinct() {
		skill, err := h.load(ctx, set, e.file)
		if err == nil {
			err = errors.Join(set.Add(skill), h.checkLoading(ctx, set, project, e.file), set.Reset())
		}
		status.Skills = append(status.Skills, SkillStatus{Name: e.name, File: e.file, Refusal: err})
	}
	return status, set.Close()
}

func (g *Guard) problems(s settings, installed record) []string {
	var problems []string
	added := g.additions(installed.Program)
	for _, name := range g.Agent.events {
		if !s.has(name, added.Hooks[name]) {
			problems = append(problems, fmt.Sprintf("the %s hook is missing from %s, or was changed", name, g.settingsFile()))
		}
	}
	programs := []string{installed.Program}
	for name, value := range added.Env {
		programs = append(programs, value)
		if s.variable(name) != value {
			problems = append(problems, fmt.Sprintf("%s is not set to %s in %s", name, value, g.settingsFile()))
		}
	}
	for _, program := range programs {
		_, err := exec.LookPath(program)
		if err != nil {
			problems = append(problems, program+" is missing, or cannot be run")
		}
	}
	return problems
}
