package shelltext

import (
	"errors"
	"io"
	"runtime"
	"strings"
)

// ErrTooDeep is how a reader from [Shallow] stops a parser.
var ErrTooDeep = errors.New("the text is nested too deeply")

// Shallow returns a reader of text that fails once it is called from over so many
// frames down. It bounds the stack of the shell's parser, which has no limit of its
// own, but asks for more text from wherever it has got to.
func Shallow(text string, frames int) io.Reader {
	return shallowReader{strings.NewReader(text), frames}
}

type shallowReader struct {
	text   *strings.Reader
	frames int
}

func (r shallowReader) Read(p []byte) (int, error) {
	const lookEvery = 4 << 10 // since a look costs as much as the stack is deep
	var beyond [1]uintptr
	done := int(r.text.Size()) - r.text.Len()
	if done/lookEvery != (done+len(p))/lookEvery && runtime.Callers(r.frames, beyond[:]) > 0 {
		return 0, ErrTooDeep
	}
	return r.text.Read(p)
}
