package agent

import (
	"fmt"
	"strings"

	"github.com/skillhold/skillhold/internal/read/document"
)

// FlagValues returns the value of each use of a flag that takes one.
func (s Site) FlagValues(flag string) []string {
	var values []string
	for i, argument := range s.Arguments {
		if value, joined := strings.CutPrefix(argument, flag+"="); joined {
			values = append(values, value)
		} else if argument == flag && i+1 < len(s.Arguments) {
			values = append(values, s.Arguments[i+1])
		}
	}
	return values
}

// ReadWithComments is [ReadDocument] for JSON that may have comments.
func ReadWithComments(name string) *document.Node {
	data, err := readFile(name)
	if err != nil {
		return nil
	}
	root, _ := WithComments(data)
	return root
}

// Unparsed names each file whose text [ReadWithComments] cannot parse. The agent may obey it all the same.
func Unparsed(files []string) (texts []string) {
	for _, file := range files {
		data, _ := readFile(file) // what does not open for guard does not for the agent, and reads as empty
		if _, problem := WithComments(data); problem != nil {
			texts = append(texts, fmt.Sprintf("%s:%d may switch hooks off, until you correct it for guard to read: %s", file, problem.Line, problem.Message))
		}
	}
	return texts
}
