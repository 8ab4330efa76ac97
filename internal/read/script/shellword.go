package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// words returns the values of a command's words, with arrays spread.
func (s *shell) words(all []*syntax.Word) []value {
	values := make([]value, 0, len(all))
	for _, word := range all {
		v := s.word(word)
		if v.form == list && s.spend(lineOf(word), valueBytes*len(v.items)) {
			values = append(values, v.items...)
		} else {
			values = append(values, v)
		}
	}
	return values
}

func (s *shell) word(word *syntax.Word) value {
	if word == nil {
		return textOf("")
	}
	return s.parts(word.Parts, anyCharacter)
}

// What a backslash escapes without quotes, and inside double ones.
const (
	anyCharacter = "*"
	inQuotes     = "\"\\$`"
)

func (s *shell) parts(parts []syntax.WordPart, escaped string) value {
	if len(parts) == 1 {
		return s.part(parts[0], escaped)
	}
	v, join := textOf(""), concat
	for _, part := range parts {
		next := s.part(part, escaped)
		// In "$DIR/${NAME:-unknown}" the default is seldom the file that is meant.
		if next.form == choice && slices.ContainsFunc(next.items, value{}.same) && strings.Contains(v.first().text, "/") && !v.isURL() {
			next = value{}
		}
		v, join = s.combine(lineOf(part), v, next, join), extend
	}
	return v
}

func (s *shell) part(part syntax.WordPart, escaped string) value {
	if !s.enter(lineOf(part)) {
		return value{}
	}
	defer s.leave()
	switch n := part.(type) {
	case *syntax.Lit:
		return textOf(withoutBackslashes(n.Value, escaped))
	case *syntax.SglQuoted:
		return textOf(n.Value)
	case *syntax.DblQuoted:
		return s.parts(n.Parts, inQuotes)
	case *syntax.ParamExp:
		return s.parameter(n)
	case *syntax.CmdSubst:
		return s.output(n.Stmts)
	case *syntax.ProcSubst:
		s.subshell(n.Stmts)
	case *syntax.ArithmExp:
		if n.X != nil {
			s.walk(n.X)
		}
	}
	return value{}
}

func withoutBackslashes(s, escaped string) string {
	if escaped == "" || !strings.Contains(s, `\`) {
		return s
	}
	var out strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && (escaped == anyCharacter || strings.IndexByte(escaped, s[i+1]) >= 0) {
			i++
		}
		out.WriteByte(s[i])
	}
	return out.String()
}

func (s *shell) parameter(n *syntax.ParamExp) value {
	if n.Param == nil {
		return value{}
	}
	name := n.Param.Value
	v := s.lookup(name, lineOf(n))
	switch {
	case n.Excl && n.Index == nil:
		s.unknown(lineOf(n), "a computed variable name")
		return value{}
	case n.Repl != nil:
		s.word(n.Repl.Orig)
		s.word(n.Repl.With)
		return value{}
	case n.Exp != nil:
		other := s.word(n.Exp.Word)
		switch n.Exp.Op {
		case syntax.DefaultUnset, syntax.DefaultUnsetOrNull:
			return orDefault(v, other)
		case syntax.AssignUnset, syntax.AssignUnsetOrNull:
			s.variables[name] = orDefault(v, other)
			return s.variables[name]
		case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
			return v
		case syntax.RemSmallSuffix:
			if other.text == "/*" {
				return parent(v)
			}
		}
		return value{}
	case n.Length, n.Slice != nil:
		return value{}
	}
	if index, ok := n.Index.(*syntax.Word); ok && v.form == list && index.Lit() != "@" {
		s.word(index)
		return value{}
	}
	return v
}

// orDefault returns v, or else a default. A folder that the host binds is always set.
func orDefault(v, other value) value {
	if v.form == text && isAnchored(v.text) || other.form == text && other.text == "" {
		return v
	}
	return either(other, v)
}

// lookup returns a variable's value, and notes a read of the environment.
func (s *shell) lookup(name string, line int) value {
	v, own := s.variables[name]
	folder := folderIn(name)
	switch {
	case folder != "" && (!own || s.prose):
		return textOf(folder)
	case own:
		return v
	case name == "0" || name == "BASH_SOURCE":
		return textOf(s.self)
	case name == "PWD":
		return s.workingDir()
	case isShellVariable(name), s.prose && (name == "ARGUMENTS" || name == "CLAUDE_SESSION_ID" || name != strings.ToUpper(name)):
		return value{}
	}
	// A function, a loop or a document may come to a line after a later one.
	early := !s.inFunction && !s.prose && name == strings.ToUpper(name) || s.assigning == name
	s.reads = append(s.reads, waitingRead{s.reader, name, line, early})
	if name == "PROJECT_DIR" {
		return textOf(ProjectDir)
	}
	return value{}
}

func (s *shell) workingDir() value {
	if s.dir == "" {
		return textOf(ProjectDir)
	}
	return textOf(s.dir)
}

// isShellVariable reports the variables that a shell sets by itself.
func isShellVariable(name string) bool {
	switch name {
	case "_", "PATH", "OLDPWD", "IFS", "RANDOM", "SRANDOM", "SECONDS", "EPOCHSECONDS", "EPOCHREALTIME", "LINENO", "REPLY", "OPTARG", "OPTIND",
		"PIPESTATUS", "FUNCNAME", "MAPFILE", "UID", "EUID", "GROUPS", "PPID", "HOSTNAME", "HOSTTYPE", "MACHTYPE", "OSTYPE", "SHLVL",
		"SHELLOPTS", "COLUMNS", "LINES", "PS1", "PS2", "PS4", "ZSH_VERSION", "BASH", "BASHPID":
		return true
	}
	return name == "" || !isNameByte(name[0]) || isDigit(name[0]) || strings.HasPrefix(name, "BASH_") || strings.HasPrefix(name, "COMP_")
}

// output follows a command substitution. It knows the value of those with which
// a script finds its own folder.
func (s *shell) output(all []*syntax.Stmt) value {
	dir, before := s.dir, len(s.commands)
	defer func() { s.dir = dir }()
	s.statements(all)
	if len(all) == 0 {
		return value{}
	}
	last := all[len(all)-1].Cmd
	if both, ok := last.(*syntax.BinaryCmd); ok && both.Op == syntax.AndStmt {
		last = both.Y.Cmd
	}
	call, ok := last.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return value{}
	}
	name := call.Args[0].Lit()
	if name == "pwd" {
		return s.workingDir()
	}
	if len(s.commands) == before || !isOneOf(name, "dirname realpath readlink") {
		return value{}
	}
	words := s.commands[len(s.commands)-1].words
	if name == "dirname" {
		return parent(words[len(words)-1])
	}
	return words[len(words)-1]
}
