package cli

import (
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/skillhold/skillhold/internal/point/sandbox"
)

// relay passes this process's signals on to the skill, so that run stands in for it.
type relay struct {
	signals  chan os.Signal
	passing  sync.WaitGroup
	received map[os.Signal]bool
	stop     func()
}

// newRelay holds signals back until there is a skill to take them.
func newRelay() *relay {
	r := &relay{signals: make(chan os.Signal, 16), received: map[os.Signal]bool{}}
	signal.Notify(r.signals, unlessIgnored(relayedSignals()...)...)
	r.stop = sync.OnceFunc(func() {
		signal.Stop(r.signals)
		close(r.signals)
		r.passing.Wait()
	})
	return r
}

func (r *relay) to(cmd interface{ Signal(os.Signal) error }) {
	r.passing.Go(func() {
		for received := range r.signals {
			r.received[received] = true
			typed := received == os.Interrupt || received == syscall.SIGQUIT
			// A second Ctrl-C would break into the skill's handling of the first.
			if !typed || !sandbox.InForeground(os.Stdin, os.Stdout, os.Stderr) {
				_ = cmd.Signal(received) // fails only once the skill has ended
			}
		}
	})
}

// took reports whether the signal that ended the skill came to this process too.
func (r *relay) took(fatal os.Signal) bool {
	r.stop()
	return r.received[fatal]
}

// dieWith ends this process by an interrupt that has ended the skill: a shell
// stops its loop or script only for a command that the interrupt killed.
func (r *relay) dieWith(fatal os.Signal) {
	if fatal != os.Interrupt {
		return
	}
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(fatal) == nil {
		time.Sleep(time.Second) // another thread may be the one to take it
	}
}
