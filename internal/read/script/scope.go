package script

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
