package recap

import (
	"path"
	"slices"
	"strings"
)

// ciFiles are read by a CI service, and are no dot-paths.
var ciFiles = []string{
	"jenkinsfile*", "azure-pipelines*.y*ml", "bitbucket-pipelines.y*ml", "appveyor.y*ml", "cloudbuild*.y*ml", "cloudbuild*.json",
	"buildspec*.y*ml", "codemagic.y*ml", "bitrise.y*ml", "buildkite.y*ml", "action.y*ml", "netlify.toml", "vercel.json", "renovate.json*",
}

// gitRoutine is what git writes in its own folder in a day's work. Nothing runs it.
var gitRoutine = []string{
	"objects", "refs", "logs", "lfs", "rr-cache", "branches", "reftable", "index", "sharedindex.*", "packed-refs", "shallow", "description",
	"*HEAD", "*_EDITMSG", "*_MSG", "MERGE_*", "AUTO_MERGE", "*.lock", "gc.*",
}

// litter is what tools leave behind them. Nothing takes orders from it.
var litter = []string{
	".ds_store", ".gitkeep", ".coverage", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".nyc_output", ".eslintcache", ".tsbuildinfo",
	".fingerprint", ".cargo-lock", ".cargo-build-lock", ".rustc_info.json", ".rustdoc_fingerprint.json",
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // the patterns are constants
		return matches
	})
}

// isGitsRoutine takes the names below a .git. A worktree has its own files of the same names.
func isGitsRoutine(names []string) bool {
	if len(names) > 2 && names[0] == "worktrees" {
		names = names[2:]
	}
	return matchesAny(gitRoutine, names[0]) || slices.Equal(names, []string{"info", "refs"}) || strings.HasSuffix(names[len(names)-1], ".sample")
}

// isNotable reports whether a path, as seen from the project, is one that tools or CI may act on later.
// No list of those is complete, so every dot-path counts.
func isNotable(name string) bool {
	parts := strings.Split(name, "/")
	for i, part := range parts {
		switch {
		case part == ".git" && i+1 < len(parts):
			return !isGitsRoutine(parts[i+1:])
		case part == ".gitignore" && i > 0 && slices.Contains(litter, parts[i-1]): // by which a cache keeps out of git
		case part == ".": // the project itself
		case strings.HasPrefix(part, ".") && !slices.Contains(litter, strings.ToLower(part)):
			return true
		}
	}
	return matchesAny(ciFiles, strings.ToLower(path.Base(name)))
}
