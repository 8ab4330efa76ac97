package selector

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/read/dialect"
	"github.com/skillhold/skillhold/internal/read/shelltext"
)

const commandHint = "declare each command by itself, as literal words with at most a final \" *\""

func (r *Resolver) resolveCommand(text string) (Resolution, error) {
	variables := expansion{resolver: r}
	words, isPlain := plainWords(text)
	if !isPlain {
		var err error
		if words, err = variables.declaredWords(text); err != nil {
			return Resolution{}, err
		}
	}

	resource := exactly(Command, words)
	if prefix, ok := strings.CutSuffix(words, starWord); ok && strings.HasSuffix(prefix, string(wordEnd)) {
		resource = Resource{typ: Command, form: Prefix, key: key{name: prefix}, span: self | below}
	}
	if strings.Contains(resource.key.name, activeStar) {
		resolution, isListed, err := r.listScripts(resource, variables.used)
		if isListed {
			return resolution, err
		}
		return Resolution{}, unresolvable(
			"a star can only be a last word of its own: anywhere else it matches more than it seems to, as ls* matches lsof",
			"write \"COMMAND *\" for a command with any arguments, or \\* for a star that is meant literally")
	}
	if resource.form == Prefix && withoutAssignments(resource.key.name) == "" {
		return Resolution{}, unresolvable("assignments and a star stand for any command", "name the program before the star")
	}
	if slices.Contains(variables.used, dialect.SkillDir) {
		resource.route = r.respell(text, resource)
	}
	resolution := single(resource)
	resolution.Canonical = resolution.Canonical && len(variables.used) == 0
	resolution.Variables = variables.used
	return resolution, nil
}

// respell lets a command match with the skill's folder as it was named, which is how an agent writes it.
func (r *Resolver) respell(text string, command Resource) *route {
	named := expansion{resolver: r, asNamed: true}
	words, err := named.declaredWords(text)
	if command.form == Prefix {
		words = strings.TrimSuffix(words, starWord)
	}
	if err != nil || words == command.key.name || pathname.HasDotDot(filepath.ToSlash(r.SkillDir)) {
		return nil
	}
	return &route{respelled: words}
}

func (e *expansion) declaredWords(text string) (string, error) {
	file, err := parseShell(text)
	if err != nil {
		return "", err
	}
	if len(file.Stmts) == 1 && !shellsDisagree(text) {
		statement := file.Stmts[0]
		call, isCall := statement.Cmd.(*syntax.CallExpr)
		if isCall && runsPlainly(statement) && len(statement.Redirs) == 0 && !statement.Semicolon.IsValid() {
			words, err := e.callWords(call)
			if !errors.Is(err, errNotLiteral) {
				return words, err
			}
		}
	}
	return "", unresolvable("it is not one command of literal words, so the shell would decide what runs", commandHint)
}

func queryCommand(text string) (Resource, error) {
	if words, ok := plainWords(text); ok {
		return exactly(Command, words), nil
	}
	if shellsDisagree(text) {
		return Everything(Command), nil
	}
	file, err := parseShell(text)
	if err != nil {
		return Resource{}, err
	}
	if len(file.Stmts) == 0 {
		return Resource{}, malformed("there is no command", "give the command to ask about")
	}
	commands, literal := literalCommands(file.Stmts)
	if !literal {
		return Everything(Command), nil
	}
	resource := exactly(Command, commands[0].name)
	resource.also = commands[1:]
	return resource, nil
}

const (
	maxCommandLength = 128 << 10 // the longest argument that Linux passes to a shell
	maxFrames        = 10_000    // of the parser's stack, which holds some hundreds of levels of nesting
)

func parseShell(text string) (*syntax.File, error) {
	if len(text) > maxCommandLength {
		return nil, malformed("the command is over 128 KiB long", "put it in a script")
	}
	file, err := syntax.NewParser().Parse(shelltext.Shallow(text, maxFrames), "")
	if err == nil {
		return file, nil
	}
	if errors.Is(err, shelltext.ErrTooDeep) {
		return nil, malformed("the command is nested too deeply", "put it in a script")
	}
	// A stray operator is as unresolvable as one in its place.
	return nil, &Error{
		Malformed: strings.Contains(err.Error(), "closing quote"),
		Reason:    fmt.Sprintf("it is not valid shell: %v", err),
		Hint:      "close each quote, and quote what is meant literally",
	}
}

// shellsDisagree reports text that the parser and a real shell may split in
// different places: a carriage return is a space to one and a letter to the
// other, and a continued line may hide in a comment or inside a token.
func shellsDisagree(text string) bool {
	if strings.ContainsFunc(text, func(c rune) bool { return c < ' ' && c != '\n' && c != '\t' }) {
		return true
	}
	continued := strings.Count(text, "\\\n")
	return continued > 0 && (continued != strings.Count(text, " \\\n") || strings.Contains(text, "#"))
}

// literalCommands lists the commands that statements join, if each is literal.
func literalCommands(statements []*syntax.Stmt) (commands []key, literal bool) {
	var noVariables *expansion
	pending := statements
	for len(pending) > 0 {
		statement := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if !runsPlainly(statement) || !redirectsHarmlessly(statement) {
			return nil, false
		}
		switch command := statement.Cmd.(type) {
		case *syntax.BinaryCmd:
			pending = append(pending, command.X, command.Y)
		case *syntax.CallExpr:
			words, err := noVariables.callWords(command)
			if err != nil {
				return nil, false
			}
			commands = append(commands, key{name: words})
		default:
			return nil, false
		}
	}
	slices.Reverse(commands)
	return commands, true
}

func runsPlainly(s *syntax.Stmt) bool { return !s.Negated && !s.Background && !s.Coprocess }

// redirectsHarmlessly allows only another descriptor and /dev/null.
func redirectsHarmlessly(s *syntax.Stmt) bool {
	for _, redirect := range s.Redirs {
		if s.Cmd == nil || redirect.N != nil && !isDescriptor(redirect.N.Value) {
			return false
		}
		target, harmless := redirect.Word.Lit(), false
		switch redirect.Op {
		case syntax.DplIn, syntax.DplOut:
			harmless = target == "-" || isDescriptor(target)
		case syntax.RdrIn, syntax.RdrOut, syntax.AppOut:
			harmless = target == "/dev/null"
		case syntax.RdrAll, syntax.AppAll:
			// A POSIX shell reads & as the end of the command, and would run
			// any words after it as another.
			harmless = target == "/dev/null" && !s.Cmd.End().After(redirect.Pos())
		}
		if !harmless {
			return false
		}
	}
	return true
}

// isDescriptor takes one digit: to a POSIX shell, more are an argument.
func isDescriptor(text string) bool { return len(text) == 1 && isDigit(text[0]) }
