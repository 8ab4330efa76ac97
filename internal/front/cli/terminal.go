package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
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

// ask puts a question to which anything but yes is no. It asks only at a terminal.
func ask(stdin io.Reader, stderr io.Writer, question string) (yes, asked bool) {
	terminal, ok := stdin.(*os.File)
	if !ok || !isTerminal(terminal) {
		return false, false
	}
	fmt.Fprint(stderr, question+" [y/N] ")
	// A terminal gives one line at a read, so what is typed ahead stays for the next reader.
	answer, _ := bufio.NewReader(terminal).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes", true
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
