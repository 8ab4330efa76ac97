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

// scope is a function, a class or a block.
type scope struct {
	names    map[string]binding
	function string // the name of the function that it lies in
	kind     scopeKind
	opened   int
	indent   int
}

type scopeKind uint8

const (
	blockScope scopeKind = iota
	functionScope
	classScope
)

type binding struct {
	value
	at int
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

func (c *code) top() *scope { return &c.scopes[len(c.scopes)-1] }

func (c *code) push(kind scopeKind, function string, indent int) {
	if kind == blockScope {
		function = c.top().function
	}
	c.clock++
	c.scopes = append(c.scopes, scope{kind: kind, function: function, opened: c.clock, indent: indent})
}

func (c *code) pop() { c.scopes = c.scopes[:len(c.scopes)-1] }

func (c *code) lookup(name string) value {
	inFunction := false
	for i := len(c.scopes) - 1; i >= 0; i-- {
		s := &c.scopes[i]
		if b, ok := s.names[name]; ok && (i > 0 || !inFunction) && (s.kind != classScope || !inFunction) {
			return b.value
		}
		inFunction = inFunction || s.kind == functionScope && i > 0
	}
	if v, ok := c.globals[name]; ok {
		return v
	}
	return c.builtin(name)
}

// declare binds a new name in the scope at index i.
func (c *code) declare(i int, name string, v value) {
	s := &c.scopes[i]
	if s.names == nil {
		s.names = map[string]binding{}
	}
	v.key = ""
	c.clock++
	s.names[name] = binding{v, c.clock}
	if i == 0 {
		remember(c.globals, name, v)
	} else if s.kind == classScope {
		remember(c.attributes, name, v)
	}
}

// declareHere binds a name in the innermost scope.
func (c *code) declareHere(name string, v value) { c.declare(len(c.scopes)-1, name, v) }

// assign gives a name a value. In a block that may not run, the old one may stay.
func (c *code) assign(name string, v value) {
	i := len(c.scopes) - 1
	for ; i > 0; i-- {
		s := &c.scopes[i]
		if _, found := s.names[name]; found || s.kind == classScope || c.python && s.kind == functionScope {
			break
		}
	}
	if old, ok := c.scopes[i].names[name]; ok && old.at < c.top().opened {
		v = either(old.value, v)
	}
	c.declare(i, name, v)
}

func remember[K comparable](all map[K]value, key K, v value) {
	v.key = ""
	if old, ok := all[key]; ok {
		v = either(old, v)
	}
	all[key] = v
}

// parameters binds a function's parameters to their defaults, and to what the
// file passes for them. Another file may pass anything.
func (c *code) parameters(function string, all tokens) {
	for position := 0; len(all) > 0; position++ {
		parameter := all.cut(",")
		target := parameter.cut("=")
		for target.is("*") || target.is("**") || target.is("...") || target.after().peek().kind == nameToken {
			target = target.after()
		}
		name := target.peek().text
		if position == 0 && c.python && (name == "self" || name == "cls") {
			position--
			continue
		}
		v := either(c.arguments[argumentKey{function, "", position}], c.arguments[argumentKey{function, name, 0}])
		if len(parameter) > 0 {
			line := int(parameter.peek().line)
			byDefault := c.sequence(parameter)
			c.noteAddress(line, name, byDefault)
			v = either(byDefault, v)
		}
		c.bindPattern(target, either(v, value{}), c.declareHere)
	}
}

// passed notes the arguments of a call of one of the file's own functions.
func (c *code) passed(function string, args value) {
	for position, arg := range args.items[:min(len(args.items), maxOptions)] {
		if arg.key != "" {
			position = 0
		}
		if known := arg.first().form; c.muted && (known == text || known == list) {
			remember(c.arguments, argumentKey{function, arg.key, position}, arg)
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
