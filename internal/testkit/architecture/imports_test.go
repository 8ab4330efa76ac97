package architecture

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	module   = "github.com/skillhold/skillhold"
	checkout = "../../.."
)

var core = []string{"./manifest", "./selector", "./registry", "./enforce"}

func goCommand(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	command := exec.Command("go", args...)
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	var stderr strings.Builder
	command.Stderr = &stderr
	output, err := command.Output()
	require.NoError(t, err, "go %q: %s", args, &stderr)
	return string(output)
}

// ownImports maps each package of the module to those of the module that it
// depends on, directly or not.
func ownImports(t *testing.T, field string) map[string][]string {
	imports := map[string][]string{}
	for line := range strings.Lines(goCommand(t, checkout, nil, "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, "./...")) {
		var own []string
		for _, path := range strings.Fields(line) {
			if name, ok := strings.CutPrefix(path, module+"/"); ok {
				own = append(own, name)
			}
		}
		imports[own[0]] = own[1:]
	}
	return imports
}

func TestDataFlowsOneWay(t *testing.T) {
	belowPoints := []string{"manifest", "selector", "registry", "enforce"}
	mayUse := map[string][]string{
		"manifest": nil, "selector": nil, "registry": {"selector"}, "enforce": {"manifest", "selector", "registry"},
		"enforce/enforcetest": belowPoints, "enforce/kernel": belowPoints, "enforce/files": belowPoints,
		"enforce/runner": append([]string{"enforce/kernel"}, belowPoints...),
	}
	for name, dependencies := range ownImports(t, "Deps") {
		if top, _, _ := strings.Cut(name, "/"); top == "internal" || top == "cmd" || top == "examples" {
			continue
		}
		require.Contains(t, mayUse, name, "a new public package needs a place in docs/architecture.md and api/")
		for _, dependency := range dependencies {
			if !strings.HasPrefix(dependency, "internal/") {
				assert.Contains(t, mayUse[name], dependency, name)
			}
		}
	}
}

func TestOnlyTheRunnerJoinsThePoints(t *testing.T) {
	for name, imports := range ownImports(t, "Imports") {
		points := map[string]bool{}
		for _, path := range append(imports, name) {
			for _, point := range []string{"internal/point/sandbox", "internal/point/egress", "internal/point/gateway", "enforce/kernel"} {
				if strings.HasPrefix(path, point) {
					points[point] = true
				}
			}
		}
		if name != "enforce/runner" {
			assert.LessOrEqual(t, len(points), 1, "%s joins %v", name, points)
		}
	}
}

func TestTheCoreIsLightAndPortable(t *testing.T) {
	for _, system := range []string{"linux", "darwin", "windows"} {
		// go list fails where a package has no files for a system.
		linked := goCommand(t, checkout, []string{"GOOS=" + system, "CGO_ENABLED=0"}, append([]string{"list", "-deps"}, core...)...)
		for _, heavy := range []string{"cobra", "modelcontextprotocol", "landlock", "seccomp", module + "/internal/front/cli", module + "/internal/point/sandbox"} {
			assert.NotContains(t, linked, heavy, system)
		}
	}
}

func TestTheCoreBuildsElsewhere(t *testing.T) {
	if testing.Short() {
		t.Skip("cross-building is slow on a cold cache")
	}
	for _, system := range []string{"darwin", "windows"} {
		goCommand(t, checkout, []string{"GOOS=" + system, "CGO_ENABLED=0"}, append([]string{"build"}, core...)...)
	}
}
