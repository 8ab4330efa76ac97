// Package shelltext lists the commands that a text for bash can run, at any depth.
//
// It takes what models write: pipes, lists, loops, functions, redirections,
// here-documents, variables and substitutions. It refuses, by name, each part
// whose commands cannot be told from the text. Files and the network are not its
// concern: a sandbox holds those.
package shelltext

import (
	"errors"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// MaxBytes leaves room for a prelude in the longest argument that Linux passes.
	MaxBytes  = 120 << 10
	maxDepth  = 200           // of the syntax tree, in which a nested substitution takes four levels
	maxFrames = 50 * maxDepth // of the stack, which no tree within maxDepth needs
)

// Script is a text whose commands are all known.
type Script struct {
	// Text is what bash must be given. It is printed from what was read, so that
	// the two cannot differ on a comment or a continued line.
	Text string
	// Commands leaves out the script's own functions, and builtins that run nothing.
	Commands []Command
}

// Command is one simple command.
type Command struct {
	Source string
	// Spellings holds its literal words as shell text: without the assignments
	// before them where those are harmless, and with them where they are literal.
	Spellings []string
	// Open is set if words that the shell works out follow the literal ones.
	Open bool
	// Nameable is the first spelling up to a word with a star or a line break, which
	// no rule can hold. It is empty if there is no such word after the program.
	Nameable string
}

// UnclearError names a part of the text whose commands cannot be told.
type UnclearError struct {
	// Part is empty where the text as a whole is at fault.
	Part, Reason string
}

func (e *UnclearError) Error() string {
	if e.Part == "" {
		return e.Reason
	}
	const most = 120
	part := e.Part
	if len(part) > most {
		part = strings.ToValidUTF8(part[:most], "") + "..."
	}
	return fmt.Sprintf("what %q would run cannot be told: %s", part, e.Reason)
}

// Read returns the script, or an [*UnclearError]. Its cost is linear in the text.
func Read(text string) (Script, error) {
	text, file, err := reprint(text)
	if err != nil {
		return Script{}, err
	}
	r := newReader(text)
	r.readFile(file)
	if r.unclear != nil {
		return Script{}, r.unclear
	}
	if r.rewritten {
		text = format(file)
	}
	if r.guardsTest {
		text = testGuard + text
	}
	if len(text) > MaxBytes {
		return Script{}, errTooLong
	}
	return Script{Text: text, Commands: r.commands}, nil
}

// reprint returns the printed form of a text, which is the one to judge and to run.
func reprint(text string) (string, *syntax.File, error) {
	file, err := parse(text)
	if err != nil {
		return "", nil, err
	}
	text = format(file)
	file, err = parse(text)
	return text, file, err
}

var (
	errTooLong = &UnclearError{Reason: fmt.Sprintf("the command is over %d KiB long: write it to a file first", MaxBytes>>10)}
	errNested  = &UnclearError{Reason: "the command is nested or chained too deeply: split it into several"}
)

func parse(text string) (*syntax.File, error) {
	if len(text) > MaxBytes {
		return nil, errTooLong
	}
	// A carriage return is a space to the parser, and a letter to bash.
	if strings.Contains(text, "\r\n") {
		return nil, &UnclearError{"\r\n", `shells differ on a carriage return; end each line with \n alone`}
	}
	if i := strings.IndexFunc(text, isControl); i >= 0 {
		return nil, &UnclearError{text[i : i+1], `shells differ on a control character; write it as an escape, such as $'\r'`}
	}
	file, err := syntax.NewParser().Parse(Shallow(text, maxFrames), "")
	if errors.Is(err, ErrTooDeep) || err == nil && tooDeep(file) {
		return nil, errNested
	}
	if err != nil {
		return nil, &UnclearError{Reason: "it is not valid shell: " + err.Error()}
	}
	return file, checkComments(text)
}

// checkComments refuses a comment that ends in a backslash. The parser joins the
// next line to the command before it, and bash does not.
func checkComments(text string) (err error) {
	if !strings.Contains(text, "\\\n") {
		return nil
	}
	file, _ := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(text), "") // it has parsed before
	syntax.Walk(file, func(node syntax.Node) bool {
		comment, ok := node.(*syntax.Comment)
		if ok && strings.HasSuffix(comment.Text, "\\\n") {
			err = &UnclearError{"#" + strings.TrimSuffix(comment.Text, "\n"), "shells differ on a comment that ends in a backslash; remove that"}
		}
		return true
	})
	return err
}

func isControl(c rune) bool { return c < ' ' && c != '\n' && c != '\t' || c == '\x7f' }

func tooDeep(file *syntax.File) (found bool) {
	depth := 0
	syntax.Walk(file, func(node syntax.Node) bool {
		switch {
		case node == nil:
			depth--
		case depth == maxDepth:
			found = true
			return false
		default:
			depth++
		}
		return true
	})
	return found
}

func format(file *syntax.File) string {
	var text strings.Builder
	_ = syntax.NewPrinter().Print(&text, file) // a Builder takes every write
	return text.String()
}
