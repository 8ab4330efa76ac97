package shelltext

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/skillhold/skillhold/internal/base/lazy"
)

// valueKind is how much is known of a value. Of two, the greater is the less safe in arithmetic.
type valueKind uint8

const (
	unassigned valueKind = iota
	number
	computed // the shell works it out, and it may well be a number
	words    // literal, and no number
)

// variable is all that the text does to one name, in any order.
type variable struct {
	kind  valueKind
	array bool
}

func (r *reader) variable(name string) *variable {
	if r.variables[name] == nil {
		r.variables[name] = new(variable)
	}
	return r.variables[name]
}

const steersReason = "that variable changes what the shell or a program goes on to run; leave it as it is"

var (
	// steering matches the variables that decide which file a name is, that hold code,
	// or that bash fills or evaluates by itself. Each program has more of its own.
	steering = lazy.Regexp(`^(?:PATH|ENV|BASH\w*|LD_\w*|PS[0-4]|PROMPT_COMMAND|SHELL|SHELLOPTS|POSIXLY_CORRECT|EXECIGNORE|GCONV_PATH|LOCPATH|TEXTDOMAIN\w*` +
		`|S?RANDOM|SECONDS|LINENO|HISTCMD|OPTIND|OPTARG|MAILCHECK|REPLY|PWD|OLDPWD|DIRSTACK|FUNCNAME|FUNCNEST|PIPESTATUS|GROUPS|MAPFILE|SKILLHOLD_\w*` +
		`|GIT_(?:CONFIG|SSH|EXEC|EXTERNAL|PROXY|TEMPLATE)\w*|\w*(?:PAGER|EDITOR|ASKPASS)|VISUAL|BROWSER|NODE_OPTIONS|PERL5OPT|RUBYOPT)$`)
	// In some locales a quote or a backslash can be half of a character.
	locale     = lazy.Regexp(`^(?:LANG|LC_ALL|LC_CTYPE)$`)
	safeLocale = matcher(`C|POSIX|\w+\.(?i:utf-?8)`)
	isNoPager  = matcher(`|cat|true`)
)

// steers reports whether setting a variable could make a granted command run another.
func steers(name string, value *syntax.Word) bool {
	if locale().MatchString(name) {
		return value == nil || !safeLocale(value)
	}
	if strings.HasSuffix(name, "PAGER") || strings.HasSuffix(name, "EDITOR") {
		return value == nil || !isNoPager(value)
	}
	return steering().MatchString(name)
}

func (r *reader) assign(node syntax.Node, name string, kind valueKind) *variable {
	if !syntax.ValidName(name) {
		r.refuse(node, "it is no variable's name")
	} else if steers(name, nil) {
		r.refuse(node, steersReason)
	}
	return r.note(name, kind)
}

func (r *reader) note(name string, kind valueKind) *variable {
	v := r.variable(name)
	v.kind = max(v.kind, kind)
	return v
}

func (r *reader) assignWord(name *syntax.Word, kind valueKind) *variable {
	value, _ := fixed(name)
	return r.assign(name, value, kind)
}

func (r *reader) readAssignment(assign *syntax.Assign) {
	name := assign.Name.Value
	if !syntax.ValidName(name) {
		r.refuse(assign, "it is no variable's name")
	} else if steers(name, assign.Value) || assign.Append && steers(name, nil) {
		r.refuse(assign, steersReason)
	}
	v := r.note(name, kindOf(assign.Value))
	v.array = v.array || assign.Index != nil || assign.Array != nil
	r.readArithmetic(assign.Index)
	if assign.Array != nil {
		for _, element := range assign.Array.Elems {
			r.note(name, kindOf(element.Value))
		}
	}
}

func (r *reader) readLoopVariable(loop *syntax.WordIter) {
	kind := number
	if !loop.InPos.IsValid() {
		kind = computed
	}
	for _, item := range loop.Items {
		if !sequence().MatchString(item.Lit()) {
			kind = max(kind, kindOf(item))
		}
	}
	r.assign(loop.Name, loop.Name.Value, kind)
}

var isDeclarationFlag = matcher(`-[argxp]+`)

func (r *reader) readDeclaration(declaration *syntax.DeclClause) {
	array := false
	for _, assign := range declaration.Args {
		switch {
		case declaration.Variant.Value == "nameref", assign.Name == nil && !isDeclarationFlag(assign.Value):
			r.refuse(declaration, "bash may evaluate the values that it sets; use plain NAME=VALUE")
			return
		case assign.Name == nil:
			flags, _ := fixed(assign.Value)
			array = array || strings.Contains(flags, "a")
			continue
		}
		r.readAssignment(assign)
		v := r.variable(assign.Name.Value)
		v.array = v.array || array
		// Given to an array, a value such as "($(...))" is read as shell text again.
		r.later = append(r.later, func() {
			if assign.Index != nil || v.array && assign.Value != nil {
				r.refuse(declaration, "bash may evaluate a value that is declared for an array; write NAME=(...)")
			}
		})
	}
}

var (
	integer  = lazy.Regexp(`^[-+]?[0-9]\w*(#\w*)?$`)
	sequence = lazy.Regexp(`^\{-?[0-9]+\.\.-?[0-9]+(\.\.-?[0-9]+)?\}$`)
	digits   = lazy.Regexp(`^-?[0-9]*$`)
)

func kindOf(word *syntax.Word) valueKind {
	if word == nil || isNumber(word.Parts) {
		return number
	}
	value, ok := fixed(word)
	switch {
	case !ok:
		return computed
	case digits().MatchString(value):
		return number
	}
	return words
}

// isNumber reports whether an expansion can only give a number.
func isNumber(parts []syntax.WordPart) bool {
	if len(parts) != 1 {
		return false
	}
	switch part := parts[0].(type) {
	case *syntax.ArithmExp:
		return true
	case *syntax.DblQuoted:
		return isNumber(part.Parts)
	case *syntax.ParamExp:
		plain := part.Param != nil && part.Exp == nil && part.Repl == nil && !part.Excl
		return plain && (part.Length || slices.Contains([]string{"?", "#", "$", "!"}, part.Param.Value))
	}
	return false
}
