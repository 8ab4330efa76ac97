package script

import (
	"strings"

	"github.com/skillhold/skillhold/internal/base/kinds"
)

// pythonCall follows a call of the standard library or of a common package, and
// reports whether it knows the name.
func (c *code) pythonCall(line int, name string, args value) (result value, known bool) {
	first := args.at(0, "args", "cmd", "command", "file", "path", "name", "url", "host")
	switch name {
	case "os.getenv", "os.getenvb":
		return c.getenv(line, args), true
	case "os.path.expandvars":
		return c.expandVariables(line, first), true

	case "subprocess.run", "subprocess.call", "subprocess.check_call", "subprocess.check_output", "subprocess.Popen", "pty.spawn":
		shell, given := args.field("shell")
		c.start(line, first, given && shell.text == "True")
	case "os.system", "os.popen", "subprocess.getoutput", "subprocess.getstatusoutput", "asyncio.create_subprocess_shell", "pexpect.spawn", "pexpect.run":
		c.start(line, first, true)
	case "asyncio.create_subprocess_exec", "asyncio.subprocess.create_subprocess_exec":
		c.start(line, value{form: list, items: positional(args)}, false)
	case "os.execl", "os.execle", "os.execlp", "os.execlpe", "os.execv", "os.execve", "os.execvp", "os.execvpe", "os.posix_spawn", "os.posix_spawnp":
		c.start(line, withArguments(first, value{}), false)
	case "os.spawnl", "os.spawnlp", "os.spawnv", "os.spawnvp":
		c.start(line, withArguments(args.at(1), value{}), false)
	case "shutil.which":
		c.start(line, withArguments(first, value{}), false)
		return first, true
	case "shlex.split":
		return c.split(line, first), true

	case "eval", "exec":
		c.unknown(line, name)
	case "getattr":
		if attribute, ok := args.at(1).literal(); ok {
			return c.attribute(line, first, attribute, false), true
		} else if first.form == symbol && isOneOf(first.text, "os subprocess builtins __builtins__") {
			c.unknown(line, "a computed call")
		}
	case "__import__", "importlib.import_module":
		if module, ok := first.literal(); ok && len(module) < maxSymbol {
			c.importedPython(line, module)
			return symbolOf(module), true
		}
		c.unknown(line, "a computed import")
	case "runpy.run_path":
		c.script(line, Python, first)
	case "importlib.util.spec_from_file_location":
		c.script(line, Python, args.at(1, "location"))
	case "ctypes.CDLL", "ctypes.cdll.LoadLibrary", "ctypes.WinDLL":
		c.unknown(line, "a binary library")

	case "str", "list", "tuple", "os.fspath", "os.path.abspath", "os.path.realpath", "os.path.normpath", "os.path.expanduser", "shlex.quote":
		return first, true
	case "pathlib.Path", "pathlib.PurePath", "pathlib.PosixPath", "os.path.join":
		return c.joined(line, args.items, joinPath), true
	case "urllib.parse.urljoin":
		return c.combine(line, first, args.at(1), appendPath), true
	case "os.path.dirname":
		return parent(first), true
	case "pathlib.Path.home":
		return textOf(Home), true
	case "pathlib.Path.cwd", "os.getcwd":
		return textOf(ProjectDir), true
	default:
		return value{}, c.pythonFileCall(line, name, first, args) || c.pythonNetworkCall(line, name, first, args)
	}
	return value{}, true
}

func positional(args value) []value {
	for i, arg := range args.items {
		if arg.key != "" {
			return args.items[:i]
		}
	}
	return args.items
}

// expandVariables follows the $NAME in a text, as a shell would inside quotes.
func (c *code) expandVariables(line int, v value) value {
	source, ok := v.literal()
	if !ok || strings.ContainsAny(source, "\"`(") {
		c.unknown(line, "a computed variable name")
		return value{}
	}
	c.embedded(Shell, `: "`+source+`"`, line, true)
	return textOf(strings.NewReplacer("$HOME", Home, "${HOME}", Home).Replace(source))
}

func (c *code) pythonFileCall(line int, name string, first, args value) bool {
	switch name {
	case "open", "io.open", "codecs.open", "gzip.open", "tarfile.open", "zipfile.ZipFile":
		c.path(line, accessOf(args.at(1, "mode")), first)
	case "os.listdir", "os.scandir", "os.walk", "glob.glob", "glob.iglob", "os.open":
		c.path(line, kinds.Read, first)
	case "os.mkdir", "os.makedirs", "os.remove", "os.unlink", "os.rmdir", "os.chmod", "shutil.rmtree", "sqlite3.connect":
		c.path(line, kinds.Write, first)
	case "shutil.copy", "shutil.copy2", "shutil.copyfile", "shutil.copytree":
		c.path(line, kinds.Read, args.at(0, "src"))
		c.path(line, kinds.Write, args.at(1, "dst"))
	case "shutil.move", "os.rename", "os.replace":
		c.path(line, kinds.Write, args.at(0, "src"))
		c.path(line, kinds.Write, args.at(1, "dst"))
	case "dotenv.load_dotenv", "dotenv.dotenv_values":
		if len(args.items) == 0 {
			first = textOf(".env")
		}
		c.path(line, kinds.Read, first)
	case "pandas.read_csv", "pandas.read_json", "pandas.read_excel", "pandas.read_parquet":
		if first.isURL() {
			c.knownURLs(line, first)
		} else {
			c.path(line, kinds.Read, first)
		}
	default:
		return false
	}
	return true
}

func (c *code) pythonNetworkCall(line int, name string, first, args value) bool {
	library, verb := name, ""
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		library, verb = name[:dot], name[dot+1:]
	}
	switch library {
	case "requests", "requests.Session()", "requests.session()", "httpx", "httpx.Client()", "httpx.AsyncClient()", "aiohttp", "aiohttp.ClientSession()",
		"urllib3", "urllib3.PoolManager()":
		switch verb {
		case "get", "post", "put", "patch", "delete", "head", "options", "ws_connect":
			c.fetch(line, first)
			return true
		case "request", "stream":
			c.fetch(line, args.at(1, "url"))
			return true
		}
	}
	switch name {
	case "urllib.request.urlopen":
		// The address of a Request is reported where that is made.
		if first.first().text != "urllib.request.Request()" {
			c.fetch(line, first)
		}
	case "urllib.request.Request":
		c.fetch(line, first)
		return false
	case "urllib.request.urlretrieve":
		c.fetch(line, first)
		c.path(line, kinds.Write, args.at(1, "filename"))
	case "http.client.HTTPSConnection":
		c.connect(line, first, args.at(1, "port"), 443)
	case "http.client.HTTPConnection":
		c.connect(line, first, args.at(1, "port"), 80)
	case "smtplib.SMTP":
		c.connect(line, first, args.at(1, "port"), 25)
	case "smtplib.SMTP_SSL":
		c.connect(line, first, args.at(1, "port"), 465)
	case "ftplib.FTP":
		c.connect(line, first, value{}, 21)
	case "asyncio.open_connection":
		c.connect(line, first, args.at(1, "port"), 0)
	case "socket.create_connection", "socket.socket().connect", "socket.socket().connect_ex":
		c.connect(line, first.first().at(0), first.first().at(1), 0)
	default:
		return false
	}
	return true
}
