package shelltext

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/skillhold/skillhold/internal/base/lazy"
)

// A builtinReader reads a builtin's arguments, and reports whether they leave it harmless.
type builtinReader func(r *reader, call *syntax.CallExpr, args []*syntax.Word) bool

// builtins lists those that run nothing, with the right arguments. With others they
// are refused. A builtin that is not here needs a rule, as a program does.
var builtins map[string]builtinReader

func init() {
	builtins = map[string]builtinReader{
		"exec":    func(_ *reader, _ *syntax.CallExpr, args []*syntax.Word) bool { return len(args) == 0 },
		"command": startsWith(`-[vV]`),
		"jobs":    only(`-[lprs]+|%.*`),
		"set":     (*reader).readSet,
		"shopt":   only(`-[suq]|(null|dot|fail|nocase)glob|globstar|nocasematch|lastpipe|inherit_errexit`),
		"printf":  (*reader).readPrintf,
		"read":    (*reader).readRead,
		"mapfile": (*reader).readMapfile, "readarray": (*reader).readMapfile,
		"unset": (*reader).readUnset,
		"wait":  (*reader).readWait,
		"trap":  (*reader).readTrap,
		"test":  (*reader).readTest, "[": (*reader).readTest,
	}
	for name := range strings.FieldsSeq(": true false echo cd pwd pushd popd dirs exit return break continue shift type umask kill disown") {
		builtins[name] = func(*reader, *syntax.CallExpr, []*syntax.Word) bool { return true }
	}
}

func (r *reader) readBuiltin(call *syntax.CallExpr, name string, args []*syntax.Word, mayBeFunction bool) bool {
	// The guard on test is a function, which "command" would pass by.
	if !mayBeFunction && (name == "test" || name == "[") {
		return false
	}
	read := builtins[name]
	return read != nil && read(r, call, args)
}

func only(pattern string) builtinReader {
	matches := matcher(pattern)
	return func(_ *reader, _ *syntax.CallExpr, args []*syntax.Word) bool {
		return len(skip(args, matches)) == 0
	}
}

func startsWith(pattern string) builtinReader {
	matches := matcher(pattern)
	return func(_ *reader, _ *syntax.CallExpr, args []*syntax.Word) bool {
		return len(args) > 0 && matches(args[0])
	}
}

func skip(args []*syntax.Word, matches func(*syntax.Word) bool) []*syntax.Word {
	for len(args) > 0 && matches(args[0]) {
		args = args[1:]
	}
	return args
}

var (
	isSetOption    = matcher(`[-+][aeufvxCE]*o?|pipefail|errexit|nounset|xtrace|noglob|noclobber|errtrace|allexport|\+[Hm]|-m`)
	isEndOfOptions = matcher(`--`)
	isName         = matcher(`[A-Za-z_]\w*`)
	isReadFlag     = matcher(`-[rs]+`)
	isReadOption   = matcher(`-[rs]*[dnNptu]`)
	isReadArray    = matcher(`-[rs]*a`)
	isDashT        = matcher(`-t`)
	isDashV        = matcher(`-v`)
	isDashN        = matcher(`-n`)
	// A format's %n sets the variable that an argument names.
	setsVariable = lazy.Regexp(`%[^a-zA-Z%]*[hjlLtz]*n`)
)

func (*reader) readSet(_ *syntax.CallExpr, args []*syntax.Word) bool {
	args = skip(args, isSetOption)
	return len(args) == 0 || isEndOfOptions(args[0])
}

func (r *reader) readPrintf(call *syntax.CallExpr, args []*syntax.Word) bool {
	if len(args) > 1 && isDashV(args[0]) && isName(args[1]) {
		r.assignWord(args[1], computed)
		args = args[2:]
	}
	ended := len(args) > 0 && isEndOfOptions(args[0])
	if ended {
		args = args[1:]
	}
	if len(args) == 0 || len(args) == 1 && r.isOneArgument(args[0]) {
		return true
	}
	format, ok := fixed(args[0])
	if !ok || !ended && strings.HasPrefix(format, "-v") || setsVariable().MatchString(strings.ReplaceAll(format, "%%", "")) {
		r.refuse(call, `printf can set a variable whose name holds a command; give it a literal format, as in printf '%s\n' "$x"`)
	}
	return true
}

func (r *reader) readRead(call *syntax.CallExpr, args []*syntax.Word) bool {
	array := false
	for len(args) > 0 {
		switch {
		case isReadFlag(args[0]):
		case isReadArray(args[0]) && len(args) > 1 && isName(args[1]):
			array = true
		case isReadOption(args[0]) && len(args) > 1 && r.isOneValue(args[1]):
			args = args[1:]
		case isName(args[0]):
			v := r.assignWord(args[0], computed)
			v.array = v.array || array
		default:
			r.refuse(call, "a variable's name can hold a command; give read only plain names")
		}
		args = args[1:]
	}
	return true
}

