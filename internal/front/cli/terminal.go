package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"
)

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func wantsColour(w io.Writer) bool {
	return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && isTerminal(w)
}

// progressEvery is also how long a check runs before it shows any progress.
const progressEvery = 200 * time.Millisecond

// progress keeps a count on one line of a terminal.
type progress struct {
	w     io.Writer
	now   func() time.Time
	last  time.Time
	width int
}

func newProgress(w io.Writer) *progress {
	return &progress{w: w, now: time.Now, last: time.Now()}
}

func (p *progress) update(done int) {
	if now := p.now(); now.Sub(p.last) >= progressEvery {
		p.last = now
		p.width, _ = fmt.Fprintf(p.w, "\rchecked %d skills...", done)
	}
}

func (p *progress) erase() {
	if p.width > 0 {
		fmt.Fprintf(p.w, "\r%*s\r", p.width, "")
	}
}
