package toolchain

import (
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

// Downloads is how a process uses what the user has downloaded, without changing any of it.
type Downloads struct {
	// Read lists the user's folders to show.
	Read []string
	// Blank lists the user's files that a tool must find empty, where it can see them and not open them.
	Blank []string
	Env   map[string]string
	// Files has settings for the private HOME, by their names in it.
	Files map[string]string
	// Theirs has the targets of links that take the place of such files.
	Theirs map[string]string
	Seeds  []Seed
	// Links has the targets of links for the sandbox, by their paths.
	Links map[string]string
}

// A Seed puts the user's downloads in a cache that its tool must be able to write.
type Seed struct {
	// From is the user's folder, and To the name of its like in the private HOME.
	From, To string
	// Changes lists the files and folders of which one changes when there is more to seed.
	Changes []string
	// Only, if set, returns the names in From to take. The default is all.
	Only func() []string
	// Links says whether files are linked to, or copied because the tool changes them in place.
	Links bool
}

const maxLock = 64 << 20

// Process is what [User.Downloads] must know of one.
type Process struct {
	// Home is its private one, and Dirs are where it may build.
	Home string
	Dirs []string
	// Reaches reports whether it may download, through packages:fetch for one of some tools, or a grant of one of some servers.
	Reaches func(tools, servers []string) bool
	// Shows reports whether it can read a file.
	Shows func(name string) bool
	// CanLink reports whether its sandbox can have a link at a path, in place of what the host has.
	CanLink func(name string) bool
}

// noUpdateChecks keep tools from calling home, which would be named as a denial.
var noUpdateChecks = map[string]string{
	"npm_config_update_notifier": "false", "pnpm_config_update_notifier": "false", "PIP_DISABLE_PIP_VERSION_CHECK": "1",
	"GH_NO_UPDATE_NOTIFIER": "1", "GH_TELEMETRY": "false", "CHECKPOINT_DISABLE": "1",
}

// Downloads looks at the user's caches.
func (u User) Downloads(p Process) Downloads {
	d := Downloads{Env: maps.Clone(noUpdateChecks), Files: map[string]string{}, Theirs: u.theirSettings()}
	dirs := withChildren(p.Dirs)
	inProject := func(names string) (found []string) {
		for _, dir := range dirs {
			found = append(found, below(dir, names)...)
		}
		return found
	}
	servers := map[string][]string{}
	for _, s := range u.registrySettings() {
		maps.Copy(d.Env, s.env)
		maps.Copy(d.Files, s.files)
		servers[s.tool] = append(s.servers(), usualRegistries[s.tool]...)
	}
	u.addGo(&d, p.Reaches([]string{"go"}, servers["go"]))
	u.addCargo(&d, len(inProject("Cargo.toml")) > 0)
	reachesNpm := p.Reaches([]string{"npm", "pnpm"}, servers["npm"])
	u.addNpm(&d, inProject("package-lock.json npm-shrinkwrap.json"), reachesNpm)
	u.addPnpm(&d, p, reachesNpm)
	u.addUv(&d, inProject("uv.lock"))
	u.addJava(&d)
	u.addMise(&d, p)
	u.addGh(&d)
	maps.DeleteFunc(d.Files, func(name, _ string) bool { return d.Theirs[name] != "" })
	return d
}

// withChildren adds the folders one level down, where a repository of several languages has its parts.
func withChildren(dirs []string) []string {
	const most = 100
	all := slices.Clone(dirs)
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // what cannot be listed cannot be built
		for _, entry := range entries {
			if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && len(all) < most {
				all = append(all, path.Join(dir, entry.Name()))
			}
		}
	}
	return all
}

// CacheVariables move caches and settings to a private home, for a process whose HOME is the user's own.
var CacheVariables = map[string]string{
	"XDG_CACHE_HOME": ".cache", "XDG_STATE_HOME": ".local/state", "GOPATH": "go", "CARGO_HOME": ".cargo",
	"XDG_CONFIG_HOME": ".config", "npm_config_cache": ".npm", "npm_config_userconfig": ".npmrc", "GRADLE_USER_HOME": ".gradle",
}

// Replaced lists what a private home has its own of, by the names in it. A tool that misses one has missed nothing.
var Replaced = strings.Fields(`.cache .local/state .local/bin .local/lib .local/share/pnpm .local/share/uv .local/share/mise .local/share/fonts .fonts
	.cargo .rustup go .config/go .npm .npmrc .yarn .yarnrc .yarnrc.yml .config/pnpm .pip .config/pip .config/uv .config/mise .m2 .gradle
	.gitconfig .config/git .netrc .curlrc .pki`)
