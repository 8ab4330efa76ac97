package script

import (
	"slices"
	"strings"
)

// expression follows one expression, and leaves t at the first token after it.
func (c *code) expression(t *tokens) value {
	if c.depth == 2*maxDepth {
		c.unknown(int(t.peek().line), "code that is nested too deeply")
		t.next()
		return value{}
	}
	c.depth++
	defer func() { c.depth-- }()

	v := c.sum(t)
	for {
		switch {
		case t.take("or") || t.take("||") || t.take("??"):
			v = orDefault(v, c.sum(t))
		case t.take("and") || t.take("&&"):
			v = c.sum(t)
		case c.python && t.take("if"):
			c.expression(t)
			if t.take("else") {
				v = either(v, c.expression(t))
			}
		case !c.python && t.is("?") && !t.after().is(":") && t.take("?"):
			v = c.expression(t)
			if t.take(":") {
				v = either(v, c.expression(t))
			}
		case t.is("in") || t.is("not") && t.after().is("in"):
			t.take("not")
			operator, _ := t.next()
			if c.isEnvironment(c.sum(t)) {
				c.variable(int(operator.line), v)
			}
			v = value{}
		case t.is("is") || t.is("instanceof") || t.peek().kind == operatorToken && isComparison(t.peek().text):
			t.next()
			c.sum(t)
			v = value{}
		default:
			return v
		}
	}
}

func isComparison(operator string) bool {
	switch operator {
	case "==", "===", "!=", "!==", "<", ">", "<=", ">=", "-", "*", "**", "|", "&", "^":
		return true
	}
	return false
}

// sequence follows all of t, and returns the value of the expression that it starts with.
func (c *code) sequence(t tokens) value {
	v := c.expression(&t)
	if len(t) > 0 && !t.is("as") && !t.is("satisfies") {
		v = value{}
	}
	c.statements(t)
	return v
}

func (c *code) sum(t *tokens) value {
	v := c.operand(t)
	for t.peek().kind == operatorToken {
		line := int(t.peek().line)
		switch {
		case t.take("+"):
			v = c.plus(line, v, c.operand(t))
		case t.take("/"):
			v = c.combine(line, v, c.operand(t), joinPath)
		case t.take("%"):
			c.operand(t)
			v = c.formatted(line, v, "%")
		default:
			return v
		}
	}
	return v
}

func (c *code) plus(line int, a, b value) value {
	if a.first().form != list {
		return c.combine(line, a, b, extend)
	}
	more := []value{{}}
	if b.form == list {
		more = b.items
	}
	return a.each(func(a value) value {
		if a.form != list || len(a.items)+len(more) > maxFields || !c.spend(line, valueBytes*(len(a.items)+len(more))) {
			return a
		}
		return value{form: list, items: slices.Concat(a.items, more)}
	})
}

// formatted cuts a format at its first field.
func (c *code) formatted(line int, format value, opener string) value {
	return format.each(func(v value) value {
		if v.form != text || !c.spend(line, len(v.text)) {
			return value{}
		}
		before, _, _ := strings.Cut(v.text, opener)
		return textOf(before + hole)
	})
}

// operand follows a value with all its attributes, indexes and calls.
func (c *code) operand(t *tokens) value {
	for t.is("await") || !c.python && t.is("new") || t.is("not") || t.is("!") || t.is("typeof") || t.is("yield") {
		t.next()
	}
	line := int(t.peek().line)
	v := c.atom(t)
	for len(*t) > 0 {
		optional := t.take("?.")
		switch {
		case t.is("("):
			_, inside := t.next()
			v = c.invoke(line, v, c.items(inside, "="))
		case t.is("[") && (c.python || int(t.peek().line) == line):
			_, inside := t.next()
			v = c.index(line, v, c.sequence(inside), t.is("="))
		case (optional || t.take(".")) && t.peek().kind == nameToken:
			name, _ := t.next()
			if !t.is("(") {
				v = c.attribute(int(name.line), v, name.text, t.is("="))
				continue
			}
			_, inside := t.next()
			v = c.method(int(name.line), v, name.text, c.items(inside, "="))
		case !c.python && t.is("!") && int(t.peek().line) == line:
			t.next()
		case !c.python && t.peek().kind == templateToken && v.form == symbol:
			v = c.invoke(line, v, value{form: list, items: []value{c.atom(t)}})
		case !c.python && t.is("<") && v.form == symbol && skipType(*t, ">").is(">") && skipType(*t, ">").after().is("("):
			*t = skipType(*t, ">").after()
		default:
			return v
		}
	}
	return v
}

func (c *code) atom(t *tokens) value {
	if !c.python {
		if v, ok := c.javaScriptFunction(t); ok {
			return v
		}
	}
	c.naming = ""
	switch first := t.peek(); first.kind {
	case nameToken:
		if c.python && isOneOf(first.text, "if else for in as") {
			return value{}
		}
		t.next()
		return c.lookup(first.text)
	case numberToken:
		t.next()
		return value{form: number, text: first.text}
	case stringToken, templateToken:
		v := c.text(t.next())
		for c.python && (t.peek().kind == stringToken || t.peek().kind == templateToken) {
			v = c.combine(int(first.line), v, c.text(t.next()), concat)
		}
		return v
	case groupToken:
		return c.group(t.next())
	}
	return value{}
}

func (c *code) text(first token, inside tokens) value {
	v, join := textOf(first.text), concat
	for len(inside) > 0 {
		part, expression := inside.next()
		next := textOf(part.text)
		if part.kind == groupToken {
			next = c.sequence(expression)
		} else if part.text == "" {
			continue
		}
		v, join = c.combine(int(part.line), v, next, join), extend
	}
	return v
}

func (c *code) group(first token, inside tokens) value {
	if first.text == "{" {
		return c.items(inside, ":")
	}
	v := c.items(inside, "")
	if first.text == "(" && len(v.items) == 1 && !inside[len(inside)-1:].is(",") {
		return v.items[0]
	}
	return v
}

// items follows what stands between commas. An item may have a key before a separator.
func (c *code) items(t tokens, separator string) value {
	if c.python {
		defer c.comprehension(t)()
	}
	all := value{form: list}
	for len(t) > 0 {
		item := t.cut(",")
		first, key := item.peek(), ""
		switch {
		case first.kind != nameToken && first.kind != stringToken:
		case separator != "" && item.after().is(separator):
			key, item = first.text, item.after().after()
		case separator == ":" && len(item) == 1 && !c.python:
			key = first.text
		case separator == ":" && !c.python:
			c.statements(item) // a method
			continue
		}
		spread := item.take("...") || item.take("*") || item.take("**")
		v := c.sequence(item)
		if spread && c.isEnvironment(v) {
			c.unknown(int(first.line), wholeEnvironment)
		}
		switch {
		case len(all.items) >= maxFields:
		case spread && v.form == list && c.spend(int(first.line), valueBytes*len(v.items)):
			all.items = append(all.items, v.items...)
		case spread:
			all.items = append(all.items, value{})
		default:
			c.noteAddress(int(first.line), key, v)
			v.key = key
			all.items = append(all.items, v)
		}
	}
	return all
}
