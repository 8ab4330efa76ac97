package enforce

import (
	"fmt"

	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/registry"
)

// Builtin returns a built-in profile, with Described set.
//
// "skillhold" has the points that skillhold ships, and the usual search path.
// While it is described, HOME is /home/skill, TMPDIR /tmp/skill and PROJECT_DIR
// /project, unless Variables says otherwise.
//
// "reference" has three points and nothing else. They hold filesystem:write,
// mail:read and llm:invoke.
func Builtin(name string) (Config, error) {
	cfg := Config{Name: name, Described: true, Variables: map[string]string{}}
	if err := cfg.extend(name); err != nil {
		return Config{}, err
	}
	return cfg, nil
}

func (cfg *Config) extend(builtin string) (err error) {
	switch builtin {
	case "skillhold":
		cfg.Shipped = true
		cfg.Path = append(cfg.Path, "/usr/local/bin", "/usr/bin", "/bin")
	case "reference":
		cfg.Registry, err = cfg.Registry.With(
			registry.Point{Name: "mount-namespace", Boundary: registry.Syscall, Holds: []string{kinds.Write}},
			registry.Point{Name: "rpc-authorizer", Boundary: registry.RPC, Holds: []string{kinds.Mail}},
			registry.Point{Name: "egress-proxy", Boundary: registry.RPC, Holds: []string{kinds.Model}},
		)
	default:
		err = fmt.Errorf("there is no built-in profile %q: use skillhold or reference", builtin)
	}
	return err
}
