package script

import "strings"

func (c *code) javaScriptStatement(t *tokens) {
	first := t.peek()
	if first.kind == groupToken && first.text == "{" {
		_, inside := t.next()
		c.within(blockScope, "", inside)
		return
	}
	if first.kind != nameToken {
		c.expression(t)
		return
	}
	switch first.text {
	case "import":
		c.javaScriptImport(t)
	case "from":
		t.next()
		if t.peek().kind == stringToken {
			c.require(int(first.line), textOf(t.peek().text))
		}
	case "const", "let", "var":
		t.next()
		c.declaration(t)
	case "class":
		t.next()
		name := t.peek().text
		c.declareHere(name, value{form: function, text: name})
		*t = skipType(*t, "{")
		if t.is("{") {
			_, inside := t.next()
			c.within(classScope, name, inside)
		}
	case "interface":
		if body := skipType(*t, "{"); body.is("{") && t.after().peek().kind == nameToken {
			*t = body
		}
		t.next()
	case "if", "for", "while", "switch", "catch":
		t.next()
		t.take("await")
		if t.is("(") {
			_, inside := t.next()
			c.statements(inside)
		}
	case "return":
		t.next()
		c.returned(c.expression(t))
	case "export", "default", "else", "try", "finally", "do", "throw", "case", "delete", "static", "public", "private", "protected", "readonly":
		t.next()
	default:
		if !c.methodDefinition(t) && !c.assignment(t) {
			c.expression(t)
		}
	}
}

func (c *code) within(kind scopeKind, name string, body tokens) {
	c.push(kind, name, 0)
	c.statements(body)
	c.pop()
}

func (c *code) declaration(t *tokens) {
	for more := true; more && len(*t) > 0; more = t.take(",") {
		target := *t
		first, _ := t.next()
		if t.is(":") {
			*t = skipType(*t, "=")
		}
		switch {
		case t.take("="):
			c.naming = first.text
			v := c.expression(t)
			c.noteAddress(int(first.line), first.text, v)
			c.bindPattern(target, v, c.declareHere)
		case t.take("of"):
			c.bindPattern(target, element(c.expression(t)), c.declareHere)
		case t.take("in") && c.isEnvironment(c.expression(t)):
			c.unknown(int(first.line), wholeEnvironment)
			fallthrough
		default:
			c.bindPattern(target, value{}, c.declareHere)
		}
	}
}

// afterParameters returns what follows a list of parameters and its result's type.
func afterParameters(t tokens, end string) tokens {
	if t = t.after(); t.is(":") {
		return skipType(t, end)
	}
	return t
}

// methodDefinition follows "NAME(PARAMETERS) {BODY}", and reports whether t starts with that.
func (c *code) methodDefinition(t *tokens) bool {
	rest := *t
	if isOneOf(rest.peek().text, "async get set") && rest.after().peek().kind == nameToken {
		rest.next()
	}
	name, _ := rest.next()
	if name.text == "function" || !rest.is("(") || !afterParameters(rest, "{").is("{") {
		return false
	}
	if name.text == "constructor" {
		name.text = c.top().function
	} else {
		remember(c.attributes, name.text, value{form: function, text: name.text})
	}
	*t = afterParameters(rest, "{")
	_, parameters := rest.next()
	c.body(name.text, parameters, t)
	return true
}

// javaScriptFunction follows a function, if t starts with one.
func (c *code) javaScriptFunction(t *tokens) (value, bool) {
	rest, name := *t, c.naming
	rest.take("async")
	var parameters tokens
	switch {
	case rest.take("function"):
		rest.take("*")
		if rest.peek().kind == nameToken {
			name = rest.peek().text
			c.declareHere(name, value{form: function, text: name})
		}
		rest = skipType(rest, "(")
		*t = afterParameters(rest, "{")
		_, parameters = rest.next()
	case rest.is("(") && afterParameters(rest, "=>").is("=>"):
		*t = afterParameters(rest, "=>").after()
		_, parameters = rest.next()
	case rest.peek().kind == nameToken && rest.after().is("=>"):
		parameters, *t = rest[:1], rest[2:]
	default:
		return value{}, false
	}
	c.naming = ""
	c.body(name, parameters, t)
	return value{form: function, text: name}, true
}

func (c *code) body(name string, parameters tokens, t *tokens) {
	c.push(functionScope, name, 0)
	defer c.pop()
	c.parameters(name, parameters)
	if t.is("{") {
		_, inside := t.next()
		c.statements(inside)
	} else {
		c.returned(c.expression(t))
	}
}

func (c *code) javaScriptImport(t *tokens) {
	if t.after().is("(") || t.after().is(".") {
		c.expression(t)
		return
	}
	first, _ := t.next()
	var names []tokens
	onlyTypes := t.is("type")
	for range 8 {
		if t.peek().kind == stringToken || t.is("=") {
			break
		}
		if !t.is("from") && !t.is("as") {
			names = append(names, *t)
		}
		t.next()
	}
	var module value
	switch {
	case t.take("="):
		module = c.expression(t)
	case t.peek().kind == stringToken && !onlyTypes:
		module = c.require(int(first.line), textOf(t.peek().text))
	}
	for _, target := range names {
		c.bindPattern(target, module, c.declareHere)
	}
}

// require returns the module that a name stands for.
func (c *code) require(line int, name value) value {
	module, ok := name.first().literal()
	switch {
	case !ok || len(module) > maxSymbol:
		c.unknown(line, "a computed import")
		return value{}
	case strings.HasPrefix(module, "."):
		c.call(Call{Path: c.folder() + "/" + module, Line: line, Language: JavaScript, Guess: true})
	case isAnchored(module):
		c.call(Call{Path: module, Line: line, Language: JavaScript, Guess: true})
	case name.isURL():
		c.url(line, name)
	}
	module = strings.TrimPrefix(strings.TrimPrefix(module, "node:"), "npm:")
	c.imported(line, module)
	return c.builtin(module)
}
