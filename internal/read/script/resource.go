package script

import (
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/read/dialect"
)

// This file turns values into variables, paths and hosts, for every language.

const maxName = 1024

func isLetter(c byte) bool   { return c|0x20 >= 'a' && c|0x20 <= 'z' }
func isDigit(c byte) bool    { return c >= '0' && c <= '9' }
func isNameByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' }

// consistsOf reports whether s is made of letters, digits, underscores and others.
func consistsOf(s, others string) bool {
	if s == "" || len(s) > maxName {
		return false
	}
	for i := range len(s) {
		if !isNameByte(s[i]) && strings.IndexByte(others, s[i]) < 0 {
			return false
		}
	}
	return true
}

// folderIn returns the folder that a variable of the agent or the machine stands for.
func folderIn(variable string) string {
	// A script's PROJECT_DIR is its own: no agent sets that.
	switch name := dialect.Variable(variable); {
	case name == "HOME":
		return Home
	case name == dialect.SkillDir, name == dialect.PluginRoot, name == dialect.PluginData, name == dialect.ProjectDir && name != variable:
		return "${" + name + "}"
	}
	return ""
}

// variable reports the reading of an environment variable, and returns what is known of its value.
func (r reader) variable(line int, name value) value {
	return name.each(func(name value) value {
		if name.form != text || !consistsOf(name.text, "()") {
			r.unknown(line, "a computed variable name")
			return value{}
		}
		r.use(line, kinds.Env, name.text)
		if folder := folderIn(name.text); folder != "" {
			return textOf(folder)
		}
		return value{}
	})
}

func isAnchored(name string) bool {
	first, _, _ := strings.Cut(name[:min(len(name), maxName)], "/")
	return first == Home || first == ProjectDir || first == SkillDir || first == PluginRoot || first == PluginData
}

// clean returns a path without dots, or "" if it has no literal form. A path
// with a hole or a pattern is cut back to the folder before that.
func (r reader) clean(name string) (cleaned string, whole bool) {
	if name == "" || len(name) > maxName || strings.Contains(name, "://") {
		return "", false
	}
	if r.dir != "" {
		name = joinPath(r.dir, name)
	}
	anchor, rest := "", name
	if isAnchored(name) {
		anchor, rest, _ = strings.Cut(name, "/")
	}
	cut := strings.IndexAny(rest, hole+"*?[{$%")
	if cut >= 0 {
		rest = rest[:strings.LastIndexByte(rest[:cut], '/')+1]
	}
	rest = path.Clean(rest)
	odd := func(c rune) bool { return c < ' ' || c == '\x7f' || strings.ContainsRune(`\<>|":`, c) }
	switch {
	case cut >= 0 && (rest == "." || rest == "/" || anchor == "" && rest == "/tmp"), strings.ContainsFunc(rest, odd), rest[0] == '~':
		return "", false
	case anchor == "":
		return rest, cut < 0
	}
	return strings.TrimSuffix(anchor+"/"+strings.TrimPrefix(rest, "/"), "/."), cut < 0
}

// path reports the reading or writing of a file.
func (r reader) path(line int, kind string, name value) {
	if r.muted {
		return
	}
	for _, option := range name.options() {
		cleaned, _ := r.clean(option.asText())
		switch {
		case option.text == "-" || isDevice(cleaned), r.prose && (isPlaceholder(cleaned) || isSlashCommand(cleaned)):
		case cleaned != "":
			r.use(line, kind, cleaned)
		case !r.prose:
			r.unknownOnce(line, "a computed path")
		}
	}
}

func isDevice(name string) bool {
	return strings.HasPrefix(name, "/dev/fd/") || strings.HasPrefix(name, "/proc/self/") ||
		slices.Contains([]string{"/dev/null", "/dev/zero", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/random", "/dev/urandom"}, name)
}

// isSlashCommand knows "> /review", which in a document is an agent's prompt and no redirection.
func isSlashCommand(name string) bool {
	word, rooted := strings.CutPrefix(name, "/")
	return rooted && consistsOf(word, "-") && !isOneOf(strings.ToLower(word), "app applications data dev etc home mnt opt proc srv sys tmp usr var workspace")
}

// isPlaceholder knows how documents write a name that the reader is to fill in.
func isPlaceholder(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{"path/to", "your-", "your_", "...", "…", "xxx"}, func(mark string) bool { return strings.Contains(name, mark) })
}

// script reports the running of a file by an interpreter.
func (r reader) script(line int, language Language, name value) {
	for _, option := range name.options() {
		cleaned, whole := r.clean(option.asText())
		if !whole {
			r.unknown(line, "a computed script")
		} else if !r.prose || !isPlaceholder(cleaned) {
			r.call(Call{Path: cleaned, Line: line, Language: language})
		}
	}
}

// cutScheme returns a URL's usual port, and what follows its scheme.
func cutScheme(url string) (port int, rest string, ok bool) {
	const longest = len("git+https://")
	scheme, _, ok := strings.Cut(url[:min(len(url), longest)], "://")
	if !ok {
		return 0, "", false
	}
	switch strings.ToLower(strings.TrimPrefix(scheme, "git+")) {
	case "https", "wss":
		port = 443
	case "http", "ws":
		port = 80
	case "ssh", "sftp":
		port = 22
	case "ftp":
		port = 21
	case "git":
		port = 9418
	}
	return port, url[len(scheme)+len("://"):], port != 0
}

func (v value) isURL() bool {
	return slices.ContainsFunc(v.options(), func(v value) bool {
		_, _, ok := cutScheme(v.asText())
		return ok
	})
}

// url reports a request.
func (r reader) url(line int, url value) {
	for _, option := range url.options() {
		port, rest, ok := cutScheme(option.asText())
		if !ok {
			r.unknown(line, computedAddress)
			continue
		}
		rest = rest[:min(len(rest), maxName)]
		if end := strings.IndexAny(rest, "/?# \n"); end >= 0 {
			rest = rest[:end]
		}
		r.host(line, rest[strings.LastIndexByte(rest, '@')+1:], port)
	}
}

const computedAddress = "a computed address"

// host reports a connection to HOST or HOST:PORT.
func (r reader) host(line int, address string, port int) {
	// In "https://api.example.com"+path the hole starts with a slash. It need
	// not, so the place is also reported as computed.
	if known, ok := strings.CutSuffix(address, hole); ok && strings.Contains(known, ".") && isNameByte(known[len(known)-1]) {
		address = known
		r.unknown(line, computedAddress)
	}
	name := address
	if colon := strings.LastIndexByte(address, ':'); colon > strings.LastIndexByte(address, ']') {
		name = address[:colon]
		port, _ = strconv.Atoi(address[colon+1:]) // zero is refused below
	}
	_, err := netip.ParseAddr(strings.Trim(name, "[]"))
	switch {
	case port < 1 || port > 65535, err != nil && !isHostName(name), r.prose && isPlaceholder(name):
		r.unknown(line, computedAddress)
	case port == 443:
		r.use(line, kinds.Connect, strings.ToLower(name))
	default:
		r.use(line, kinds.Connect, strings.ToLower(name)+":"+strconv.Itoa(port))
	}
}

func isHostName(name string) bool {
	last := name[strings.LastIndexByte(name, '.')+1:]
	return consistsOf(name, ".-") && name[0] != '.' && !strings.Contains(name, "..") && last != "" && isLetter(last[0])
}
