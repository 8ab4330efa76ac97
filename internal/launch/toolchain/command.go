package toolchain

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Unconfined runs the user's own programs for the host, such as git or gh. They run in
// /, and are never found where a skill could have put them, so no project has a say.
type Unconfined struct {
	// User is as those programs see them: without the variables, and the folders of PATH, that lead to a skill's files.
	User
	// Whole is the user with all of their variables.
	Whole User
}

// Unconfined returns the way to run the user's programs.
func (u User) Unconfined() Unconfined {
	free := Unconfined{User: u, Whole: u}
	free.LookupEnv = free.lookupEnv
	return free
}

// usualVariables are asked for even where the host's own process lacks them.
var usualVariables = strings.Fields(`HOME XDG_CONFIG_HOME XDG_CACHE_HOME XDG_DATA_HOME XDG_RUNTIME_DIR SSH_AUTH_SOCK GNUPGHOME
	GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM GIT_CONFIG_COUNT GH_TOKEN GITHUB_TOKEN GH_ENTERPRISE_TOKEN GH_HOST GH_CONFIG_DIR PYTHONPATH npm_config_globalconfig
	GOPROXY GOSUMDB PATH SHELL`)

// ofRepository are variables by which a program would find the project after all.
var ofRepository = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_CONFIG", "PWD", "INIT_CWD", "npm_config_local_prefix"}

// withoutTraces outranks the settings by which any git, even one that only lists them, appends to a file of their choice.
var withoutTraces = []string{"GIT_TRACE2=0", "GIT_TRACE2_EVENT=0", "GIT_TRACE2_PERF=0"}

// Command returns the user's program, with the user's environment.
func (u Unconfined) Command(ctx context.Context, name string, args ...string) (*exec.Cmd, error) {
	files := u.candidates(name)
	at := slices.IndexFunc(files, func(file string) bool { return isProgram(file) && !u.IsTheirs(file) })
	if at < 0 {
		return nil, fmt.Errorf("%s is not on your PATH, outside the project: %w; install it", name, exec.ErrNotFound)
	}
	if err := u.CheckFiles(u.Whole.theirsBehind(path.Dir(files[at]))); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, files[at], args...)
	cmd.Dir, cmd.WaitDelay = "/", time.Second
	cmd.Env = append(u.environment(), withoutTraces...)
	return cmd, nil
}

// candidates returns the files that a program's name could mean.
func (u Unconfined) candidates(name string) (files []string) {
	if strings.Contains(name, "/") {
		return []string{u.Whole.Place(name)}
	}
	for _, folder := range u.searchPath() {
		files = append(files, path.Join(folder, name))
	}
	return files
}

func (u Unconfined) searchPath() []string {
	return slices.DeleteFunc(append(strings.Split(u.Whole.Getenv("PATH"), ":"), usualPath...), u.IsTheirs)
}

func (u Unconfined) lookupEnv(name string) (string, bool) {
	value, ok := u.Whole.LookupEnv(name)
	switch {
	case name == "PATH":
		folders := slices.DeleteFunc(u.searchPath(), func(folder string) bool { return u.Whole.theirsBehind(folder) != "" })
		return strings.Join(folders, ":"), true
	case name == "HOME" || name == "SSH_AUTH_SOCK":
		return value, ok
	case name == "SHELL" && u.Whole.theirsAmong(startFiles[path.Base(value)]) != "":
		return "", false // ssh then runs a ProxyCommand with /bin/sh
	case strings.HasPrefix(name, gitValue) && strings.EqualFold(u.Whole.Getenv(gitKey+name[len(gitValue):]), "safe.directory"):
		return value, ok // it names the project, and nothing to read or run there
	case slices.Contains(ofRepository, name) || u.Whole.theirsIn(value) != "": // as PYTHONPATH or NODE_OPTIONS may
		return "", false
	}
	return value, ok
}

const gitKey, gitValue = "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_"

// gitVariables returns the names of those that GIT_CONFIG_COUNT announces. git stops if one is missing.
func (u Unconfined) gitVariables() (names []string) {
	count, _ := strconv.Atoi(u.Whole.Getenv("GIT_CONFIG_COUNT"))
	for i := 0; i < count && u.Whole.Getenv(gitKey+strconv.Itoa(i)) != ""; i++ {
		names = append(names, gitKey+strconv.Itoa(i), gitValue+strconv.Itoa(i))
	}
	return names
}

// gitFileVariables say where git finds the user's settings.
var gitFileVariables = []string{"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "XDG_CONFIG_HOME"}

// WithGitFiles lets git find the user's settings even among a skill's files. It is only for listing them.
func (u Unconfined) WithGitFiles() Unconfined {
	others := u.LookupEnv
	u.LookupEnv = func(name string) (string, bool) {
		if value := u.Whole.Getenv(name); slices.Contains(gitFileVariables, name) && path.IsAbs(value) {
			return value, true
		}
		return others(name)
	}
	return u
}

// GitVariablesNow changes whenever a variable does that gives git a setting, or a file of them.
func (u Unconfined) GitVariablesNow() string {
	var values strings.Builder
	for _, name := range slices.Concat(u.gitVariables(), gitFileVariables, []string{"GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_PARAMETERS"}) {
		values.WriteString(u.Getenv(name) + "\x00")
	}
	return values.String()
}

// CheckGitVariables refuses a setting in the user's variables that the host's git cannot be given.
func (u Unconfined) CheckGitVariables() error {
	for _, name := range u.gitVariables() {
		if u.Getenv(name) != u.Whole.Getenv(name) {
			return fmt.Errorf("%s names a file that the skill could change; move that setting to the project's .git/config", name)
		}
	}
	return nil
}

// environment learns the names from this process, since a lookup cannot list them. The values are the lookup's.
func (u Unconfined) environment() (env []string) {
	names := append(u.gitVariables(), usualVariables...)
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		names = append(names, name)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if value, ok := u.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// Output runs a program, and returns what it prints, without the last line break.
func (u Unconfined) Output(ctx context.Context, name string, args ...string) (string, error) {
	const patience = time.Minute
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cmd, err := u.Command(ctx, name, args...)
	if err != nil {
		return "", err
	}
	output, err := cmd.Output()
	if err != nil {
		// What it said is left out: it may repeat a secret, and the error may reach a skill.
		return "", fmt.Errorf("%s %s: %w; run it yourself to see why", name, strings.Join(args, " "), err)
	}
	return string(bytes.TrimSuffix(output, []byte("\n"))), nil
}
