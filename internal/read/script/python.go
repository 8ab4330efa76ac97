package script

import (
	"path"
	"strings"
)

func (c *code) pythonStatement(t *tokens) {
	first := t.peek()
	if first.kind == lineToken {
		c.indent(first)
		t.next()
		return
	}
	switch {
	case t.take("import"):
		c.pythonImport(t)
	case t.take("from"):
		c.pythonFrom(t)
	case t.take("def"):
		name, _ := t.next()
		t.take("[")
		_, parameters := t.next()
		if name.text == "__init__" {
			name.text = c.top().function
		} else {
			c.assign(name.text, value{form: function, text: name.text})
		}
		c.open(functionScope, name.text, name)
		c.parameters(name.text, parameters)
	case t.take("class"):
		name, _ := t.next()
		c.assign(name.text, value{form: function, text: name.text})
		c.open(classScope, name.text, name)
	case t.take("for"):
		c.loop(t, c.assign)
	case t.take("return"):
		c.returned(c.expression(t))
	case t.take("global"):
		for t.peek().kind == nameToken {
			name, _ := t.next()
			remember(c.globals, name.text, value{})
			t.take(",")
		}
	case t.is("if") || t.is("elif") || t.is("while") || t.is("with") || t.is("except") || t.is("else") || t.is("try") || t.is("finally"):
		t.next()
		c.open(blockScope, "", first)
	case t.is("async") || t.is("assert") || t.is("raise") || t.is("del") || t.is("lambda"):
		t.next()
	case c.assignment(t) || c.unpacking(t):
	default:
		v := c.expression(t)
		if t.take("as") {
			name, _ := t.next()
			c.assign(name.text, v)
		}
	}
}

// indent closes the scopes that a line is not inside.
func (c *code) indent(line token) {
	c.margin = len(line.text)
	for c.top().indent >= c.margin {
		c.pop()
	}
}

// open starts a scope that lasts until a line is indented no more than this one.
func (c *code) open(kind scopeKind, function string, at token) {
	switch {
	case kind == blockScope && c.top().indent == c.margin:
	case len(c.scopes) < maxDepth:
		c.push(kind, function, c.margin)
	default:
		c.unknown(int(at.line), "code that is nested too deeply")
	}
}

// targets takes names between commas, as one pattern.
func targets(t *tokens) tokens {
	const most = 16
	pattern := tokens{{kind: groupToken, text: "["}}
	for range most {
		if first := t.peek(); first.kind != groupToken && first.kind != nameToken || t.is("in") || first.size > most {
			break
		}
		pattern = append(pattern, (*t)[:1+t.peek().size]...)
		t.next()
		if !t.take(",") {
			if len(pattern) == 2+int(pattern[1].size) {
				return pattern[1:]
			}
			break
		}
		pattern = append(pattern, token{kind: operatorToken, text: ","})
	}
	pattern[0].size = int32(len(pattern) - 1)
	return pattern
}

// unpacking follows "a, b = VALUE", and reports whether t starts with that.
func (c *code) unpacking(t *tokens) bool {
	if !t.after().is(",") || !skipType(*t, "=").is("=") {
		return false
	}
	rest := *t
	pattern := targets(&rest)
	if !rest.take("=") {
		return false
	}
	*t = rest
	v := c.expression(t)
	if t.is(",") {
		v = value{form: list, items: []value{v}}
	}
	c.bindPattern(pattern, v, c.assign)
	return true
}

// loop follows "NAMES in VALUE".
func (c *code) loop(t *tokens, bind func(string, value)) {
	first := t.peek()
	pattern := targets(t)
	t.take("in")
	over := c.sum(t)
	if c.isEnvironment(over) {
		c.unknown(int(first.line), wholeEnvironment)
	}
	c.bindPattern(pattern, element(over), bind)
	c.open(blockScope, "", first)
}

// comprehension binds the names of "x for x in VALUE" before x is read, where
// VALUE is a name or a flat list. It returns what ends their scope.
func (c *code) comprehension(t tokens) (end func()) {
	scopes := len(c.scopes)
	end = func() { c.scopes = c.scopes[:scopes] }
	t.cut("for")
	if len(t) == 0 {
		return end
	}
	c.push(blockScope, "", c.margin)
	pattern := targets(&t)
	t.take("in")
	var over value
	// Anything more would be followed once for each level of brackets.
	if first, inside := t.next(); first.kind == nameToken && !t.is(".") && !t.is("(") {
		over = c.lookup(first.text)
	} else if first.kind == groupToken {
		over.form = list
		for _, item := range inside[:min(len(inside), 2*maxOptions+2)] {
			if item.kind == stringToken {
				over.items = append(over.items, textOf(item.text))
			} else if item.text != "," {
				over.items = append(over.items, value{})
			}
		}
	}
	c.bindPattern(pattern, element(over), c.declareHere)
	return end
}

func dottedName(t *tokens) string {
	var name strings.Builder
	for wantsName := true; t.is(".") || t.is("...") || wantsName && t.peek().kind == nameToken && !t.is("import"); {
		part, _ := t.next()
		name.WriteString(part.text)
		wantsName = part.kind != nameToken
	}
	return name.String()[:min(name.Len(), maxSymbol)]
}

func (c *code) pythonImport(t *tokens) {
	for more := true; more; more = t.take(",") {
		line := int(t.peek().line)
		module := dottedName(t)
		c.importedPython(line, module)
		name, _, _ := strings.Cut(module, ".")
		if t.take("as") {
			alias, _ := t.next()
			c.declareImport(alias.text, module)
		} else {
			c.declareImport(name, name)
		}
	}
}

func (c *code) pythonFrom(t *tokens) {
	line := int(t.peek().line)
	rest := *t
	module := dottedName(&rest)
	if !rest.take("import") {
		return // "raise X from Y"
	}
	*t = rest
	c.importedPython(line, module)
	names := t
	if t.is("(") {
		_, inside := t.next()
		names = &inside
	}
	if names.take("*") {
		c.importAll(module)
	}
	for names.peek().kind == nameToken {
		name, _ := names.next()
		full := strings.TrimSuffix(module, ".") + "." + name.text
		c.importedPython(line, full)
		if names.take("as") {
			name, _ = names.next()
		}
		c.declareImport(name.text, full)
		names.take(",")
	}
}

// importAll binds what matters of "from MODULE import *".
func (c *code) importAll(module string) {
	names := map[string]string{
		"os":         "environ getenv system popen makedirs mkdir remove listdir path",
		"subprocess": "run call check_call check_output Popen getoutput getstatusoutput",
		"pathlib":    "Path",
		"requests":   "get post put patch delete head request Session",
	}
	for name := range strings.FieldsSeq(names[module]) {
		c.declareImport(name, module+"."+name)
	}
}

func (c *code) declareImport(name, full string) { c.assign(name, c.builtin(full)) }

// importedPython notes the file that a module would be, beside this one.
func (c *code) importedPython(line int, module string) {
	c.imported(line, module)
	name := strings.TrimLeft(module, ".")
	if name == "" || !strings.HasPrefix(c.self, PluginRoot) {
		return // all of a skill's own files are read anyway
	}
	up := strings.Repeat("../", max(len(module)-len(name)-1, 0))
	c.call(Call{Path: c.folder() + "/" + path.Join(up, strings.ReplaceAll(name, ".", "/")), Line: line, Language: Python, Guess: true})
}
