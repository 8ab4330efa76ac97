package toolchain

import (
	"cmp"
	"net"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/lazy"
	"github.com/skillhold/skillhold/internal/read/login"
)

// A tool in the sandbox is told of the user's registries, without their logins. Otherwise
// it would ask the public one for a private package, and might get a stranger's.

// registrySettings is what one tool is told: variables, and files by their names in the private HOME.
type registrySettings struct {
	tool       string
	env, files map[string]string
}

func (u User) registrySettings() []registrySettings {
	variables := func(names string, fallback map[string]string) map[string]string {
		env := map[string]string{}
		for name := range strings.FieldsSeq(names) {
			if value := cmp.Or(u.Getenv(name), fallback[name]); value != "" {
				env[name] = login.PublicAddresses(value)
			}
		}
		return env
	}
	file := func(name, text string) map[string]string {
		if text == "" {
			return nil
		}
		return map[string]string{name: text}
	}
	return []registrySettings{
		{"npm", variables("npm_config_registry NPM_CONFIG_REGISTRY", nil), file(npmFile, u.publicNpmrc(npmFile))},
		{"pip", variables("PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_TRUSTED_HOST", u.pipSettings()), nil},
		{"uv", variables("UV_DEFAULT_INDEX UV_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL", nil), file(uvFile, withoutSecrets(u.UvSettings(), "cache-dir"))},
		{"go", variables("GOPROXY", map[string]string{"GOPROXY": u.goSetting(u.settings(goFile), "GOPROXY")}), file(goFile, u.publicGoSettings())},
		{"cargo", nil, file(cargoFile, withoutSecrets(u.CargoSettings(), "env", "credential-alias"))},
	}
}

// The files of settings that the host copies, by their names in the private HOME.
const (
	npmFile   = ".npmrc"
	pnpmFile  = ".config/pnpm/rc"
	pipFile   = ".config/pip/pip.conf"
	uvFile    = ".config/uv/uv.toml"
	goFile    = ".config/go/env"
	cargoFile = ".cargo/config.toml"
	miseFile  = ".config/mise/config.toml"
)

// placesOf has, for each of those, where the user's own may be. The first that exists counts.
var placesOf = map[string][]string{
	npmFile:   {"$npm_config_userconfig", "$NPM_CONFIG_USERCONFIG", "~/.npmrc"},
	pnpmFile:  {"$XDG_CONFIG_HOME/pnpm/rc"},
	pipFile:   {"$PIP_CONFIG_FILE", "$XDG_CONFIG_HOME/pip/pip.conf", "~/.pip/pip.conf"},
	uvFile:    {"$UV_CONFIG_FILE", "$XDG_CONFIG_HOME/uv/uv.toml", "/etc/uv/uv.toml"},
	goFile:    {"$GOENV", "$XDG_CONFIG_HOME/go/env"},
	cargoFile: {"$CARGO_HOME/config", "$CARGO_HOME/config.toml"},
	miseFile:  {"$MISE_GLOBAL_CONFIG_FILE", "$XDG_CONFIG_HOME/mise/config.toml"},
}

// settings returns the text to copy, or nil. It may lie in the project, as dotfiles do, so it must not choose what else is shown.
func (u User) settings(name string) []byte { return u.copyable(placesOf[name]...) }

func (u User) copyable(places ...string) []byte {
	if end, hasTheirLink := u.follow(u.existing(places...)); path.IsAbs(end) && !hasTheirLink {
		return ReadEnd(end)
	}
	return nil
}

// mayHaveWritten reports whether a skill or the project has a say in one of the files behind a copy.
func (u User) mayHaveWritten(name string) bool {
	return slices.ContainsFunc(placesOf[name], func(place string) bool { return u.existing(place) != u.First(place) })
}

// theirSettings returns those that a skill could have linked to any file. The host reads none of
// these. The private HOME has a link in place of the copy, so the tool reads it with the skill's own rights.
func (u User) theirSettings() map[string]string {
	links := map[string]string{}
	for name, places := range placesOf {
		if end, hasTheirLink := u.follow(u.existing(places...)); path.IsAbs(end) && hasTheirLink {
			links[name] = end
		}
	}
	return links
}

var webAddress = lazy.Regexp(`https?://[^/\s'",|]+`)

