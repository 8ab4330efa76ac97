package script

import (
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/kinds"
)

// builtin returns what a full name stands for, under one name where it has several.
func (c *code) builtin(name string) value {
	switch name {
	case "__file__", "__filename", "import.meta.url", "import.meta.filename", "import.meta.path":
		return textOf(c.self)
	case "__dirname", "import.meta.dirname", "import.meta.dir":
		return textOf(c.folder())
	case "sys.executable":
		return textOf("python3")
	case "process.execPath":
		return textOf("node")
	case "None", "null", "undefined":
		return textOf("")
	case "os.environb":
		name = "os.environ"
	case "Bun.env", "import.meta.env":
		name = "process.env"
	case "fs/promises", "fs.promises", "fs-extra":
		name = "fs"
	case "node-fetch", "cross-fetch", "undici.fetch":
		name = "fetch"
	case "bun":
		name = "Bun"
	}
	for _, prefix := range [...]string{"builtins.", "globalThis.", "window."} {
		name = strings.TrimPrefix(name, prefix)
	}
	return symbolOf(strings.TrimSuffix(name, ".default"))
}

func (c *code) isEnvironment(v value) bool {
	v = v.first()
	return v.form == symbol && (v.text == "os.environ" || v.text == "process.env" || v.text == "Deno.env")
}

// at returns the argument at a position, or else the one with one of the keywords.
func (v value) at(position int, keywords ...string) value {
	if position < len(v.items) && v.items[position].key == "" {
		return v.items[position]
	}
	found, _ := v.field(keywords...)
	return found
}

// option returns a keyword argument, or a field of an argument that is an object.
func (v value) option(keys ...string) (value, bool) {
	found, ok := v.field(keys...)
	for _, arg := range v.items[:min(len(v.items), maxOptions)] {
		if !ok && arg.form == list && arg.key == "" {
			found, ok = arg.field(keys...)
		}
	}
	return found, ok
}

// method follows RECEIVER.NAME(ARGS).
func (c *code) method(line int, receiver value, name string, args value) value {
	first := receiver.first()
	switch {
	case c.isEnvironment(receiver):
		return c.environmentMethod(line, receiver, name, args)
	case first.form == function || first.form == symbol && isSelf(first.text):
		return c.invoke(line, value{form: function, text: name}, args)
	case first.form == symbol && !isPathMethod(name):
		return c.invoke(line, c.attribute(line, first, name, false), args)
	}
	switch name {
	case "read_text", "read_bytes", "iterdir", "glob", "rglob":
		c.path(line, kinds.Read, receiver)
	case "write_text", "write_bytes", "touch", "unlink", "rmdir", "mkdir":
		c.path(line, kinds.Write, receiver)
	case "open":
		if first.form == text {
			c.path(line, accessOf(args.at(0, "mode")), receiver)
		}
	case "resolve", "absolute", "expanduser", "strip", "rstrip", "trim", "toString", "as_posix", "copy", "encode":
		return receiver
	case "replace":
		if receiver.isURL() && args.at(0).form == number {
			return receiver // a regular expression, which trims a slash
		}
	case "joinpath":
		return c.joined(line, append([]value{receiver}, args.items...), joinPath)
	case "format":
		return c.formatted(line, receiver, "{")
	case "split":
		if len(args.items) == 0 || args.at(0).text == " " {
			return c.split(line, receiver)
		}
	case "get":
		if first.form == list {
			return c.index(line, receiver, args.at(0), false)
		}
	}
	c.request(line, name, args)
	return value{}
}

func isPathMethod(name string) bool {
	return name == "read_text" || name == "read_bytes" || name == "write_text" || name == "write_bytes"
}

func (c *code) split(line int, v value) value {
	return v.each(func(v value) value {
		if v.form != text || !c.spend(line, 32*min(len(v.text), maxName)) {
			return value{}
		}
		return value{form: list, items: splitWords(v)}
	})
}

func (c *code) environmentMethod(line int, environment value, name string, args value) value {
	switch name {
	case "get", "pop", "setdefault", "has", "hasOwnProperty", "__getitem__":
		return c.getenv(line, args)
	case "update", "set", "delete", "clear":
		return value{}
	case "copy":
		c.unknown(line, wholeEnvironment)
		return environment
	}
	c.unknown(line, wholeEnvironment)
	return value{}
}

func (c *code) getenv(line int, args value) value {
	v := c.variable(line, args.at(0, "key"))
	if len(args.items) > 1 {
		return orDefault(v, args.at(1, "default"))
	}
	return v
}

// invoke follows CALLEE(ARGS).
func (c *code) invoke(line int, callee, args value) value {
	if slices.ContainsFunc(args.items, c.isEnvironment) {
		c.unknown(line, wholeEnvironment)
	}
	callee = callee.first()
	if callee.form == function {
		c.passed(callee.text, args)
		return c.results[callee.text]
	}
	if callee.form != symbol {
		return value{}
	}
	call := c.javaScriptCall
	if c.python {
		call = c.pythonCall
	}
	v, known := call(line, callee.text, args)
	if known {
		return v
	}
	c.serviceCall(line, callee.text, args)
	c.request(line, callee.text[strings.LastIndexByte(callee.text, '.')+1:], args)
	if len(callee.text) >= maxSymbol {
		return value{}
	}
	return symbolOf(callee.text + "()")
}

func (c *code) joined(line int, parts []value, join func(a, b string) string) value {
	if len(parts) == 0 {
		return textOf(".")
	}
	v := parts[0]
	for _, part := range parts[1:] {
		v = c.combine(line, v, part, join)
	}
	return v
}

func accessOf(mode value) string {
	if mode = mode.first(); mode.form == text && strings.ContainsAny(mode.text[:min(len(mode.text), 3)], "wax+") {
		return kinds.Write
	}
	return kinds.Read
}

// start follows a command that is a list of words or, for a shell, one string.
func (c *code) start(line int, what value, inShell bool) {
	for _, option := range what.options() {
		switch {
		case option.form == list && len(option.items) > 0 && !inShell:
			c.run(command{line: line, words: option.items})
		case option.form == list && len(option.items) > 0:
			c.code(span{line: line}, Shell, option.items[0])
		case option.form == list, option.form == text && option.text == "":
		case inShell:
			c.code(span{line: line}, Shell, option)
		default:
			c.run(command{line: line, words: splitWords(option)})
		}
	}
}

// withArguments returns the command of a program and a list of its arguments.
func withArguments(program, args value) value {
	args = args.first()
	// Of several programs, it is not known which has which arguments.
	if program.form == choice || args.form != list || len(args.items) > 0 && args.items[0].key != "" {
		args.items = nil
	}
	return value{form: list, items: append([]value{program}, args.items...)}
}
