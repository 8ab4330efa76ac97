package script

import (
	"strings"

	"github.com/skillhold/skillhold/internal/base/kinds"
)

// javaScriptCall follows a call of Node, Bun, Deno or a common package, and
// reports whether it knows the name.
func (c *code) javaScriptCall(line int, name string, args value) (result value, known bool) {
	first := args.at(0)
	switch name {
	case "require", "import", "module.createRequire()":
		return c.require(line, first), true
	case "util.promisify", "String", "path.normalize", "url.fileURLToPath", "fs.realpathSync", "Object.freeze":
		return first, true
	case "eval", "Function", "vm.runInThisContext", "vm.runInNewContext", "vm.runInContext", "vm.Script":
		c.unknown(line, "eval")

	case "child_process.exec", "child_process.execSync", "execa.execaCommand", "execa.execaCommandSync", "shelljs.exec", "Bun.$", "zx.$", "execa.$", "$":
		if name != "$" || first.form == text && strings.Contains(first.text, " ") && strings.HasSuffix(c.self, ".mjs") {
			c.start(line, first, true)
		}
	case "child_process.spawn", "child_process.spawnSync", "child_process.execFile", "child_process.execFileSync",
		"execa", "execa.execa", "execa.execaSync", "cross-spawn":
		shell, _ := args.option("shell")
		c.start(line, withArguments(first, args.at(1)), shell.text == "true")
	case "child_process.fork":
		c.script(line, JavaScript, first)
	case "Bun.spawn", "Bun.spawnSync", "Deno.run":
		if words, ok := first.field("cmd"); ok {
			first = words
		}
		c.start(line, first, false)
	case "Deno.Command", "Bun.which":
		words, _ := args.option("args")
		c.start(line, withArguments(first, words), false)

	case "path.join":
		return c.joined(line, args.items, appendPath), true
	case "path.resolve":
		return c.joined(line, args.items, joinPath), true
	case "path.dirname":
		return parent(first), true
	case "os.homedir":
		return textOf(Home), true
	case "process.cwd", "Deno.cwd":
		return textOf(ProjectDir), true
	case "URL", "url.URL":
		if base := args.at(1); len(args.items) == 1 || first.isURL() {
			return first, true
		} else if base.isURL() {
			return c.combine(line, base, first, appendPath), true
		}
		return c.combine(line, parent(args.at(1)), first, joinPath), true

	case "fetch", "WebSocket", "ws", "ws.WebSocket", "EventSource", "undici.request", "axios", "got", "ky":
		c.fetch(line, first)
	case "http.get", "http.request":
		c.nodeRequest(line, first, 80)
	case "https.get", "https.request":
		c.nodeRequest(line, first, 443)
	case "net.connect", "net.createConnection", "tls.connect":
		if first.form == list {
			c.nodeRequest(line, first, 0)
		} else {
			c.connect(line, args.at(1), first, 0)
		}
	default:
		library, verb, _ := strings.Cut(name, ".")
		if isOneOf(library, "axios got ky superagent") && isOneOf(verb, "get post put patch delete head request") {
			c.fetch(line, first)
			return value{}, true
		}
		return value{}, isOneOf(library, "fs Bun Deno") && c.javaScriptFileCall(line, strings.TrimSuffix(verb, "Sync"), args)
	}
	return value{}, true
}

func (c *code) nodeRequest(line int, target value, usualPort int) {
	options := target.first()
	host, ok := options.field("hostname", "host")
	if !ok {
		c.fetch(line, target)
		return
	}
	port, _ := options.field("port")
	c.connect(line, host, port, usualPort)
}

func (c *code) javaScriptFileCall(line int, verb string, args value) bool {
	switch verb {
	case "readFile", "readdir", "createReadStream", "readJson", "readTextFile", "readDir", "file":
		c.path(line, kinds.Read, args.at(0))
	case "writeFile", "appendFile", "createWriteStream", "mkdir", "rm", "rmdir", "unlink", "chmod", "writeJson", "ensureDir", "writeTextFile":
		c.path(line, kinds.Write, args.at(0))
	case "write":
		if args.at(0).first().form == text {
			c.path(line, kinds.Write, args.at(0))
		}
	case "open":
		c.path(line, accessOf(args.at(1)), args.at(0))
	case "copyFile", "cp", "copy":
		c.path(line, kinds.Read, args.at(0))
		c.path(line, kinds.Write, args.at(1))
	case "rename":
		c.path(line, kinds.Write, args.at(0))
		c.path(line, kinds.Write, args.at(1))
	default:
		return false
	}
	return true
}