// servers returns each as HOST:PORT.
func (s registrySettings) servers() (servers []string) {
	for _, texts := range []map[string]string{s.env, s.files} {
		for _, text := range texts {
			for _, match := range webAddress().FindAllString(text, -1) {
				if address, err := url.Parse(match); err == nil {
					usual := map[string]string{"http": "80", "https": "443"}[address.Scheme]
					servers = append(servers, net.JoinHostPort(strings.ToLower(address.Hostname()), cmp.Or(address.Port(), usual)))
				}
			}
		}
	}
	return servers
}

var usualRegistries = map[string][]string{
	"npm": {"registry.npmjs.org:443"}, "pip": {"pypi.org:443", "files.pythonhosted.org:443"},
	"uv": {"pypi.org:443", "files.pythonhosted.org:443"},
	"go": {"proxy.golang.org:443", "sum.golang.org:443"}, "cargo": {"index.crates.io:443", "static.crates.io:443"},
}

// ToolsOf returns the tools that have a registry at a server, which is HOST:PORT. A company's often has all.
func (u User) ToolsOf(server string) (tools []string) {
	for _, s := range u.registrySettings() {
		if slices.Contains(s.servers(), server) || slices.Contains(usualRegistries[s.tool], server) {
			tools = append(tools, s.tool)
		}
	}
	if slices.Contains(tools, "npm") {
		tools = append(tools, "pnpm")
	}
	return tools
}

// ofUsersMachine are settings of npm's that name a place or a proxy that the sandbox does not have.
var ofUsersMachine = strings.Fields(`cache cafile cert certfile key keyfile otp prefix proxy http-proxy https-proxy noproxy
	store-dir cache-dir state-dir global-dir global-bin-dir`)

// publicNpmrc keeps the user's choices, such as ignore-scripts.
func (u User) publicNpmrc(file string) string {
	var public strings.Builder
	for line := range strings.Lines(string(u.settings(file))) {
		line = login.WithoutUsers(strings.TrimSpace(line))
		key, _, isSetting := strings.Cut(line, "=")
		key = strings.TrimSpace(key)
		isPublic := !strings.ContainsAny(key, "/#;") && !login.IsName(key) && !login.IsIn(line) && !strings.Contains(line, "${")
		if isSetting && isPublic && !slices.Contains(ofUsersMachine, key) {
			public.WriteString(line + "\n")
		}
	}
	return public.String()
}

// goChoices are the settings of Go's that say how to build. The others name a place, a server or a login.
var goChoices = lazy.Regexp(`^(CGO_\w+|CC|CXX|FC|AR|PKG_CONFIG|GO(FLAGS|EXPERIMENT|FIPS140|OS|ARCH|111MODULE|VCS|INSECURE|386|AMD64|ARM|ARM64|MIPS|MIPS64|PPC64|RISCV64|WASM))$`)

// goFlag is one of a list, with all that it quotes or defines.
var goFlag = lazy.Regexp(`(-[DX]\s+)?('[^']*'|"[^"]*"|\S)+`)

// publicGoSettings drops a flag that has a secret, and keeps those beside it. A variable outranks the file, as it does for Go.
func (u User) publicGoSettings() string {
	var public strings.Builder
	for line := range strings.Lines(string(u.settings(goFile))) {
		if name, value, _ := strings.Cut(line, "="); goChoices().MatchString(name) {
			flags := goFlag().FindAllString(cmp.Or(u.Getenv(name), value), -1)
			public.WriteString(name + "=" + strings.Join(slices.DeleteFunc(flags, login.IsInFlag), " ") + "\n")
		}
	}
	return public.String()
}

// pipSettings returns those of pip's files by the variables that stand for them.
func (u User) pipSettings() map[string]string {
	settings := map[string]string{}
	for _, file := range []string{"/etc/pip.conf", "~/.pip/pip.conf", "$XDG_CONFIG_HOME/pip/pip.conf", "$PIP_CONFIG_FILE"} {
		var variable string
		for line := range strings.Lines(string(u.copyable(file))) {
			text := strings.TrimSpace(line)
			switch cut := strings.IndexAny(text, "=:"); {
			case text == "" || text[0] == '#' || text[0] == ';':
			case line[0] == ' ' || line[0] == '\t':
				settings[variable] = strings.TrimSpace(settings[variable] + " " + text)
			case cut > 0:
				variable = "PIP_" + strings.ToUpper(strings.ReplaceAll(strings.TrimSpace(text[:cut]), "-", "_"))
				settings[variable] = strings.TrimSpace(text[cut+1:])
			}
		}
	}
	return settings
}
