package script

import (
	"path"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/kinds"
)

// command is a program with its arguments, from a shell or from other code.
type command struct {
	line  int
	words []value
	// input is a here-document.
	input value
	// inputAt and longWord are where that, and the first argument of several lines, stand.
	inputAt, longWord span
	piped             bool
	launchers         int
}

// span is the first line of a text, and the number of line ends that are written in it.
type span struct{ line, ends int }

// spanned reads code that is written in a span. Its lines are the file's only if
// no variable has added any.
func (r reader) spanned(language Language, source string, at span) {
	r.embedded(language, source, at.line, strings.Count(source, "\n") != at.ends)
}

func isProgramName(name string) bool {
	return consistsOf(name, ".+-") && isNameByte(name[0]) && name[len(name)-1] != '.' &&
		strings.ContainsFunc(name, func(c rune) bool { return isLetter(byte(c)) })
}

// run reports a command's program, and what its arguments show.
func (r reader) run(c command) {
	const maxLaunchers = 8
	if r.muted || len(c.words) == 0 {
		return
	}
	if c.launchers > maxLaunchers {
		r.unknown(c.line, "a command that is nested too deeply")
		return
	}
	for _, option := range c.words[0].options() {
		if r.spend(c.line, 4*len(c.words)) && r.program(c.line, option) {
			r.arguments(path.Base(option.text), c)
		}
	}
}

// program reports one program, and whether it has a name.
func (r reader) program(line int, word value) bool {
	name := word.asText()
	if !strings.Contains(name, "/") {
		if !isProgramName(name) {
			r.unknown(line, "a computed command")
			return false
		}
		r.use(line, kinds.Exec, name)
		return true
	}
	cleaned, whole := r.clean(name)
	if !whole || r.prose && isPlaceholder(cleaned) {
		r.unknown(line, "a computed command")
		return false
	}
	if !isAnchored(cleaned) && cleaned[0] != '/' {
		cleaned = "./" + cleaned
	}
	r.use(line, kinds.Exec, cleaned)
	return true
}

func (r reader) arguments(program string, c command) {
	args := c.words[1:]
	if language := runs(program); language != "" {
		r.interpret(language, c)
		return
	}
	if rest, ok := launched(program, args); ok {
		c.words, c.launchers = rest, c.launchers+1
		r.launch(program, c)
		return
	}
	switch program {
	case "printenv":
		names := operands(args, "")
		for _, name := range names {
			r.variable(c.line, name)
		}
		if len(names) == 0 {
			r.unknown(c.line, wholeEnvironment)
		}
	case "which":
		for _, name := range operands(args, "") {
			r.program(c.line, name.first())
		}
	case "find":
		r.find(c)
	default:
		r.files(c.line, program, args)
		r.addresses(c.line, program, args)
	}
}

const wholeEnvironment = "a read of the whole environment"

// launched returns the command that a program such as sudo starts.
func launched(program string, args []value) (rest []value, ok bool) {
	var valued string // the options that take a value
	skip := 0
	switch program {
	case "sudo", "doas":
		valued = "-u -g -C -h -p"
	case "env":
		valued = "-u -C"
	case "xargs":
		valued = "-I -n -P -L -d -s -a -E"
	case "nice", "watch":
		valued = "-n"
	case "timeout", "gtimeout":
		valued, skip = "-s -k", 1
	case "nohup", "setsid", "stdbuf", "time", "xvfb-run", "caffeinate":
	case "uv", "poetry", "pipenv", "pdm":
		if len(args) == 0 || args[0].text != "run" {
			return nil, false
		}
		args, valued = args[1:], "--with --python -p --project --directory --extra --group --env-file --with-requirements --package"
	default:
		return nil, false
	}
	for len(args) > 0 {
		word := args[0].first().asText()
		name, _, assigns := strings.Cut(word, "=")
		switch {
		case isOneOf(word, valued) && len(args) > 1:
			args = args[1:]
		case strings.HasPrefix(word, "-"), assigns && consistsOf(name, ""):
		case skip > 0:
			skip--
		default:
			return args, true
		}
		args = args[1:]
	}
	return nil, true
}

func (r reader) launch(launcher string, c command) {
	switch {
	case len(c.words) == 0 && launcher == "env":
		r.unknown(c.line, wholeEnvironment)
	case len(c.words) > 0 && launcher == "uv" && strings.HasSuffix(c.words[0].text, ".py"):
		r.script(c.line, Python, c.words[0])
	default:
		r.run(c)
	}
}

func (r reader) find(c command) {
	args := c.words[1:]
	for _, arg := range args {
		if word := arg.first().asText(); word == "" || strings.ContainsAny(word[:1], `-(!\`) {
			break
		}
		r.path(c.line, kinds.Read, arg)
	}
	for i, arg := range args {
		if arg.text == "-exec" || arg.text == "-execdir" {
			rest := args[i+1:]
			end := slices.IndexFunc(rest, func(v value) bool { return isOneOf(v.text, "; + -exec -execdir") })
			if end < 0 {
				end = len(rest)
			}
			r.run(command{line: c.line, words: rest[:end], launchers: c.launchers + 1})
		}
	}
}

// isOneOf reports whether word is among the words of a list with single spaces.
func isOneOf(word, words string) bool {
	for words != "" {
		var first string
		first, words, _ = strings.Cut(words, " ")
		if first == word {
			return true
		}
	}
	return false
}

// operands returns the arguments that are no options, nor the values of those in valued.
func operands(args []value, valued string) []value {
	var found []value
	for i := 0; i < len(args); i++ {
		switch word := args[i].first().text; {
		case isOneOf(word, "--arg --argjson --slurpfile --rawfile"):
			i += 2
		case isOneOf(word, valued):
			i++
		case !strings.HasPrefix(word, "-") || word == "-":
			found = append(found, args[i])
		}
	}
	return found
}
