package guarded

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/mask"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/hold"
	"github.com/skillhold/skillhold/internal/hold/approvals"
	"github.com/skillhold/skillhold/internal/hold/keeper"
	"github.com/skillhold/skillhold/internal/read/profile"
	"github.com/skillhold/skillhold/registry"
)

// Host is the user's profile in one project.
type Host struct {
	// Name is the profile as the user named it.
	Name          string
	Profile       enforce.Config
	Project, Home string
	// Lock, if it exists, has approvals that count where they fit, and refuse nothing.
	Lock string
	// Unasked lists the commands that come with any other, as rules such as "cat *".
	Unasked []string
	// HoldsHooks is set if the hooks of a skill run through [Host.RunPlugin].
	HoldsHooks bool
	// Observes is set if nothing is to be held, and only logged.
	Observes bool
	// StateOf and Untold come from the agent's [hook.Room].
	StateOf func(plugin string) []string
	Untold  func(transcript string, offset int64) hook.Untold
}

// LiteralPaths spells each path, and where it leads, as an entry of hide or read_only.
func LiteralPaths(paths ...string) []string {
	var entries []string
	for _, path := range paths {
		entries = append(entries, mask.Literal(path), mask.Literal(pathname.Real(path)))
	}
	return slices.Compact(entries)
}

// Open probes the machine afresh, and returns an empty set in which to judge skills.
func (h *Host) Open(ctx context.Context) (*hold.Set, error) {
	return h.open(ctx, hold.Config{LookupEnv: os.LookupEnv})
}

// inside returns the host whose commands stay inside an enclosure, and may write a plugin's state as its hooks may.
func (h Host) inside(within keeper.Enclosure, plugin string) *Host {
	if h.StateOf != nil {
		h.Profile.ReadOnly = slices.Concat(h.Profile.ReadOnly, h.StateOf(plugin))
	}
	h.Profile.Hide = slices.Concat(h.Profile.Hide, LiteralPaths(within.Hidden...))
	h.Profile.ReadOnly = slices.Concat(h.Profile.ReadOnly, LiteralPaths(within.ReadOnly...))
	return &h
}

func (h *Host) open(ctx context.Context, cfg hold.Config) (set *hold.Set, err error) {
	cfg.Profile, cfg.Project, cfg.Approvals = h.Profile, h.Project, approvals.In(h.Home)
	if h.HoldsHooks {
		hooks := registry.Point{Name: "guard", Boundary: registry.RPC, Holds: []string{kinds.Hook}, Accept: func(context.Context, registry.Request) error {
			return set.Sandbox()
		}}
		cfg.Profile.Registry, err = h.Profile.Registry.With(hooks)
		if err != nil {
			return nil, err
		}
	}
	return hold.New(ctx, cfg)
}

// EndsWithMessage reports whether the user's next message ends a hold.
func (h *Host) EndsWithMessage() bool { return h.Profile.GrantLifetime == profile.OneMessage }

// Source says where a skill is.
func (h *Host) Source(start hook.Start) hold.Source {
	return h.source(start.File, PluginSubject(start.Plugin))
}

func (h *Host) source(file string, plugin approvals.Subject) hold.Source {
	source := hold.Source{Path: file, Plugin: plugin}
	if agent.Exists(h.Lock) {
		source.Lock = h.Lock
	}
	return source
}

// PluginSubject is what an approval of the whole plugin is for.
func PluginSubject(plugin agent.Plugin) approvals.Subject {
	if plugin.Dir == "" {
		return approvals.Subject{}
	}
	return approvals.Subject{Name: plugin.Name, Dir: pathname.Real(plugin.Dir)}
}

// Standing is what would come of a skill's start.
type Standing struct {
	hook.Start
	Skill hold.Skill
	// Missing lists what its inline commands and attached files need beyond all that it asks for.
	Missing []string
	// Err says why it cannot be held.
	Err error
}

