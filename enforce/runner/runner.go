package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/point/shipped"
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
	host      *enforce.Host
	lookupEnv func(string) (string, bool)
	logger    *slog.Logger

	path       []string
	runtimeEnv map[string]string
	baseline   view
	anyProgram func() view // all of path; costly, so made when first needed

	sandbox  sandboxResult
	services *services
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
	r := &Runner{
		lookupEnv: cfg.LookupEnv, logger: cfg.Logger,
		path: slices.Clone(cfg.Profile.Path), runtimeEnv: maps.Clone(cfg.Profile.Runtime.Env),
	}
	if err := errors.Join(checkRuntimeEnv(r.runtimeEnv), r.makeHost(cfg.Profile, points)); err != nil {
		return nil, err
	}
	system := systemView()
	if err := r.makeBaseline(system, cfg.Profile.Runtime); err != nil {
		return nil, err
	}
	if r.services, err = newServices(cfg); err != nil {
		return nil, err
	}
	if cfg.Profile.Described && !cfg.Profile.Shipped {
		return nil, fmt.Errorf(`the host %q has none of the shipped points: use a profile that has "extends: skillhold"`, cfg.Profile.Name)
	}

	finishProbe := r.services.startProbe(ctx, tiers, r.serviceTrial(system))
	r.sandbox = r.probeSandbox(ctx, tiers, system)
	finishProbe(r.sandbox)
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
		points[i].Accept = func(ctx context.Context, request registry.Request) error {
			if err := r.probeResult(name, request.Kind); err != nil {
				return err
			}
			if name == shipped.Sandbox {
				return r.accept(request)
			}
			return r.services.accept(ctx, name, request)
		}
	}
	r.points = points
	if profile.Registry, err = profile.Registry.With(points...); err != nil {
		return err
	}
	profile.Described, profile.Shipped = false, false
	r.host, err = enforce.NewHost(profile)
	return err
}

func (r *Runner) tempRoot() string {
	if dir, _ := r.lookupEnv("TMPDIR"); filepath.IsAbs(dir) {
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			return dir
		}
	}
	return "/tmp"
}
