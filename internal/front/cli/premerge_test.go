//go:build unix

package cli

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/santhosh-tekuri/jsonschema/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"github.com/skillhold/skillhold/internal/base/plain"
)

// TestPreMergeScripts runs the scripts that need git, other tools, or this
// checkout's own files, which they find under $CHECKOUT and $SHARED.
func TestPreMergeScripts(t *testing.T) {
	checkout, err := filepath.Abs("../../..")
	require.NoError(t, err)
	goEnv, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE", "GOPROXY", "GOFLAGS").Output()
	require.NoError(t, err)

	params := scriptParams("testdata/premerge")
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		for i, name := range []string{"GOCACHE", "GOMODCACHE", "GOPROXY", "GOFLAGS"} {
			env.Setenv(name, strings.Split(string(goEnv), "\n")[i])
		}
		env.Vars = append(env.Vars, "CHECKOUT="+checkout, "SHARED="+filepath.Join(checkout, "..", "shared"),
			"GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES="+filepath.Dir(env.WorkDir),
			"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
		env.Values[skipKey{}] = env.T()
		return setup(env)
	}
	for name, command := range map[string]func(*testscript.TestScript, []string){
		"needs": needsInScript, "commit": commitAll, "replace": replaceInFile, "inert": wantInert,
		"sarif": wantValidSARIF, "sample": writeSample, "step": runStep,
	} {
		params.Cmds[name] = func(ts *testscript.TestScript, _ bool, args []string) { command(ts, args) }
	}
	testscript.Run(t, params)
}

// needsInScript is "needs PROGRAM-OR-PATH...", which skips without them.
func needsInScript(ts *testscript.TestScript, needed []string) {
	for _, name := range needed {
		if filepath.IsAbs(name) {
			if _, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) {
				ts.Value(skipKey{}).(testscript.T).Skip("there is no ../shared beside the checkout")
			}
		} else if _, err := exec.LookPath(name); err != nil {
			if os.Getenv("SKILLHOLD_REQUIRE_TOOLS") == "1" {
				ts.Fatalf("%v", err)
			}
			ts.Value(skipKey{}).(testscript.T).Skip(name + " is not installed")
		}
	}
}

type skipKey struct{}

// commitAll is "commit", which also makes the working directory a repository.
func commitAll(ts *testscript.TestScript, _ []string) {
	ts.Check(ts.Exec("sh", "-c", "git init -q -b main 2>/dev/null && git add -A && git -c gc.auto=0 -c maintenance.auto=false commit -q -m change"))
}

// replaceInFile is "replace FILE OLD NEW". NEW may have Go escapes.
func replaceInFile(ts *testscript.TestScript, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not have %q", args[0], args[1])
	}
	fresh, err := strconv.Unquote(`"` + args[2] + `"`)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(text, args[1], fresh, 1)), 0o644))
}

// wantInert is "inert [N]": the last output has nothing for a terminal or a CI
// runner to act on, but for N annotations of skillhold's own.
func wantInert(ts *testscript.TestScript, args []string) {
	own := regexp.MustCompile(`^::(error|warning) (file=[^:,]+,line=\d+,col=\d+,endColumn=\d+,)?title=[a-z-]+::`)
	annotations := 0
	for line := range strings.SplitSeq(ts.ReadFile("stdout")+ts.ReadFile("stderr"), "\n") {
		if own.MatchString(line) {
			annotations, line = annotations+1, "annotation"+line
		}
		if plain.Text(line) != line {
			ts.Fatalf("not inert: %q", line)
		}
	}
	if want := append(args, "0")[0]; strconv.Itoa(annotations) != want {
		ts.Fatalf("%d annotations, want %s", annotations, want)
	}
}

// wantValidSARIF is "sarif SCHEMA", for the last output.
func wantValidSARIF(ts *testscript.TestScript, args []string) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat = true
	schema, err := compiler.Compile(args[0])
	ts.Check(err)
	var log map[string]any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &log))
	ts.Check(schema.Validate(log))
}

// writeSample is "sample START FILE": it saves the YAML in docs/pre-merge.md that starts so.
func writeSample(ts *testscript.TestScript, args []string) {
	_, rest, found := strings.Cut(ts.ReadFile(ts.Getenv("CHECKOUT")+"/docs/pre-merge.md"), "```yaml\n"+args[0])
	if !found {
		ts.Fatalf("no sample starts with %q", args[0])
	}
	rest, _, _ = strings.Cut(rest, "```")
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(args[0]+rest), 0o644))
}

type workflowStep struct {
	Name, Run string
	Env       map[string]string
}

// runStep is "step STATUS FILE NAME [INPUT=VALUE...]". It runs the step of an
// action or a workflow whose name starts so, as GitHub's runner would.
func runStep(ts *testscript.TestScript, args []string) {
	var file struct {
		Inputs map[string]struct{ Default string }
		Runs   struct{ Steps []workflowStep }
		Jobs   map[string]struct{ Steps []workflowStep }
	}
	ts.Check(yaml.Unmarshal([]byte(ts.ReadFile(args[1])), &file))
	var expressions []string
	for _, input := range args[3:] {
		name, value, _ := strings.Cut(input, "=")
		expressions = append(expressions, "${{ inputs."+name+" }}", strings.ReplaceAll(value, `\n`, "\n"))
	}
	for name, input := range file.Inputs {
		expressions = append(expressions, "${{ inputs."+name+" }}", input.Default)
	}
	for _, step := range append(file.Runs.Steps, file.Jobs["skillhold"].Steps...) {
		if strings.Contains(step.Run, "${{") {
			ts.Fatalf("the step %q has an expression in its script", step.Name)
		}
		if strings.HasPrefix(step.Name, args[2]) {
			command := []string{args[0], "env"}
			for name, value := range step.Env {
				command = append(command, name+"="+strings.NewReplacer(expressions...).Replace(value))
			}
			wantStatus(ts, false, append(command, "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run))
			return
		}
	}
	ts.Fatalf("no step is named %q", args[2])
}

func TestEveryCommandsHelpHasAnExample(t *testing.T) {
	_, listing, _ := runMain("--help")
	_, listing, _ = strings.Cut(listing, "run it confined:")
	commands := regexp.MustCompile(`(?m)^  ([a-z]+) `).FindAllStringSubmatch(listing, -1)
	require.Greater(t, len(commands), 8)
	for _, command := range commands {
		status, help, _ := runMain(command[1], "--help")
		assert.Equal(t, exitOK, status)
		assert.Regexp(t, `(?s)\nExamples:\n.*skillhold `+command[1], help)
	}
}
