package document

import (
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"
)

func (r Reader) parseYAML(b *builder, text string) (root *Node, repairs []Problem, err *Problem) {
	root, err = readYAML(b, text)
	if err == nil || err.Limit || r.Guarded == nil {
		return root, nil, err
	}
	return r.repairProse(b, text, err)
}

func readYAML(b *builder, text string) (*Node, *Problem) {
	b.reset()
	if root, ok := readSimpleYAML(b, text); ok {
		b.usual = true
		return root, b.problem
	}
	b.reset()
	return readFullYAML(b, text)
}

// The library builds its whole tree before any node can be counted, and a
// megabyte of separators would cost it 200 MiB. No real document within
// [MaxNodes] comes near this many, even with those inside its scalars.
const maxSeparators = 2 * MaxNodes

func tooManySeparators(text string) *Problem {
	count := 0
	for i := 0; i < len(text) && len(text) > maxSeparators; i++ {
		if strings.IndexByte(",:?-[{", text[i]) < 0 {
			continue
		}
		if count++; count > maxSeparators {
			problem := problemAtOffset(text, i, "the document is over the limit of 200,000 YAML separators", "move large data to another file")
			problem.Limit = true
			return problem
		}
	}
	return nil
}

// asVersion11 rewrites a %YAML 1.2 directive, which the library refuses. The
// versions differ in how scalars are typed, and here they stay text.
func asVersion11(text string) string {
	offset := 0
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "%YAML 1.2") {
			return text[:offset] + strings.Replace(text[offset:], "1.2", "1.1", 1)
		}
		if rest := strings.TrimLeft(line, whiteSpace); rest != "" && rest[0] != '#' {
			break
		}
		offset += len(line)
	}
	return text
}

func readFullYAML(b *builder, text string) (*Node, *Problem) {
	if problem := tooManySeparators(text); problem != nil {
		return nil, problem
	}
	deep := false
	limits := loaderlimits.New(loaderlimits.DepthFunc(func(depth int, _ *yaml.DepthContext) error {
		if deep = deep || depth > MaxDepth; deep {
			return errors.New("too deep")
		}
		return nil
	}))
	var first, second yaml.Node
	loader, err := yaml.NewLoader(strings.NewReader(asVersion11(text)), yaml.WithPlugin(limits))
	if err == nil {
		err = loader.Load(&first)
	}
	if err == nil {
		err = loader.Load(&second)
	}
	switch {
	case err == nil:
		return nil, &Problem{Line: second.Line, Column: second.Column,
			Message: "a second YAML document starts here", Hint: "merge the two, and remove the line between them"}
	case !errors.Is(err, io.EOF):
		problem := syntaxProblem(text, err)
		if deep {
			problem = tooDeep(problem.Line, problem.Column)
		}
		return nil, problem
	case len(first.Content) == 0:
		return b.node(Null, 1, 1), nil
	}
	c := converter{builder: b}
	root := c.convert(first.Content[0])
	return root, b.problem
}