func (r *reader) isOneValue(word *syntax.Word) bool {
	_, isFixed := fixed(word)
	_, isQuoted := word.Parts[0].(*syntax.SglQuoted)
	return isFixed || isQuoted && len(word.Parts) == 1 || r.isOneArgument(word)
}

func (r *reader) readMapfile(_ *syntax.CallExpr, args []*syntax.Word) bool {
	args = skip(args, isDashT)
	if len(args) != 1 || !isName(args[0]) {
		return false
	}
	r.assignWord(args[0], computed).array = true
	return true
}

func (r *reader) readUnset(call *syntax.CallExpr, args []*syntax.Word) bool {
	for _, word := range skip(args, isDashV) {
		name, _ := fixed(word)
		if !isName(word) {
			r.refuse(call, "a variable's name can hold a command; give unset only plain names")
			break
		}
		r.assign(word, name, number)
		r.later = append(r.later, func() {
			if r.functions[name] || name == "test" {
				r.refuse(call, "it may remove a function, whose name would then be a program's")
			}
		})
	}
	return true
}

// readWait keeps a computed argument from becoming -p, which sets a variable.
func (r *reader) readWait(call *syntax.CallExpr, args []*syntax.Word) bool {
	rest := skip(args, isDashN)
	if len(rest) > 0 && !isEndOfOptions(rest[0]) {
		end := &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: "--"}}}
		r.later = append(r.later, func() { call.Args = slices.Insert(call.Args, len(call.Args)-len(rest), end) })
		r.rewritten = true
	}
	return true
}

// readTrap reads the commands of a trap, which must be one piece in single quotes, or one word.
func (r *reader) readTrap(call *syntax.CallExpr, args []*syntax.Word) bool {
	r.traps = true
	if len(args) == 0 {
		return true
	}
	text, ok := fixed(args[0])
	if !ok || strings.Contains(text, `\`) || text != "-" && strings.HasPrefix(text, "-") {
		return false
	}
	if text == "-" {
		return true
	}
	text, file, err := reprint(text)
	if err != nil {
		return false
	}
	quoted, err := syntax.Quote(strings.TrimSuffix(text, "\n"), syntax.LangBash)
	if err != nil {
		return false
	}
	outer, checks := r.text, len(r.later)
	r.text = text
	for _, statement := range file.Stmts {
		r.walk(statement)
	}
	r.text = outer
	// This text runs as it is printed here, so nothing in it may need a change.
	if len(r.later) > checks {
		r.refuse(call, "the trap is too involved; put its commands in a function, and name that")
	}
	r.later = append(r.later, func() { r.rewrite(args[0], quoted) })
	return true
}

// testGuard stops "test -v NAME[...]", in which bash runs what the brackets hold.
// Any expansion can become that, and models quote too little for it to be told beforehand.
const testGuard = `test() { if [[ $* == *-v*\[* ]]; then echo "test: -v with brackets is denied" >&2; return 2; else builtin test "$@"; fi; }; ` +
	`[() { if [[ ${@: -1} == \] ]]; then test "${@:1:$#-1}"; else echo "[: missing ]" >&2; return 2; fi; }; `

func (r *reader) readTest(call *syntax.CallExpr, args []*syntax.Word) bool {
	asksForVariable := slices.ContainsFunc(args, isDashV)
	for _, word := range args {
		value, ok := fixed(word)
		if asksForVariable && strings.Contains(value, "[") {
			r.refuse(call, "a variable's name can hold a command; give -v a plain name")
			break
		}
		r.guardsTest = r.guardsTest || !ok
	}
	return true
}

func (r *reader) readUnaryTest(test *syntax.UnaryTest) {
	word, _ := test.X.(*syntax.Word)
	if (test.Op == syntax.TsVarSet || test.Op == syntax.TsRefVar) && (word == nil || !isName(word)) {
		r.refuse(test, "a variable's name can hold a command; give -v a plain name")
	}
}

func (r *reader) readBinaryTest(test *syntax.BinaryTest) {
	switch test.Op {
	case syntax.TsReMatch:
		r.readRegexp(test.Y)
	case syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr:
		for _, side := range []syntax.TestExpr{test.X, test.Y} {
			if word, ok := side.(*syntax.Word); ok {
				r.readArithmetic(word)
			} else {
				r.refuse(test, "it compares something that is no number")
			}
		}
	}
}

// readRegexp refuses a $'...' that could be shell syntax. In a group, within "$(...)", bash leaves its value unquoted.
func (r *reader) readRegexp(pattern syntax.TestExpr) {
	syntax.Walk(pattern, func(node syntax.Node) bool {
		if quoted, ok := node.(*syntax.SglQuoted); ok && couldBeSyntax(quoted) {
			r.refuse(quoted, "quotes do not always quote in a regular expression; move it to a variable of its own")
		}
		return true
	})
}
