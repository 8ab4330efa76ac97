package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/enforce/files"
	"github.com/skillhold/skillhold/enforce/runner"
	"github.com/skillhold/skillhold/manifest"
	"github.com/skillhold/skillhold/registry"
)

// readProfile returns the operator's profile, with the points in this process.
func readProfile(data []byte) (enforce.Config, error) {
	profile, err := enforce.ParseProfile("host.yaml", data)
	if err != nil {
		return enforce.Config{}, err
	}
	dispatcher := registry.Point{Name: "dispatcher", Boundary: registry.RPC, Holds: []string{"tool:call"}}
	profile.Registry, err = profile.Registry.With(files.Point(), dispatcher)
	return profile, err
}

// host is what all conversations share.
type host struct {
	runner *runner.Runner
	skills fs.FS
}

// newHost probes the machine. Where it has no sandbox, that is no error: the
// skills that need one are refused.
func newHost(ctx context.Context, profile enforce.Config, skills fs.FS) (*host, error) {
	r, err := runner.New(ctx, runner.Config{Profile: profile, LookupEnv: os.LookupEnv})
	if err != nil {
		return nil, err
	}
	return &host{runner: r, skills: skills}, nil
}

// skill is one that the model may load.
type skill struct {
	*manifest.Manifest
	grant *enforce.Grant
}

// list returns the skills that load for a project, and why each other one does not.
func (h *host) list(ctx context.Context, project string) (offered map[string]skill, leftOut []error) {
	offered = map[string]skill{}
	for m, err := range manifest.FindFS(h.skills) {
		if err != nil {
			leftOut = append(leftOut, err)
			continue
		}
		grant, err := h.runner.Host().Load(ctx, m, enforce.WithVariable("PROJECT_DIR", project))
		if first, taken := offered[m.Name]; taken {
			err = fmt.Errorf("%q has the same name as %q: rename one", m.Path, first.Path)
		}
		if err != nil {
			leftOut = append(leftOut, err)
			continue
		}
		offered[m.Name] = skill{m, grant}
	}
	return offered, leftOut
}
