package shelltext

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (r *reader) readCall(call *syntax.CallExpr) {
	args, mayBeFunction := unwrap(call.Args)
	name := ""
	if len(args) > 0 {
		name, _ = fixed(args[0])
	}
	if len(args) == 0 || mayBeFunction && r.functions[name] || r.readBuiltin(call, name, args[1:], mayBeFunction) {
		for _, assign := range call.Assigns {
			r.readAssignment(assign)
		}
		return
	}
	r.readProgram(call, args)
}

// unwrap leaves out the builtins that only start the command after them.
func unwrap(args []*syntax.Word) (rest []*syntax.Word, mayBeFunction bool) {
	if len(args) < 2 {
		return args, true
	}
	first, _ := fixed(args[0])
	second, _ := fixed(args[1])
	if first == "command" && !strings.HasPrefix(second, "-") || first == "exec" && !strings.HasPrefix(second, "-") && builtins[second] == nil {
		return args[1:], false
	}
	return args, true
}

var (
	withoutQuotes = strings.NewReplacer(`\`, "", `'`, "", `"`, "")
	// The parser knows these only where they come first, and unquoted.
	declarations = []string{"declare", "typeset", "local", "export", "readonly", "let"}
)

// readProgram lists a command that only a rule can allow.
func (r *reader) readProgram(call *syntax.CallExpr, args []*syntax.Word) {
	var known []string
	for _, word := range args {
		// A rule is never matched against a continued line.
		if !isKnown(word) || strings.Contains(r.source(word), "\\\n") {
			break
		}
		known = append(known, r.source(word))
	}
	if len(known) == 0 {
		r.refuse(args[0], "the shell works out which program this is; write the program's name or path itself")
		return
	}
	command := Command{Source: r.source(call), Open: len(known) < len(args)}
	name := withoutQuotes.Replace(known[0])
	switch {
	case command.Open && slices.Contains([]string{"eval", "trap", "builtin"}, name):
		r.refuse(call, name+" runs text that the shell works out; write the commands themselves")
	case builtins[name] != nil || slices.Contains(declarations, name):
		// A rule such as "test *" or "export *" is not meant to allow every program.
		r.refuse(call, "in this form, "+name+" may run other commands; write it plainly, with its usual options")
	}

	var assigns []string
	var steering *syntax.Assign
	literal := true
	for _, assign := range call.Assigns {
		assigns = append(assigns, r.source(assign))
		r.note(assign.Name.Value, kindOf(assign.Value)) // a function of the program's name would see it
		literal = literal && !assign.Append && (assign.Value == nil || isKnown(assign.Value))
		if assign.Index != nil || assign.Array != nil {
			r.refuse(assign, "an array cannot be set for one command")
		} else if steers(assign.Name.Value, assign.Value) {
			steering = assign
		}
	}
	if steering == nil {
		command.Spellings = append(command.Spellings, strings.Join(known, " "))
	} else if !literal {
		r.refuse(steering, steersReason)
	}
	if len(assigns) > 0 && literal {
		command.Spellings = append(command.Spellings, strings.Join(append(assigns, known...), " "))
	}
	cut := slices.IndexFunc(known, hasStarOrBreak)
	if cut > 0 && steering == nil {
		command.Nameable = strings.Join(known[:cut], " ")
	} else if cut > 0 {
		command.Nameable = strings.Join(append(assigns, known[:cut]...), " ")
	}
	r.commands = append(r.commands, command)
}

func hasStarOrBreak(word string) bool {
	quoted := strings.ContainsAny(word[:1], `'"`) && strings.Count(word, word[:1]) == 2 && strings.HasSuffix(word, word[:1])
	return strings.ContainsAny(word, "\n\t") || !quoted && strings.Contains(word, "*")
}