// Waits reports whether it starts only with the user's yes.
func (s Standing) Waits() bool { return s.Skill.Request.Required() || len(s.Missing) > 0 }

// Wanted is what it has no yes for, with secrets marked.
func (s Standing) Wanted() []string {
	var items []string
	if s.Skill.Request != nil {
		for _, item := range s.Skill.Request.Items {
			items = append(items, item.String())
		}
	}
	for _, capability := range s.Missing {
		items = append(items, hold.Marked(capability))
	}
	return items
}

// wants lists all that a yes would be for.
func (s Standing) wants() []string {
	if s.Skill.Request == nil {
		return s.Missing
	}
	return slices.Concat(s.Skill.Request.Capabilities(), s.Missing)
}

// Judge says what would come of a start, in an empty set that it leaves empty.
func (h *Host) Judge(ctx context.Context, set *hold.Set, start hook.Start) Standing {
	s := Standing{Start: start}
	s.Skill, s.Err = set.Open(ctx, h.Source(start))
	if s.Err == nil && start.Refusal != "" {
		s.Err = errors.New(start.Refusal)
	}
	if s.Err == nil && len(start.Loads) > 0 {
		s.Missing, s.Err = h.missingToLoad(ctx, set, s)
		s.Err = errors.Join(s.Err, set.Reset())
	}
	return s
}

func (h *Host) missingToLoad(ctx context.Context, set *hold.Set, s Standing) ([]string, error) {
	whole, err := set.Accept(ctx, s.Skill)
	if err == nil {
		err = h.add(ctx, set, whole)
	}
	if err != nil {
		return nil, err
	}
	// A command that takes the skill's arguments is judged only when it runs, as each is.
	loads := slices.DeleteFunc(slices.Clone(s.Loads), func(r hook.Reach) bool { return r.Form == agent.Command && strings.Contains(r.Text, "$") })
	checked := h.check(ctx, set, h.Project, hook.Call{Reaches: loads})
	if checked.refusal != nil {
		return nil, fmt.Errorf("its text cannot be held: %w", checked.refusal)
	}
	return checked.missing, nil
}

// add makes a skill active, with what its author could take for granted.
func (h *Host) add(ctx context.Context, set *hold.Set, skill hold.Skill) error {
	err := set.Add(skill)
	if err != nil {
		return err
	}
	// To have hooks says nothing about the rest of what it needs.
	if declared := skill.Manifest.Capabilities; len(declared) == 1 && declared[0].Kind == kinds.Hook {
		return set.Give(ctx, "?"+kinds.Shell+":*", "?"+kinds.Write+":${PROJECT_DIR}")
	}
	return h.addUnasked(ctx, set)
}

// addUnasked gives a set that has some commands those that the agent runs without asking.
func (h *Host) addUnasked(ctx context.Context, set *hold.Set) error {
	if !hasSomeCommands(set.Grant()) {
		return nil
	}
	var capabilities []string
	for _, rule := range h.Unasked {
		capabilities = append(capabilities, "?"+kinds.Shell+":"+rule) // the profile may forbid one
	}
	return set.Give(ctx, capabilities...)
}

// hasSomeCommands is false for a grant that has none, or all.
func hasSomeCommands(grant *enforce.Grant) bool {
	isCommand := func(c enforce.Capability) bool { return c.Kind == kinds.Shell && c.Status == enforce.Granted }
	return slices.ContainsFunc(grant.Capabilities(), isCommand) && !grant.Allows(kinds.Shell, "*")
}

// keep adds capabilities to a set, under the profile's policy.
func keep(ctx context.Context, set *hold.Set, capabilities ...string) error {
	if len(capabilities) == 0 {
		return nil
	}
	call, err := set.Begin(ctx)
	if err != nil {
		return err
	}
	defer call.End()
	approval, err := call.Prepare(capabilities...)
	if err != nil {
		return err
	}
	return call.Keep(approval)
}
