package enforce

import (
	"path"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/selector"
)

// launchers run the code, the program or the package that their arguments name.
var launchers = strings.Fields(`sh bash zsh dash ksh fish pwsh powershell python pypy node deno bun ruby perl php lua osascript
	tsx ts-node Rscript npx bunx pnpx uvx env xargs sudo doas nohup nice timeout exec eval`)

// packageRunners gives the subcommands with which each of these is a launcher.
var packageRunners = map[string][]string{
	"uv": {"run", "tool", "tool run"}, "pipx": {"run"}, "poetry": {"run"}, "pipenv": {"run"}, "pdm": {"run"}, "hatch": {"run"},
	"pixi": {"run", "exec"}, "conda": {"run"}, "mamba": {"run"}, "micromamba": {"run"}, "mise": {"exec", "x"},
	"npm": {"exec", "x"}, "pnpm": {"dlx", "exec"}, "yarn": {"dlx", "exec"}, "bun": {"x", "run"}, "deno": {"run", "eval"},
	"bundle": {"exec"}, "nix": {"run"},
}

// codeFlags leave the choice of code to the next argument.
var codeFlags = []string{"-c", "-e", "-m", "-y", "--yes", "--eval", "--"}

// runsAnything reports a prefix that leaves the choice of code to its arguments.
func runsAnything(command selector.Resource) bool {
	if command.Form() != selector.Prefix {
		return false
	}
	words := command.Words()
	for first := true; len(words) > 0; first = false {
		length := launcherLength(words)
		if length == 0 && (first || !slices.Contains(codeFlags, words[0])) {
			return false
		}
		words = words[max(length, 1):]
	}
	return true
}

// launcherLength counts the leading words that make a launcher. A package runner with
// no subcommand counts too, since the star may supply one.
func launcherLength(words []string) int {
	program := strings.TrimRight(path.Base(words[0]), "0123456789.")
	subcommands, isRunner := packageRunners[program]
	for length := min(len(words), 3); length > 1; length-- {
		if slices.Contains(subcommands, strings.Join(words[1:length], " ")) {
			return length
		}
	}
	if slices.Contains(launchers, program) || isRunner && len(words) == 1 {
		return 1
	}
	return 0
}
