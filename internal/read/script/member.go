package script

import (
	"strconv"
)

// element returns any one item of v.
func element(v value) value {
	return v.each(func(v value) value {
		if v.form != list || len(v.items) == 0 || v.items[0].key != "" {
			return value{}
		}
		result := v.items[0]
		for _, item := range v.items[1:min(len(v.items), maxOptions+1)] {
			result = either(result, item)
		}
		return result
	})
}

func (c *code) index(line int, v, index value, assigned bool) value {
	if c.isEnvironment(v) && !assigned {
		return c.variable(line, index)
	}
	position, err := strconv.Atoi(index.text)
	return v.each(func(v value) value {
		switch {
		case index.form == text && v.form == symbol && !c.python:
			return c.attribute(line, v, index.text, assigned)
		case v.form != list:
		case index.form == text:
			found, _ := v.field(index.text)
			return found
		case err == nil && index.form == number && position < len(v.items):
			return v.items[position]
		}
		return value{}
	})
}

const maxSymbol = 200

func (c *code) attribute(line int, v value, name string, assigned bool) value {
	if !c.python && c.isEnvironment(v) {
		if assigned {
			return value{}
		}
		return c.variable(line, textOf(name))
	}
	return v.each(func(v value) value {
		switch {
		case v.form == function || v.form == symbol && isSelf(v.text):
			return c.attributes[name]
		case v.form == symbol && len(v.text)+len(name) < maxSymbol:
			return c.builtin(v.text + "." + name)
		case v.form == list:
			found, _ := v.field(name)
			return found
		case v.form == text && name == "parent":
			return parent(v)
		case v.form == text && name == "parents":
			return value{form: list, items: []value{parent(v), parent(parent(v)), parent(parent(parent(v)))}}
		case v.form == text && isOneOf(name, "href pathname"):
			return v
		}
		return value{}
	})
}

// bindPattern binds the names in a target such as x, [a, b] or {a, b: c}.
func (c *code) bindPattern(target tokens, v value, bind func(string, value)) {
	first, inside := target.next()
	if first.kind == nameToken {
		bind(first.text, v)
		return
	}
	for position := 0; len(inside) > 0; position++ {
		item := inside.cut(",")
		name := item.cut("=")
		var part value
		switch {
		case name.take("...") || name.take("*"):
		case first.text == "{":
			part = c.attribute(int(name.peek().line), v, name.peek().text, false)
			if name.after().is(":") || name.after().is("as") {
				name = name.after().after()
			}
		default:
			part = c.index(int(first.line), v, value{form: number, text: strconv.Itoa(position)}, false)
		}
		if len(item) > 0 {
			part = orDefault(part, c.sequence(item))
		}
		c.bindPattern(name, part, bind)
	}
}
