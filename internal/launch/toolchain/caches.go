package toolchain

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/skillhold/skillhold/internal/base/lazy"
	"github.com/skillhold/skillhold/internal/read/login"
)

// This file knows where each tool keeps its downloads, and how it can be given the user's.

// goSetting reads one of Go's settings as "go env" would, but for its default.
func (u User) goSetting(file []byte, name string) string {
	if value := u.Getenv(name); value != "" {
		return value
	}
	for line := range strings.Lines(string(file)) {
		if value, ok := strings.CutPrefix(line, name+"="); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// goDownloads returns the user's downloaded modules as a folder, and as an entry for GOPROXY.
func (u User) goDownloads() (folder, proxy string) {
	own := ReadSettings(u.First(placesOf[goFile]...))
	goPath, _, _ := strings.Cut(u.goSetting(own, "GOPATH"), ":")
	modules := u.goSetting(own, "GOMODCACHE")
	if modules == "" {
		modules = cmp.Or(goPath, "~/go") + "/pkg/mod"
	}
	if folder = u.First(modules + "/cache/download"); folder == "" {
		return "", ""
	}
	return folder, (&url.URL{Scheme: "file", Path: folder}).String()
}

func (u User) addGo(d *Downloads, isOnline bool) {
	file := u.settings(goFile)
	for _, name := range []string{"GOTOOLCHAIN", "GOPRIVATE", "GONOPROXY", "GONOSUMDB"} {
		if value := u.goSetting(file, name); value != "" {
			d.Env[name] = login.PublicPatterns(value)
		}
	}
	if sums := u.goSetting(file, "GOSUMDB"); sums != "" {
		d.Env["GOSUMDB"] = login.PublicAddresses(sums)
	}
	folder, proxy := u.goDownloads()
	if folder == "" {
		return
	}
	d.Read = append(d.Read, folder)
	if isOnline || d.Theirs[goFile] != "" {
		// Online, the folder would give an old version as the latest. And variables would outrank a linked file of settings.
		return
	}
	// What the user lacks is asked of their proxy, so that it is named as a denial.
	d.Env["GOPROXY"], d.Env["GONOPROXY"] = proxy+","+cmp.Or(d.Env["GOPROXY"], "https://proxy.golang.org"), "none"
	if sums := "/sumdb/sum.golang.org"; exists(folder+sums) && cmp.Or(d.Env["GOSUMDB"], "sum.golang.org") == "sum.golang.org" {
		d.Env["GOSUMDB"] = "sum.golang.org " + proxy + sums
	}
}

func (u User) addCargo(d *Downloads, isUsed bool) {
	// Cargo has the copy, but also reads the file of each folder above a project, and gives up on one that it cannot open.
	for _, place := range placesOf[cargoFile] {
		if file := u.First(place); file != "" {
			d.Blank = append(d.Blank, path.Join(withoutLinks(path.Dir(file)), path.Base(file)))
		}
	}
	root := u.First("$CARGO_HOME")
	if root == "" || !isUsed {
		return
	}
	changes := below(root, "registry/cache/* git/db git/db/*/FETCH_HEAD")
	d.Read = append(d.Read, below(root, "registry/cache git/db/*/objects")...)
	d.Seeds = append(d.Seeds,
		Seed{From: root + "/registry/cache", To: ".cargo/registry/cache", Changes: changes, Links: true},
		Seed{From: root + "/registry/index", To: ".cargo/registry/index", Changes: changes, Only: func() []string {
			return relative(root+"/registry/index", below(root+"/registry/index", "*/.cache */config.json"))
		}},
		// FETCH_HEAD stays out: it has the address, and so perhaps a token.
		Seed{From: root + "/git/db", To: ".cargo/git/db", Changes: changes, Only: func() []string {
			return relative(root+"/git/db", below(root+"/git/db", "*/HEAD */config */refs */packed-refs"))
		}},
		Seed{From: root + "/git/db", To: ".cargo/git/db", Changes: changes, Links: true, Only: func() []string {
			return relative(root+"/git/db", below(root+"/git/db", "*/objects"))
		}},
	)
}

func relative(folder string, names []string) []string {
	inside := make([]string, len(names))
	for i, name := range names {
		inside[i] = strings.TrimPrefix(name, folder+"/")
	}
	return inside
}

var integrity = lazy.Regexp(`"sha512-([A-Za-z0-9+/]{86}==)"`)

// addNpm takes only what the project's locks name. The whole cache can have a million files.
func (u User) addNpm(d *Downloads, locks []string, isOnline bool) {
	if !isOnline {
		d.Env["npm_config_audit"] = "false" // an install would ask, and be named as a denial
	}
	// The system's own settings may hold tokens, and so cannot be opened.
	d.Env["npm_config_globalconfig"] = "/dev/null"
	cache := u.First("$npm_config_cache/_cacache", "$NPM_CONFIG_CACHE/_cacache", "~/.npm/_cacache")
	if cache == "" || len(locks) == 0 {
		return
	}
	const content = "/content-v2/sha512"
	d.Read = append(d.Read, cache+content)
	d.Seeds = append(d.Seeds, Seed{From: cache + content, To: ".npm/_cacache" + content, Changes: append(locks, cache+"/tmp"), Links: true, Only: func() (names []string) {
		for _, lock := range locks {
			for _, match := range integrity().FindAllSubmatch(readSmall(lock, maxLock), -1) {
				sum, _ := base64.StdEncoding.DecodeString(string(match[1])) // the pattern has checked it
				if digits := hex.EncodeToString(sum); len(digits) > 4 {
					names = append(names, path.Join(digits[:2], digits[2:4], digits[4:]))
				}
			}
		}
		return names
	}})
}

// addPnpm has the store go by the user's own name for it, since pnpm refuses a project that was installed from another.
// That name leads to the user's store, or, for a process that must add to one, to the private one where it can.
func (u User) addPnpm(d *Downloads, p Process, isOnline bool) {
	private := path.Join(p.Home, ".local/share/pnpm/store")
	store := cmp.Or(u.Place(u.npmSetting("store-dir")), u.Place("$PNPM_HOME/store"), u.Place("$XDG_DATA_HOME/pnpm/store"))
	switch {
	case exists(store) && !u.InProject(store) && !isOnline:
		d.Read = append(d.Read, below(store, "v[0-9] v[0-9][0-9]")...) // a setting can name any folder
	case p.CanLink(store):
		d.Links = map[string]string{store: private}
		d.Files[".local/share/pnpm/store/README"] = "This store is a skill's own.\n"
	default:
		store = private
	}
	// A hard link would be the store's own file. Version 10 reads the file, and later ones the variables.
	d.Files[pnpmFile] = u.publicNpmrc(pnpmFile) + "store-dir=" + store + "\npackage-import-method=copy\n"
	d.Env["pnpm_config_store_dir"], d.Env["pnpm_config_package_import_method"] = store, "copy"
}

// npmSetting is for one that names a place, and so reads only the user's own files.
func (u User) npmSetting(key string) (value string) {
	for _, file := range []string{pnpmFile, npmFile} {
		for line := range strings.Lines(string(ReadSettings(u.First(placesOf[file]...)))) {
			if name, text, _ := strings.Cut(line, "="); strings.TrimSpace(name) == key {
				value = strings.TrimSpace(text)
			}
		}
	}
	return value
}

var lockedName = lazy.Regexp(`(?m)^name = "(\w[\w.-]*)"`)

// addUv takes the wheels that the project's locks name. Each is a link to a folder that has it unpacked.
func (u User) addUv(d *Downloads, locks []string) {
	d.Env["UV_LINK_MODE"] = "copy"
	cache := u.First("$UV_CACHE_DIR", "$XDG_CACHE_HOME/uv")
	if cache == "" || len(locks) == 0 {
		return
	}
	wheels := sync.OnceValue(func() (folders []string) {
		for _, lock := range locks {
			for _, match := range lockedName().FindAllSubmatch(readSmall(lock, maxLock), -1) {
				folders = append(folders, below(cache, fmt.Sprintf("wheels-v*/pypi/%s wheels-v*/index/*/%[1]s", match[1]))...)
			}
		}
		return folders
	})
	unpacked := func() (folders []string) {
		for _, folder := range wheels() {
			for _, entry := range below(folder, "*") {
				if end := withoutLinks(entry); strings.HasPrefix(path.Base(path.Dir(end)), "archive-v") {
					folders = append(folders, path.Join(path.Base(path.Dir(end)), path.Base(end)))
				}
			}
		}
		return folders
	}
	archives := below(cache, "archive-v*")
	changes := slices.Concat(archives, locks)
	d.Read = append(d.Read, archives...)
	d.Seeds = append(d.Seeds,
		Seed{From: cache, To: ".cache/uv", Changes: changes, Links: true, Only: unpacked},
		Seed{From: cache, To: ".cache/uv", Changes: changes, Only: func() []string { return relative(cache, wheels()) }},
	)
}

func (u User) addJava(d *Downloads) {
	if repository := u.First("~/.m2/repository"); repository != "" {
		d.Read = append(d.Read, repository)
		d.Env["MAVEN_OPTS"] = "-Dmaven.repo.local.tail=" + repository
	}
	if modules := u.First("$GRADLE_USER_HOME/caches/modules-2", "~/.gradle/caches/modules-2"); modules != "" {
		d.Read = append(d.Read, modules)
		d.Env["GRADLE_RO_DEP_CACHE"] = path.Dir(modules)
	}
}

const miseFiles = ".config/mise/config.toml .config/mise.toml .mise/config.toml mise/config.toml .mise.toml mise.toml .mise.local.toml mise.local.toml"

// addMise gives the versions that the user has chosen, for all or in a folder above the project, and none of the variables and tasks beside them.
func (u User) addMise(d *Downloads, p Process) {
	if u.First("$MISE_DATA_DIR", "$XDG_DATA_HOME/mise") == "" {
		return
	}
	var above []string
	for _, folder := range u.foldersAbove() {
		above = append(above, slices.DeleteFunc(below(folder, miseFiles), p.Shows)...)
	}
	tools, settings := map[string]tomlValue{}, map[string]tomlValue{}
	for _, file := range append([]string{u.existing(placesOf[miseFile]...)}, above...) {
		all := parseTOML(u.copyable(file))
		maps.Copy(tools, all.Table("tools"))
		maps.Copy(settings, all.Table("settings"))
	}
	// Those that are left say whether files such as .nvmrc count.
	maps.DeleteFunc(settings, func(key string, _ tomlValue) bool { return !strings.Contains(key, "_version_file") })
	d.Files[miseFile] = withoutSecrets(Table{"tools": tools, "settings": settings})
	// mise gives up on a file that it can see and not open. Whatever a file makes it do is held, so it need not ask for trust.
	d.Env["MISE_IGNORED_CONFIG_PATHS"], d.Env["MISE_TRUSTED_CONFIG_PATHS"] = strings.Join(above, ":"), "/"
}

// addGh has gh try its server, so that it is told what it lacks. Without a login of its own it would not.
func (u User) addGh(d *Downloads) {
	host := u.Getenv("GH_HOST")
	if u.existing("$GH_CONFIG_DIR/hosts.yml", "$XDG_CONFIG_HOME/gh/hosts.yml")+u.Getenv("GH_TOKEN")+u.Getenv("GITHUB_TOKEN")+host == "" {
		return
	}
	d.Files[".config/gh/config.yml"] = "version: \"1\"\n"
	d.Files[".config/gh/hosts.yml"] = strconv.Quote(cmp.Or(host, "github.com")) + ":\n  oauth_token: " + login.Placeholder + "\n"
}
