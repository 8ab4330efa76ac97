package script

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/read/shelltext"
)

// shell follows one shell: a script, or all the blocks of a document.
type shell struct {
	reader
	parser    *syntax.Parser
	variables map[string]value
	functions map[string]bool
	// A name is a program or an outside variable only if the script does not
	// define it, which may come later. So these wait for the end.
	commands []waitingCommand
	reads    []waitingRead

	depth, branches int
	inFunction      bool
	assigning       string // the variable whose new value is being read
}

type waitingCommand struct {
	reader
	command
}

type waitingRead struct {
	reader
	name string
	line int
	// early is set where the script surely has not set the variable yet.
	early bool
}

func newShell(r reader) *shell {
	return &shell{reader: r, variables: map[string]value{}, functions: map[string]bool{}}
}

func (s *shell) parse(source string) (*syntax.File, error) {
	if s.parser == nil {
		s.parser = syntax.NewParser()
	}
	const framesPerLevel = 16
	source = strings.ReplaceAll(source, hole, "${_}") // $_ is the shell's own, and has no known value
	return s.parser.Parse(shelltext.Shallow(source, framesPerLevel*maxDepth), "")
}

// read follows a text. Where that is not shell as a whole, it takes each line that is.
func (s *shell) read(source string) {
	parsed, err := s.parse(source)
	if err == nil {
		s.statements(parsed.Stmts)
		return
	}
	if errors.Is(err, shelltext.ErrTooDeep) {
		s.unknown(1, "code that is nested too deeply")
		return
	}
	failure, _ := errors.AsType[syntax.ParseError](err)
	s.unknown(int(failure.Pos.Line()), "text that does not parse as shell")

	whole := s.reader
	defer func() { s.reader = whole }()
	for number := 1; source != "" && s.spend(1, 64); {
		end := endOfCommand(source)
		s.offset = whole.lineOf(number) - 1
		if parsed, err := s.parse(withoutKeyword(source[:end])); err == nil {
			s.statements(parsed.Stmts)
		}
		number += strings.Count(source[:end], "\n")
		source = source[end:]
	}
}

// endOfCommand returns the length of the first line, with those that continue it.
func endOfCommand(source string) int {
	end := 0
	for line := range strings.Lines(source) {
		end += len(line)
		if !strings.HasSuffix(line, "\\\n") {
			break
		}
	}
	return end
}

// withoutKeyword leaves of "if test; then" what stands alone.
func withoutKeyword(line string) string {
	first, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
	if isOneOf(first, "if elif while until") {
		return strings.TrimSuffix(strings.TrimSuffix(rest, "then"), "do")
	}
	return line
}

func (s *shell) finish() {
	for _, c := range s.commands {
		if !s.functions[c.words[0].text] {
			c.run(c.command)
		}
	}
	for _, read := range s.reads {
		if _, own := s.variables[read.name]; !own || read.early {
			read.use(read.line, kinds.Env, read.name)
		}
	}
	if s.level > 0 {
		return
	}
	for name := range s.functions {
		s.Defines = append(s.Defines, name)
	}
	for name := range s.variables {
		s.Defines = append(s.Defines, name)
	}
	slices.Sort(s.Defines)
}

func lineOf(n syntax.Node) int { return int(n.Pos().Line()) }

func spanOf(n syntax.Node) span { return span{lineOf(n), int(n.End().Line()) - lineOf(n)} }

func (s *shell) statements(all []*syntax.Stmt) {
	for _, statement := range all {
		s.statement(statement, false)
	}
}

// enter reports whether there is room to go one level down. If so, leave must follow.
func (s *shell) enter(line int) bool {
	if s.depth == maxDepth {
		s.unknown(line, "code that is nested too deeply")
		return false
	}
	s.depth++
	return true
}

func (s *shell) leave() { s.depth-- }

func (s *shell) statement(statement *syntax.Stmt, piped bool) {
	if s.stopped || !s.enter(lineOf(statement)) {
		return
	}
	defer s.leave()
	c := command{line: lineOf(statement), piped: piped}
	for _, redirect := range statement.Redirs {
		s.redirect(redirect, &c)
	}
	switch n := statement.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		s.simple(n, c)
	case *syntax.BinaryCmd:
		s.statement(n.X, piped)
		s.branch(func() { s.statement(n.Y, n.Op == syntax.Pipe || n.Op == syntax.PipeAll) })
	case *syntax.DeclClause:
		for _, assignment := range n.Args {
			// "export NAME" hands on what is there.
			if !assignment.Naked || n.Variant.Value != "export" {
				s.assign(assignment)
			}
		}
	case *syntax.FuncDecl:
		s.function(n)
	case *syntax.Subshell:
		s.subshell(n.Stmts)
	case *syntax.Block:
		s.statements(n.Stmts)
	default:
		s.branch(func() { s.walk(n) })
	}
}

func (s *shell) function(n *syntax.FuncDecl) {
	if n.Name != nil {
		s.functions[n.Name.Value] = true
	}
	outer, dir := s.inFunction, s.dir
	s.inFunction = true
	s.branch(func() { s.statement(n.Body, false) })
	s.inFunction, s.dir = outer, dir
}

func (s *shell) subshell(all []*syntax.Stmt) {
	dir := s.dir
	s.statements(all)
	s.dir = dir
}

// branch follows code that may not run.
func (s *shell) branch(follow func()) {
	s.branches++
	follow()
	s.branches--
}

// walk follows all that is inside a compound command or an expression.
func (s *shell) walk(root syntax.Node) {
	syntax.Walk(root, func(n syntax.Node) bool {
		switch n := n.(type) {
		case nil:
			s.leave()
			return false
		case *syntax.Stmt:
			s.statement(n, false)
			return false
		case *syntax.Word:
			s.word(n)
			return false
		case *syntax.WordIter:
			s.loop(n)
			return false
		case *syntax.BinaryArithm:
			if target, ok := n.X.(*syntax.Word); ok && n.Op == syntax.Assgn {
				s.variables[target.Lit()] = value{}
			}
		}
		return s.enter(lineOf(root))
	})
}

func (s *shell) loop(n *syntax.WordIter) {
	var each value
	for i, item := range s.words(n.Items) {
		if i == 0 {
			each = item
		}
		each = either(each, item)
	}
	s.variables[n.Name.Value] = each
}

func (s *shell) redirect(n *syntax.Redirect, c *command) {
	target := s.word(n.Word)
	switch n.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		if n.Hdoc != nil {
			c.input, c.inputAt = s.parts(n.Hdoc.Parts, ""), spanOf(n.Hdoc)
		}
	case syntax.WordHdoc:
		c.input, c.inputAt = target, spanOf(n.Word)
	case syntax.DplIn, syntax.DplOut:
	default:
		kind := kinds.Write
		if n.Op == syntax.RdrIn {
			kind, c.piped = kinds.Read, true
		}
		if address, ok := strings.CutPrefix(target.text, "/dev/tcp/"); ok {
			s.host(lineOf(n), strings.Replace(address, "/", ":", 1), 0)
		} else {
			s.path(lineOf(n), kind, target)
		}
	}
}
