package script

import "sync"

// code follows Python or JavaScript. It builds no tree: it visits every token
// once in each pass, and knows only what the tables of calls need.
//
// The first pass learns the file's constants and how its functions are called,
// since a function often stands above both. The second reports.
type code struct {
	reader
	python bool
	scopes []scope
	clock  int
	depth  int
	margin int // the indentation of the line of Python that is being read
	// naming is the name that is being assigned, which a function in its value takes.
	naming string

	// Each of these holds all that a name was ever given, anywhere in the file.
	globals    map[string]value
	attributes map[string]value // of self, this and the file's classes
	results    map[string]value
	arguments  map[argumentKey]value

	// addresses holds the URLs that were given a name such as base_url. They are
	// uses if some request's address cannot be followed.
	addresses       []placed
	computedRequest bool
	// services holds the line at which each SDK was imported, or 0 once it is used.
	services map[*service]int
}

type placed struct {
	value
	line int
}

// argumentKey names an argument of a function by its position or its keyword.
type argumentKey struct {
	function, keyword string
	position          int
}

// tokenBuffers saves growing a slice for each file.
var tokenBuffers = sync.Pool{New: func() any { return new([]token) }}

func readCode(r reader, language Language, source string) {
	buffer := tokenBuffers.Get().(*[]token)
	l := lexer{source: source, line: 1, python: language == Python, tokens: *buffer}
	defer func() {
		clear(l.tokens)
		*buffer = l.tokens[:0]
		tokenBuffers.Put(buffer)
	}()
	l.code()

	c := code{
		reader: r, python: l.python, globals: map[string]value{}, attributes: map[string]value{},
		results: map[string]value{}, arguments: map[argumentKey]value{}, services: map[*service]int{},
	}
	for _, c.muted = range []bool{true, false} {
		c.scopes = []scope{{kind: functionScope, indent: -1}}
		c.margin, c.addresses, c.computedRequest = 0, nil, false
		c.statements(l.tokens)
	}
	c.finish()
	if l.tooDeep > 0 {
		r.unknown(l.tooDeep, "code that is nested too deeply")
	}
}

func (c *code) finish() {
	for _, address := range c.addresses {
		if c.computedRequest {
			c.knownURLs(address.line, address.value)
		}
	}
	for i := range services {
		if line := c.services[&services[i]]; line > 0 {
			c.serve(line, &services[i], value{})
		}
	}
}

func (c *code) statements(t tokens) {
	for len(t) > 0 && !c.stopped {
		before := len(t)
		if c.python {
			c.pythonStatement(&t)
		} else {
			c.javaScriptStatement(&t)
		}
		if len(t) == before {
			t.next() // a token that starts nothing
		}
	}
}

// returned notes what the function that is being read gives.
func (c *code) returned(v value) {
	if name := c.top().function; name != "" {
		remember(c.results, name, v)
	}
}

// assignment follows NAME = VALUE or self.NAME = VALUE, and reports whether t starts with one.
func (c *code) assignment(t *tokens) bool {
	rest := *t
	target, _ := rest.next()
	isAttribute := isSelf(target.text) && rest.take(".")
	if isAttribute {
		target, _ = rest.next()
	}
	if target.kind != nameToken {
		return false
	}
	if rest.is(":") && (c.python || c.top().kind == classScope) {
		rest = skipType(rest, "=")
	}
	appends := rest.is("+=")
	if !rest.take("=") && !rest.take("+=") {
		return false
	}
	*t = rest
	c.naming = target.text
	v := c.expression(t)
	c.noteAddress(int(target.line), target.text, v)
	switch {
	case isAttribute && !appends:
		remember(c.attributes, target.text, v)
	case isAttribute:
	case appends:
		c.assign(target.text, c.plus(int(target.line), c.lookup(target.text), v))
	default:
		c.assign(target.text, v)
	}
	return true
}

func isSelf(name string) bool { return name == "self" || name == "this" || name == "cls" }

// skipType returns t from the token that ends a type, if that comes soon and on
// the same line. Otherwise it returns t.
func skipType(t tokens, end string) tokens {
	const longest = 24
	rest := t
	for range longest {
		first := rest.peek()
		if first.kind == endToken || first.kind == lineToken || first.line != t[0].line || rest.is(";") {
			break
		}
		if rest.is(end) {
			return rest
		}
		rest = rest.after()
	}
	return t
}
