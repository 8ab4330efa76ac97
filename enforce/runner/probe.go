package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/point/sandbox/shim"
	"github.com/skillhold/skillhold/internal/point/shipped"
)

// probeTimeout is far more than a probe takes, even on a machine that is swamped.
const probeTimeout = 30 * time.Second

// sandboxResult is what the probes of the accepted tiers came to.
type sandboxResult struct {
	tier    sandbox.Tier // the first that passed
	err     error        // why none did
	execErr error        // why the tier holds all of its kinds but exec:run
}

func (r *Runner) probeSandbox(ctx context.Context, tiers []sandbox.Tier, system view) sandboxResult {
	if err := sandbox.Supported(); err != nil {
		return sandboxResult{err: err}
	}
	var reasons []string
	for _, tier := range tiers {
		result := r.probeTier(ctx, tier, system)
		if result.err == nil {
			return result
		}
		r.logger.WarnContext(ctx, "probe failed", "point", shipped.Sandbox, "tier", string(tier), "reason", result.err.Error())
		reasons = append(reasons, fmt.Sprintf("the %s tier failed its probe: %s", tier, strings.ReplaceAll(result.err.Error(), "\n", ": ")))
	}
	if !slices.Contains(tiers, sandbox.Landlock) && r.probeTier(ctx, sandbox.Landlock, system).err == nil {
		reasons = append(reasons, `or accept the weaker landlock tier, with "sandbox: {tiers: [namespaces, landlock]}" in the host's profile`)
	}
	return sandboxResult{err: errors.New(strings.Join(reasons, "; "))}
}

// probeTier tries every check twice, each time on fresh canaries: with no
// sandbox, where all must work, and in the tier, where only the granted ones may.
func (r *Runner) probeTier(ctx context.Context, tier sandbox.Tier, system view) sandboxResult {
	control, err := r.observe(tier, func(c *canaries, steps []sandbox.Step) ([]sandbox.Outcome, error) {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		return sandbox.NewTrial(steps...).Unconfined(ctx, c.hostEnv())
	})
	if err != nil {
		return sandboxResult{err: fmt.Errorf("its control: %w", err)}
	}
	confined, err := r.observe(tier, func(c *canaries, steps []sandbox.Step) ([]sandbox.Outcome, error) {
		return r.try(ctx, tier, system, c.launch(tier), &session{}, steps)
	})
	if err != nil {
		return sandboxResult{err: err}
	}

	result := sandboxResult{tier: tier}
	for i, seen := range confined {
		switch {
		case seen.happened && !seen.granted:
			return sandboxResult{err: fmt.Errorf("a confined process could %s; the kernel or container runtime does not enforce what it accepts", seen.what)}
		case !control[i].happened && seen.step.Action == sandbox.Execute:
			result.execErr = fmt.Errorf("the probe cannot execute its canaries in %s; set TMPDIR to a folder that is not mounted noexec", r.tempRoot())
		case !control[i].happened:
			return sandboxResult{err: fmt.Errorf("its control could not %s, so a denial would prove nothing: %w", seen.what, control[i].cause())}
		case !seen.happened && seen.granted:
			return sandboxResult{err: fmt.Errorf("a confined process could not %s: %w", seen.what, seen.cause())}
		}
	}
	return result
}

// observation is what came of a check.
type observation struct {
	check
	outcome  sandbox.Outcome
	happened bool
}

func (o observation) cause() error {
	return cmp.Or(o.outcome.Err(), errors.New("it reported success, and the host saw none"))
}

func (r *Runner) observe(tier sandbox.Tier, run func(*canaries, []sandbox.Step) ([]sandbox.Outcome, error)) (_ []observation, err error) {
	c, err := newCanaries(r.tempRoot())
	defer func() { err = join(err, c.close()) }()
	if err != nil {
		return nil, fmt.Errorf("set up the probe: %w; it needs a writable TMPDIR and a loopback interface", err)
	}
	checks := c.checks(tier)
	steps := make([]sandbox.Step, len(checks))
	for i, check := range checks {
		steps[i] = check.step
	}
	outcomes, err := run(c, steps)
	if err != nil {
		return nil, err
	}
	observations := make([]observation, len(checks))
	for i, check := range checks {
		observations[i] = observation{check: check, outcome: outcomes[i], happened: check.witness(outcomes[i])}
	}
	return observations, nil
}

// try runs steps in the tier, in place of a skill.
func (r *Runner) try(ctx context.Context, tier sandbox.Tier, system view, l launch, s *session, steps []sandbox.Step) ([]sandbox.Outcome, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, probeTimeout, fmt.Errorf("no answer in %s", probeTimeout))
	defer cancel()
	// The stand-in is the host's binary, which needs its libraries whatever the profile forbids to skills.
	b := builder{runner: r, dir: "/", view: view{paths: l.spec.Paths}}
	b.include(system)
	h, err := readHeader(shim.Self)
	if err == nil {
		err = b.addInterpreter(h)
	}
	if err != nil {
		return nil, join(fmt.Errorf("the host's own binary: %w", err), s.close())
	}
	l.spec.Dir, l.spec.Paths, l.spec.Links = b.dir, b.paths, b.links

	trial := sandbox.NewTrial(steps...)
	process, err := start(ctx, trial.In(r.complete(l, tier, s)), s)
	if err != nil {
		return nil, err
	}
	return trial.Outcomes(process.wait())
}
