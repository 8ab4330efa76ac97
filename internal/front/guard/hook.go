package guard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/skillhold/skillhold/internal/base/plain"
)

// An agent goes ahead when a hook times out, so a hook gives up well before that.
const (
	hookDeadline = 30 * time.Second
	hookTimeout  = 120 * time.Second
)

// report is an event, with what only the hook's own process can find out.
type report struct {
	Event   *event
	Project string
	// Starts lists the files of the skills that the event starts.
	Starts []string
	// Refusal says why the event cannot go on, whatever the grant.
	Refusal string
	// Output lists the folders that hold the output of this conversation's commands.
	Output []string
}

// Hook answers one event of the agent's. An error means that it could not, and must deny too.
func (g *Guard) Hook(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, hookDeadline)
	defer cancel()
	type answer struct {
		event   *event
		verdict verdict
		err     error
	}
	// Reading a file or a pipe cannot be cancelled, so the work is left behind instead.
	answered := make(chan answer, 1)
	go func() {
		var a answer
		a.event, a.err = readEvent(stdin)
		if a.err == nil {
			a.verdict = g.decide(ctx, a.event)
		}
		answered <- a
	}()
	select {
	case <-ctx.Done():
		return fmt.Errorf("guard had no answer within %s", hookDeadline)
	case a := <-answered:
		if a.err != nil {
			return a.err
		}
		if a.verdict.Decision != "" && !gates(a.event.Name) {
			return errors.New(a.verdict.Reason)
		}
		return a.verdict.write(stdout, a.event)
	}
}

func (g *Guard) decide(ctx context.Context, e *event) verdict {
	holding := exists(g.stateFile(e.Conversation)) || exists(g.doorFile(e.Conversation))
	r, err := g.report(e)
	if err == nil && !holding && len(r.Starts) == 0 && r.Refusal == "" {
		return verdict{}
	}
	var v verdict
	if err == nil {
		err = g.checkPrefix(e, r)
	}
	if err == nil {
		v, err = g.consult(ctx, r)
	}
	if err != nil {
		v = verdict{Decision: deny, Reason: g.failure(err)}
	}
	if v.Reason != "" {
		v.Reason = plain.Text(v.Reason)
		g.recordDenial(v.Reason)
	}
	return v
}

func (g *Guard) report(e *event) (report, error) {
	r := report{Event: e, Project: os.Getenv(g.Agent.projectVariable)}
	var err error
	if r.Project == "" {
		r.Project, err = os.Getwd()
		if err != nil {
			return r, err
		}
	}
	if g.Agent.output != nil {
		r.Output = g.Agent.output(e)
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return r, err
	}
	held := !e.fromUser() && exists(g.stateFile(e.Conversation))
	r.Starts, err = g.Agent.starts(place{home: home, agentHome: g.AgentHome, project: r.Project, held: held}, e)
	if err != nil {
		r.Refusal = "skillhold guard refuses to start the skill: " + err.Error()
	}
	return r, nil
}

// checkPrefix fails if commands would pass guard by. A plain message may still end a grant.
func (g *Guard) checkPrefix(e *event, r report) error {
	name := g.Agent.prefixVariable
	if name == "" || os.Getenv(name) == g.prefixFile() || e.Name != toolCalled && len(r.Starts) == 0 {
		return nil
	}
	return fmt.Errorf("%s is not %s, so no command would be confined: restart %s, and remove the variable from the project's settings",
		name, g.prefixFile(), g.Agent.Title)
}

// Denial is the last thing that guard denied, or asked about.
type Denial struct {
	Time   time.Time `json:"time"`
	Reason string    `json:"reason"`
}

func (g *Guard) recordDenial(reason string) {
	// On a full disk the denial stands, and the agent shows it.
	_ = writeJSON(g.denialFile(), Denial{Time: time.Now().Truncate(time.Second), Reason: reason})
}
