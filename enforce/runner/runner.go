package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/launch/plan"
	"github.com/skillhold/skillhold/internal/launch/probe"
	"github.com/skillhold/skillhold/internal/launch/serve"
	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/registry"
)

// Config sets up a [Runner].
type Config struct {
	// Profile describes the host. The runner always makes it live, and adds the
	// shipped points after its own. Without a Path, it gets the usual one. The zero
	// value will do, but a described profile, such as a parsed one, must extend
	// skillhold: a check of it would otherwise refuse what the runner loads.
	Profile enforce.Config
	// LookupEnv gives the variables that skills declare and the secrets of
	// upstreams, as [os.LookupEnv] does. Its TMPDIR is where the runner keeps its own
	// folders. It must be safe for concurrent use. If it is nil, no variable is set.
	LookupEnv func(name string) (string, bool)
	// Logger gets each start, end and decision, and no secret. It may be nil.
	Logger *slog.Logger
}

// Runner starts confined processes. Make one with [New]. It is safe for
// concurrent use, and owns nothing between commands.
type Runner struct {
	host   *enforce.Host
	logger *slog.Logger

	planner  *plan.Planner
	services *serve.Services
	probed   probe.Result
	points   []registry.Point // the runner's own
}

// New probes this machine, once, and returns a runner with the points that
// passed. A probe that fails is no error here: [Runner.Report] shows it, and a
// load that needs the point is refused with the reason. New fails on a bad
// profile, or if ctx ends.
func New(ctx context.Context, cfg Config) (*Runner, error) {
	cfg, err := cfg.withDefaults()
	if err != nil {
		return nil, err
	}
	tiers, err := acceptedTiers(cfg.Profile.Sandbox.Tiers)
	if err != nil {
		return nil, err
	}
	points, err := shippedPoints(cfg.Profile)
	if err != nil {
		return nil, err
	}
	r := &Runner{logger: cfg.Logger}
	if err := r.makeHost(cfg.Profile, points); err != nil {
		return nil, err
	}
	r.planner, err = plan.New(r.host, cfg.Profile, cfg.LookupEnv)
	if err != nil {
		return nil, err
	}
	r.services, err = serve.New(cfg.Profile, cfg.LookupEnv, cfg.Logger)
	if err != nil {
		return nil, err
	}
	if cfg.Profile.Described && !cfg.Profile.Shipped {
		return nil, fmt.Errorf(`the host %q has none of the shipped points: use a profile that has "extends: skillhold"`, cfg.Profile.Name)
	}

	prober := probe.Prober{Planner: r.planner, Log: r.logger}
	r.probed = prober.Run(ctx, tiers)
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return r, nil
}

// Host returns the live host. Only its grants start commands.
func (r *Runner) Host() *enforce.Host { return r.host }

func (cfg Config) withDefaults() (Config, error) {
	if cfg.LookupEnv == nil {
		cfg.LookupEnv = func(string) (string, bool) { return "", false }
	}
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.DiscardHandler)
	}
	if len(cfg.Profile.Path) == 0 {
		usual, err := enforce.Builtin("skillhold")
		if err != nil {
			return cfg, err
		}
		cfg.Profile.Path = usual.Path
	}
	// A profile that was parsed from bytes has a name, and no file to protect.
	if _, err := os.Lstat(cfg.Profile.File); errors.Is(err, os.ErrNotExist) {
		cfg.Profile.File = ""
		return cfg, nil
	}
	var err error
	cfg.Profile.File, err = filepath.Abs(cfg.Profile.File)
	return cfg, err
}

func acceptedTiers(names []string) ([]sandbox.Tier, error) {
	if len(names) == 0 {
		return []sandbox.Tier{sandbox.Namespaces}, nil
	}
	tiers := make([]sandbox.Tier, len(names))
	for i, name := range names {
		if tiers[i] = sandbox.Tier(name); tiers[i] != sandbox.Namespaces && tiers[i] != sandbox.Landlock {
			return nil, fmt.Errorf("sandbox.tiers: there is no tier %q: use %s or %s", name, sandbox.Namespaces, sandbox.Landlock)
		}
	}
	return tiers, nil
}

// shippedPoints returns the points that a described check of the profile counts on.
func shippedPoints(profile enforce.Config) ([]registry.Point, error) {
	own := profile.Registry.Points()
	for _, point := range own {
		if point.Basis == registry.Probed {
			return nil, fmt.Errorf("the point %q claims to be probed, which only the runner's own are: leave its Basis unset", point.Name)
		}
	}
	profile.Described, profile.Shipped = true, true
	described, err := enforce.NewHost(profile)
	if err != nil {
		return nil, err
	}
	return described.Registry().Points()[len(own):], nil
}

// makeHost gives the points their hooks, which are first asked after New has probed.
func (r *Runner) makeHost(profile enforce.Config, points []registry.Point) (err error) {
	for i := range points {
		name := points[i].Name
		points[i].Basis = registry.Probed
		points[i].Accept = func(_ context.Context, request registry.Request) error { return r.accept(name, request) }
	}
	r.points = points
	if profile.Registry, err = profile.Registry.With(points...); err != nil {
		return err
	}
	profile.Described, profile.Shipped = false, false
	r.host, err = enforce.NewHost(profile)
	return err
}
